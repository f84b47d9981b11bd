"""Who can act: accounts and apps."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime

from bot.sandbox.manifest import Manifest


@dataclass(eq=False)
class Account:
    id: int
    login: str
    type: str  # User, Bot or Organization
    site: str  # The sandbox's address, from which every URL is built.
    created_at: datetime

    @property
    def email(self) -> str:
        return f"{self.id}+{self.login}@users.noreply.github.com"


@dataclass(eq=False, repr=False)
class App:
    id: int
    slug: str
    name: str
    bot: Account
    permissions: dict[str, str]
    events: list[str] = field(default_factory=list)
    private_key: str = ""
    webhook_secret: str = ""
    webhook_url: str | None = None
    client_secret: str = field(default_factory=lambda: secrets.token_hex(20))
    # These two are set for an app that was registered through the manifest flow.
    manifest: Manifest | None = None
    owner: Account | None = None

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id:014}"

    def installable_on(self, account: Account) -> bool:
        if self.manifest and not self.manifest.public:
            return account is self.owner
        return account.type != "Bot"
