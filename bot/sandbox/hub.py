"""The state of one sandbox, which every rule and route is handed."""

import itertools
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.sandbox.caller import Caller
from bot.sandbox.faults import Faults
from bot.sandbox.git import Git, Person
from bot.sandbox.model import Account, App, Installation, Json, Repository

ACTIONS_APP_ID = 15368  # The same as on github.com, where rulesets name it.


@dataclass(frozen=True)
class Happening:
    """A webhook event, as heard by the app's deliveries and by CI."""

    name: str
    repo: Repository
    sender: Account
    payload: Json


@cache
def app_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Hub:
    def __init__(
        self, root: Path, manifest: Mapping[str, Any], api_url: str, now: Callable[[], datetime]
    ) -> None:
        self.root = root.absolute()
        self.api_url = api_url
        self.now = now
        self.faults = Faults()
        self.accounts: dict[str, Account] = {}  # By lower-case login.
        self.repositories: dict[str, Repository] = {}  # By lower-case full name.
        self.installations: dict[int, Installation] = {}
        self.tokens: dict[str, Caller] = {}
        self.listeners: list[Callable[[Happening], None]] = []
        # One series for everything, past 32 bits like GitHub's, so that mixed-up ids show.
        self.next_id = itertools.count(5_000_000_001).__next__

        slug = manifest["name"].lower().replace(" ", "-")
        key = app_key().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        self.app = App(
            id=1001,
            slug=slug,
            name=manifest["name"],
            bot=self.add_account(f"{slug}[bot]", "Bot"),
            permissions={"metadata": "read", **manifest.get("default_permissions", {})},
            events=list(manifest.get("default_events", [])),
            private_key=key.decode(),
            webhook_secret=secrets.token_hex(20),
        )
        runner = self.add_account("github-actions[bot]", "Bot")
        self.actions = App(ACTIONS_APP_ID, "github-actions", "GitHub Actions", runner, {})

    def account(self, login: str) -> Account | None:
        return self.accounts.get(login.lower())

    def add_account(self, login: str, kind: str) -> Account:
        """The account with this login, made if it is new."""
        account = Account(self.next_id(), login, kind, self.api_url, self.now())
        return self.accounts.setdefault(login.lower(), account)

    def account_with_email(self, email: str) -> Account | None:
        return next((each for each in self.accounts.values() if each.email == email), None)

    def repository(self, full_name: str) -> Repository | None:
        return self.repositories.get(full_name.lower())

    def create_repository(
        self, owner: Account, name: str, *, private: bool, parent: Repository | None = None
    ) -> Repository:
        git = Git(self.root / owner.login / f"{name}.git", parent.git if parent else None)
        repo = Repository(self.next_id(), owner, name, git, self.now(), private, parent=parent)
        self.repositories[repo.full_name.lower()] = repo
        return repo

    def installation_on(self, repo: Repository) -> Installation | None:
        return next((each for each in self.installations.values() if each.covers(repo)), None)

    def issue_token(self, caller: Caller) -> str:
        token = ("ghs_" if caller.installation else "ghp_") + secrets.token_hex(18)
        self.tokens[token] = caller
        return token

    def person(self, account: Account | None = None) -> Person:
        """How an account, or else GitHub itself, signs a commit made now."""
        if account:
            return Person(account.login, account.email, self.now())
        return Person("GitHub", "noreply@github.com", self.now())

    def emit(self, name: str, repo: Repository, sender: Account, /, **payload: Any) -> None:
        for listener in self.listeners:
            listener(Happening(name, repo, sender, payload))
