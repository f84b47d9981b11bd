"""Installing the app, and all that can then happen to an installation."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Installation, Json, Repository
from bot.sandbox.shapes import accounts


def install(hub: Hub, account: Account, chosen: list[Repository] | None) -> Installation:
    if installation := hub.installation_of(account):
        with announcing_coverage(hub):
            installation.repositories = chosen
        return installation
    permissions = dict(hub.app.permissions)
    installation = Installation(hub.next_id(), hub.app, account, chosen, permissions, hub.now())
    hub.installations[installation.id] = installation
    _tell(hub, "created", installation, repositories=_names(hub, installation))
    return installation


def uninstall(hub: Hub, installation: Installation) -> None:
    del hub.installations[installation.id]
    hub.revoke(lambda caller: caller.installation is installation)
    _tell(hub, "deleted", installation, repositories=_names(hub, installation))


def suspend(hub: Hub, installation: Installation) -> None:
    if not installation.suspended_at:
        installation.suspended_at = hub.now()
        _tell(hub, "suspend", installation)


def unsuspend(hub: Hub, installation: Installation) -> None:
    if installation.suspended_at:
        installation.suspended_at = None
        _tell(hub, "unsuspend", installation)


def accept_permissions(hub: Hub, installation: Installation) -> None:
    installation.permissions = dict(installation.app.permissions)
    _tell(hub, "new_permissions_accepted", installation)


@contextmanager
def announcing_coverage(hub: Hub) -> Iterator[None]:
    """Tell each installation which repositories it gained and lost in this block."""
    active = [each for each in hub.installations.values() if not each.suspended_at]
    earlier = {installation: _covered(hub, installation) for installation in active}
    yield
    for installation, before in earlier.items():
        after = _covered(hub, installation)
        added = [name for repo, name in after.items() if repo not in before]
        removed = [name for repo, name in before.items() if repo not in after]
        for action, adding, removing in (("added", added, []), ("removed", [], removed)):
            if adding or removing:
                hub.tell_app(
                    "installation_repositories",
                    installation.account,
                    action=action,
                    installation=accounts.installation(installation),
                    repository_selection=installation.selection,
                    repositories_added=adding,
                    repositories_removed=removing,
                    requester=None,
                )


def _covered(hub: Hub, installation: Installation) -> dict[Repository, Json]:
    return {repo: accounts.repository_name(repo) for repo in hub.covered_by(installation)}


def _names(hub: Hub, installation: Installation) -> list[Json]:
    return list(_covered(hub, installation).values())


def _tell(hub: Hub, action: str, installation: Installation, **details: Any) -> None:
    about = accounts.installation(installation)
    hub.tell_app("installation", installation.account, action=action, installation=about, **details)
