"""The state of one sandbox, which every rule and route is handed."""

import itertools
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.sandbox.caller import Caller
from bot.sandbox.faults import Faults
from bot.sandbox.git import Git, Person
from bot.sandbox.identities import Account, App
from bot.sandbox.manifest import Manifest
from bot.sandbox.model import Installation, Json, Repository

ACTIONS_APP_ID = 15368  # The same as on github.com, where rulesets name it.


@dataclass(frozen=True)
class Happening:
    """A webhook event, as heard by the app's deliveries and by CI."""

    name: str
    repo: Repository
    sender: Account
    payload: Json


@cache
def app_key(app_id: int) -> rsa.RSAPrivateKey:
    """Making a key is slow, so the sandboxes of one process share them."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Hub:
    def __init__(
        self, root: Path, manifest: Mapping[str, Any], api_url: str, now: Callable[[], datetime]
    ) -> None:
        self.root = root.absolute()
        self.api_url = api_url
        self.now = now
        self.faults = Faults()
        self.allow_local_webhooks = True
        self.accounts: dict[str, Account] = {}  # By lower-case login.
        self.repositories: dict[str, Repository] = {}  # By lower-case full name.
        self.former_names: dict[str, Repository] = {}
        self.installations: dict[int, Installation] = {}
        self.tokens: dict[str, Caller] = {}
        self.listeners: list[Callable[[Happening], None]] = []
        self.app_listeners: list[Callable[[str, Account, Json], None]] = []
        # One series for everything, past 32 bits like GitHub's, so that mixed-up ids show.
        self.next_id = itertools.count(5_000_000_001).__next__

        self.app = self.create_app(1001, msgspec.convert({"url": api_url, **manifest}, Manifest))
        runner = self.add_account("github-actions[bot]", "Bot")
        self.actions = App(ACTIONS_APP_ID, "github-actions", "GitHub Actions", runner, {})

    def create_app(self, app_id: int, manifest: Manifest) -> App:
        key = app_key(app_id).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        return App(
            id=app_id,
            slug=manifest.slug,
            name=manifest.name,
            bot=self.add_account(f"{manifest.slug}[bot]", "Bot"),
            permissions=manifest.permissions,
            events=list(manifest.default_events),
            private_key=key.decode(),
            webhook_secret=secrets.token_hex(20),
        )

    def account(self, login: str) -> Account | None:
        return self.accounts.get(login.lower())

    def add_account(self, login: str, kind: str) -> Account:
        """The account with this login, made if it is new."""
        account = Account(self.next_id(), login, kind, self.api_url, self.now())
        return self.accounts.setdefault(login.lower(), account)

    def account_with_email(self, email: str) -> Account | None:
        return next((each for each in self.accounts.values() if each.email == email), None)

    def repository(self, full_name: str) -> Repository | None:
        """The repository with this name, or else the one that last had it."""
        return self.repositories.get(full_name.lower()) or self.former_names.get(full_name.lower())

    def create_repository(
        self, owner: Account, name: str, *, private: bool, parent: Repository | None = None
    ) -> Repository:
        number = self.next_id()  # In the folder's name, since a repository's name can be reused.
        git = Git(self.root / owner.login / f"{name}-{number}.git", parent.git if parent else None)
        repo = Repository(number, owner, name, git, self.now(), private, parent=parent)
        self.repositories[repo.full_name.lower()] = repo
        return repo

    def installation_on(self, repo: Repository) -> Installation | None:
        return next((each for each in self.installations.values() if each.covers(repo)), None)

    def installation_of(self, account: Account) -> Installation | None:
        return next((each for each in self.installations.values() if each.account is account), None)

    def covered_by(self, installation: Installation) -> list[Repository]:
        return list(filter(installation.covers, self.repositories.values()))

    def issue_token(self, caller: Caller) -> str:
        prefix = "ghs_" if caller.installation else "ghu_" if caller.app_installation else "ghp_"
        token = prefix + secrets.token_hex(18)
        self.tokens[token] = caller
        return token

    def revoke(self, doomed: Callable[[Caller], bool]) -> None:
        self.tokens = {token: each for token, each in self.tokens.items() if not doomed(each)}

    def person(self, account: Account | None = None) -> Person:
        """How an account, or else GitHub itself, signs a commit made now."""
        if account:
            return Person(account.login, account.email, self.now())
        return Person("GitHub", "noreply@github.com", self.now())

    def tell_app(self, name: str, sender: Account, /, **payload: Any) -> None:
        """Raise an event that belongs to no repository, and that every app gets."""
        for listener in self.app_listeners:
            listener(name, sender, payload)

    def emit(self, name: str, repo: Repository, sender: Account, /, **payload: Any) -> None:
        for listener in self.listeners:
            listener(Happening(name, repo, sender, payload))
