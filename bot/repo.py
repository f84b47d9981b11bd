"""A repository as Dibs works on it: its record, its config, and its side of GitHub."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any, Self

from msgspec import Struct

from bot.app import App
from bot.change import Change
from bot.config.parse import combine
from bot.config.schema import Config
from bot.github import people, rules
from bot.github.git import Mirror
from bot.github.remote import Remote
from bot.people import CODING_AGENTS, Role, is_bot
from bot.strangers import members

# No webhook that the app's permissions allow announces a change to either.
ROLES_KEPT_FOR = timedelta(minutes=1)
RULES_KEPT_FOR = timedelta(minutes=10)


class ConfigFile(Struct, frozen=True):
    path: str
    settings: dict[str, Any] | None  # The last that were good.
    error: str | None  # Markdown, with the file's own words in code spans.

    @property
    def problem(self) -> str:
        meanwhile = (
            "Nothing lands until it is fixed."
            if self.settings is None
            else "The last good version stays in force until it is fixed."
        )
        return f"There is an error in {self.path} ({self.error}). {meanwhile}"


class Record(Struct, frozen=True):
    id: int
    installation_id: int
    full_name: str
    clone_url: str
    default_branch: str
    since: datetime
    selected: bool
    active: bool
    adopted: bool
    config_files: tuple[ConfigFile, ...]
    reconciled_to: datetime
    last_event: int
    restored_to: datetime | None


class Repo:
    def __init__(self, app: App, record: Record) -> None:
        self.app = app
        self.record = record
        self.id = record.id
        self.db = app.db

    @classmethod
    async def load(cls, app: App, repository: int) -> Self | None:
        """None if the app is not, or no longer, installed there."""
        record = await app.db.first(
            Record, "SELECT * FROM repositories WHERE id = $1 AND reachable", repository
        )
        return cls(app, record) if record else None

    @classmethod
    async def named(cls, app: App, full_name: str) -> Self | None:
        """Likewise None for one that GitHub has yet to confirm."""
        sql = """SELECT * FROM repositories
                 WHERE lower(full_name) = lower($1) AND reachable AND clone_url <> ''"""
        record = await app.db.first(Record, sql, full_name) if full_name.isprintable() else None
        return cls(app, record) if record else None

    async def reload(self) -> "Repo":
        return await self.load(self.app, self.id) or self

    @property
    def now(self) -> datetime:
        return self.app.clock.now()

    @cached_property
    def config(self) -> Config:
        return combine(*(file.settings or {} for file in self.record.config_files))

    @property
    def config_problems(self) -> list[str]:
        return [file.problem for file in self.record.config_files if file.error]

    @property
    def config_unusable(self) -> bool:
        return any(file.settings is None for file in self.record.config_files)

    @cached_property
    def github(self) -> Remote:
        client = self.app.github.installation(self.record.installation_id)
        return Remote(client, *self.record.full_name.split("/"))

    @cached_property
    def git(self) -> Mirror:
        return self.app.git.mirror(self.id, self.record.clone_url, self.github.client.token)

    @asynccontextmanager
    async def change(self) -> AsyncIterator[Change]:
        async with self.db.locking(self.id) as db:
            change = Change(db, self.id, self.now)
            yield change
            await change.flush()

    async def role(self, login: str) -> Role:
        if is_bot(login):
            listed = {bot.lower().lstrip("@").removesuffix("[bot]") for bot in self.config.bots}
            return Role.WRITE if login.lower().removesuffix("[bot]") in listed else Role.READ
        read = partial(self._read_role, login)
        return await self.app.recall((self.id, "role", login), read, ROLES_KEPT_FOR)

    async def _read_role(self, login: str) -> Role:
        role = await people.read_role(self.github, login)
        if role >= Role.TRIAGE:
            await members.add(self.db, self.id, [login])
        else:
            await members.remove(self.db, self.id, login)
        return role

    async def is_member(self, login: str) -> bool:
        return login in CODING_AGENTS or await self.role(login) >= Role.TRIAGE

    async def may_claim_by_pull(self, login: str) -> bool:
        return login in CODING_AGENTS or await self.role(login) >= Role.WRITE

    async def demands(self, branch: str, *, fresh: bool = False) -> rules.Demands:
        key, read = (self.id, "demands", branch), partial(rules.read_demands, self.github, branch)
        return await self.app.recall(key, read, RULES_KEPT_FOR, fresh=fresh)

    async def rules(self, branch: str, *, fresh: bool = False) -> rules.Rules:
        key, read = (self.id, "settings", branch), partial(rules.read_settings, self.github, branch)
        settings = await self.app.recall(key, read, RULES_KEPT_FOR, fresh=fresh)
        return rules.combine(await self.demands(branch, fresh=fresh), settings)
