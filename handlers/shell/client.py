"""Sending a command to the server."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from math import ceil, inf
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from bot.commands.declare import Command
from bot.commands.results import Failure, Result, Update
from bot.commands.table import Help
from bot.durations import parse_duration
from handlers.api import contract
from handlers.shell import transport
from handlers.shell.failed import Failed

RECONNECT_SECONDS = 0.5


@dataclass
class Client:
    url: str
    repository: str
    token: str = field(repr=False)
    agent: str = ""
    news: list[str] = field(default_factory=list)  # From every answer, for the owner to pass on.
    updates: list[Update] = field(default_factory=list)  # From the latest.
    sleep: Callable[[float], None] = time.sleep

    def __post_init__(self) -> None:
        if not transport.is_private(self.url):
            raise Failed.because(
                "usage",
                "A token is sent only over HTTPS or loopback. "
                "Set `DIBS_URL` to an address such as `https://dibs.example.com`.",
            )

    def call(self, command: Command, on_waiting: Callable[[Any], None] = lambda _: None) -> Any:
        """The final answer, however long it takes. A wait outlasts a restart of the server."""
        deadline = deadline_of(command)
        if blocks(command):
            # A wait that is cut off looks just like a server that was never there, so ask first.
            self.ask(Help(("help",)))
        else:
            result, pending = self.ask(command)
            if not pending:
                return result
            on_waiting(result)
        return self.wait(command, deadline, on_waiting)

    def wait(self, command: Command, deadline: float, on_waiting: Callable[[Any], None]) -> Any:
        """Ask until the answer is final. `on_waiting` gets the others, and each outage."""
        while True:
            try:
                result, pending = self.ask(command)
                if not pending:
                    return result
                on_waiting(result)
            except Failed as failed:
                if failed.failure.error != "unavailable":
                    raise
                on_waiting(Result(message=f"{failed} Still trying."))
                self.sleep(RECONNECT_SECONDS)
                if time.monotonic() >= deadline:
                    raise Failed.because("timed_out", f"Timed out waiting. {failed}") from None
            command = with_deadline(command, deadline)

    def ask(self, command: Command) -> tuple[Any, bool]:
        """One answer, of the type that the command `returns`, and whether it is still pending."""
        command = replace(command, agent=command.agent or self.agent)
        url = self.url.rstrip("/") + contract.path(type(command), quote(self.repository))
        status, body = transport.send("POST", url, self.token, command)
        succeeded = status in (HTTPStatus.OK, contract.STILL_WAITING)
        try:
            result: Result = msgspec.json.decode(
                body, type=command.returns if succeeded else Failure
            )
        except (msgspec.DecodeError, UnicodeError):
            message = f"{self.url} answered {status}, and not as Dibs does."
            raise Failed.because("unavailable", message) from None
        self.news += result.news
        self.updates[:] = result.updates
        if isinstance(result, Failure):
            raise Failed(result)
        return result, status == contract.STILL_WAITING


def blocks(command: Command) -> bool:
    """Whether it may hold its caller. One that has a `--wait` does so only when asked to."""
    return command.waits and getattr(command, "wait", True)


def deadline_of(command: Command) -> float:
    if command.patience is None:
        return inf
    try:
        return time.monotonic() + parse_duration(command.patience).total_seconds()
    except ValueError:
        return inf  # The server says what is wrong with it.


def with_deadline(command: Command, deadline: float) -> Command:
    if deadline == inf:
        return command
    return replace(command, timeout=f"{max(1, ceil(deadline - time.monotonic()))}s")
