"""Sending a command to the server. It is the standard library's client, which loads fastest."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from math import ceil, inf
from typing import Any
from urllib import request
from urllib.parse import quote, urlsplit

import msgspec
from msgspec.structs import replace

from bot.commands.declare import Command
from bot.commands.results import Failure, Result
from bot.durations import parse_duration
from handlers.api import contract

ANSWER_SECONDS = 60
RECONNECT_SECONDS = 0.5
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure

    @classmethod
    def because(cls, error: Any, message: str) -> "Failed":
        return cls(Failure(error, message=message))


@dataclass
class Client:
    url: str
    repository: str
    token: str = field(repr=False)
    agent: str = ""
    news: list[str] = field(default_factory=list)  # From every answer, for the owner to pass on.
    sleep: Callable[[float], None] = time.sleep

    def __post_init__(self) -> None:
        address = urlsplit(self.url)
        self._is_local = address.hostname in LOOPBACK
        if address.scheme != "https" and not (address.scheme == "http" and self._is_local):
            raise Failed.because(
                "usage", "A token is sent only over HTTPS or loopback. Check `DIBS_URL`."
            )

    def call(self, command: Command, on_waiting: Callable[[Any], None] = lambda _: None) -> Any:
        """The final answer, however long it takes. A wait outlasts a restart of the server."""
        deadline = time.monotonic() + _patience(command)
        waiting = False
        while True:
            try:
                result, pending = self.ask(command)
                if not pending:
                    return result
                waiting = True
                on_waiting(result)
            except Failed as failed:
                waiting |= isinstance(failed.__cause__, ConnectionResetError) and command.waits
                if failed.failure.error != "unavailable" or not waiting:
                    raise
                self.sleep(RECONNECT_SECONDS)
                if time.monotonic() >= deadline:
                    raise Failed.because("timed_out", f"Timed out waiting. {failed}") from None
            if deadline < inf:
                left = max(1, ceil(deadline - time.monotonic()))
                command = replace(command, timeout=f"{left}s")

    def ask(self, command: Command) -> tuple[Any, bool]:
        """One answer, of the type that the command `returns`, and whether it is still pending."""
        command = replace(command, agent=command.agent or self.agent)
        status, body = self._post(contract.path(type(command), quote(self.repository)), command)
        succeeded = status in (HTTPStatus.OK, contract.STILL_WAITING)
        try:
            result: Result = msgspec.json.decode(
                body, type=command.returns if succeeded else Failure
            )
        except msgspec.DecodeError:
            message = f"{self.url} answered {status}, and not as Dibs does."
            raise Failed.because("unavailable", message) from None
        self.news += result.news
        if isinstance(result, Failure):
            raise Failed(result)
        return result, status == contract.STILL_WAITING

    def _post(self, path: str, command: Command) -> tuple[int, bytes]:
        # With just these handlers, no redirect is followed and every status is an answer.
        opener = request.OpenerDirector()
        opener.add_handler(request.ProxyHandler({} if self._is_local else None))
        opener.add_handler(request.HTTPHandler())
        opener.add_handler(request.HTTPSHandler())
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        sent = request.Request(self.url.rstrip("/") + path, msgspec.json.encode(command), headers)
        try:
            with opener.open(sent, timeout=ANSWER_SECONDS) as response:
                return response.status, response.read()
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise Failed.because("unavailable", f"Cannot reach {self.url}: {reason}.") from error


def _patience(command: Command) -> float:
    timeout = getattr(command, "timeout", None) if command.waits else None
    try:
        return inf if timeout is None else parse_duration(timeout).total_seconds()
    except ValueError:
        return inf  # The server says what is wrong with it.
