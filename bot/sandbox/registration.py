"""The manifest flow: a person confirms a manifest, and its code is exchanged for the app."""

from datetime import timedelta

from bot.sandbox.codes import Codes
from bot.sandbox.errors import found
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account, App
from bot.sandbox.manifest import Manifest, check_name


class Registrar:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._codes: Codes[tuple[Manifest, Account]] = Codes(hub.now, timedelta(hours=1))

    def register(self, manifest: Manifest, owner: Account) -> str:
        check_name(manifest)
        return self._codes.issue((manifest, owner))

    def convert(self, code: str) -> App:
        """The sandbox has one app, so the old one goes, with its installations and tokens."""
        hub = self._hub
        manifest, owner = found(self._codes.redeem(code))
        hub.app = hub.create_app(hub.app.id + 1, manifest)
        hub.app.manifest, hub.app.owner = manifest, owner
        hub.app.webhook_url = manifest.webhook_url
        hub.installations.clear()
        hub.revoke(lambda caller: bool(caller.installation or caller.app_installation))
        return hub.app
