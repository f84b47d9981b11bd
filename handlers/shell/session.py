"""One run of the CLI: who is calling, from where, and how they want the answer."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import click
from msgspec.structs import replace

from bot.commands.results import Acknowledged, Briefing, Result, Update
from bot.markdown import code
from handlers.shell import settings, terminal
from handlers.shell.checkout import Checkout, Manifest
from handlers.shell.client import Client
from handlers.shell.failed import Failed
from handlers.shell.origin import REPOSITORY, Origin


@dataclass
class Session:
    as_json: bool = False
    given_name: str = ""
    news: list[str] = field(default_factory=list)
    updates: list[Update] = field(default_factory=list)
    _shown: set[Update] = field(default_factory=set)
    _last_notice: str = ""

    @cached_property
    def checkout(self) -> Checkout | None:
        try:
            return Checkout.around(Path.cwd())
        except FileNotFoundError:  # The folder has been removed from under the shell.
            return None

    @cached_property
    def manifest(self) -> Manifest | None:
        found = self.checkout.manifest() if self.checkout else None
        return found if found and found.repository.lower() == self.repository.lower() else None

    @cached_property
    def repository(self) -> str:
        if named := settings.variable("DIBS_REPO"):
            if origin := Origin.parse(named):
                return origin.repository
            if REPOSITORY.fullmatch(named):
                return named
            raise Failed.because("usage", "`DIBS_REPO` must look like `OWNER/NAME`.")
        if origin := self.checkout.origin() if self.checkout else None:
            return origin.repository
        problem = (
            f"{code(self.checkout.path)} has no `origin` remote on GitHub."
            if self.checkout
            else "This folder is not in a clone."
        )
        raise Failed.because("usage", f"{problem} Set `DIBS_REPO` to `OWNER/NAME`.")

    @cached_property
    def client(self) -> Client:
        url = settings.server_url()
        agent = self.given_name.strip() or settings.variable("DIBS_AGENT")
        agent = agent or (self.manifest.agent if self.manifest else "")
        return Client(url, self.repository, settings.token(), agent, self.news, self.updates)

    def named_client(self) -> Client:
        self.client.agent = self.client.agent or f"agent-{os.urandom(3).hex()}"
        return self.client

    def notice(self, markdown: str) -> None:
        """A word on the side, which is not said twice in a row."""
        self.pass_on_news()
        self._pass_on_updates()
        if markdown != self._last_notice:
            terminal.show(markdown, err=True)
        self._last_notice = markdown

    def meanwhile(self, so_far: Result) -> None:
        self.notice(so_far.message)

    def pass_on_news(self) -> None:
        if not self.as_json:
            terminal.show("\n".join(self.news), err=True)
            self.news.clear()
            self._pass_on_updates()

    def _pass_on_updates(self) -> None:
        if unseen := [update for update in self.updates if update not in self._shown]:
            terminal.show_updates(unseen)
            terminal.show("These repeat until you run `dibs ack`.", err=True)
            self._shown.update(unseen)

    def answer(self, result: Result, *, err: bool = False) -> None:
        self.pass_on_news()
        if self.as_json:
            result = replace(result, news=tuple(self.news), updates=tuple(self.updates))
            click.echo(terminal.as_json(result))
        elif isinstance(result, Briefing):
            terminal.show_as_written(result.message)
        else:
            terminal.show_updates(result.acknowledged if isinstance(result, Acknowledged) else ())
            terminal.show_as_written(getattr(result, "brief", None) or "", err=err)
            terminal.show(result.message, err=err)
