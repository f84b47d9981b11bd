"""Signed deliveries to the app: one at a time, in order, and sent again only on request."""

import asyncio
import hmac
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import aiohttp
import msgspec

from bot.sandbox.background import Background
from bot.sandbox.hub import Happening, Hub
from bot.sandbox.identities import Account, App
from bot.sandbox.manifest import is_loopback
from bot.sandbox.model import Json
from bot.sandbox.recording import Exchange
from bot.sandbox.shapes import accounts

_PATIENCE = aiohttp.ClientTimeout(total=10)
_KEPT_FOR = timedelta(days=3)
_UNREACHABLE = 502, "failed to connect to host"


@dataclass(frozen=True)
class Message:
    app: App
    guid: str
    event: str
    action: str | None
    installation_id: int | None
    repository_id: int | None
    body: bytes


@dataclass(frozen=True)
class Attempt:
    id: int
    message: Message
    redelivery: bool
    at: datetime
    status_code: int
    status: str


class Webhooks:
    def __init__(
        self, hub: Hub, background: Background, recorder: Callable[[Exchange], None] | None
    ) -> None:
        self.reachable = True
        self._hub = hub
        self._background = background
        self._recorder = recorder
        self._waiting: deque[tuple[str, Message, bool]] = deque()
        self._attempts: list[Attempt] = []
        self._courier: asyncio.Task[None] | None = None

    @property
    def attempts(self) -> list[Attempt]:
        """Those that can still be listed and sent again, oldest first."""
        app, since = self._hub.app, self._hub.now() - _KEPT_FOR
        return [each for each in self._attempts if each.message.app is app and each.at > since]

    def hear(self, event: Happening) -> None:
        installation = self._hub.installation_on(event.repo)
        if (
            not installation
            or installation.suspended_at
            or event.name not in installation.app.events
        ):
            return
        payload = {
            **event.payload,
            "repository": accounts.repository(event.repo),
            "installation": accounts.ids("IN", installation.id),
        }
        if event.repo.owner.type == "Organization":
            payload["organization"] = accounts.organization(event.repo.owner)
        if event.name == "push":  # The one event that gives these as Unix times.
            payload["repository"]["created_at"] = int(event.repo.created_at.timestamp())
            payload["repository"]["pushed_at"] = int(self._hub.now().timestamp())
        self.send(event.name, event.sender, payload)

    def send(self, event: str, sender: Account, payload: Json) -> None:
        payload = {**payload, "sender": accounts.user(sender)}
        if self._recorder:
            self._recorder(Exchange(event=event, payload=payload))
        message = Message(
            self._hub.app,
            str(uuid.uuid4()),
            event,
            payload.get("action"),
            payload.get("installation", {}).get("id"),
            payload.get("repository", {}).get("id"),
            msgspec.json.encode(payload),
        )
        self.dispatch(message, redelivery=False)

    def dispatch(self, message: Message, *, redelivery: bool) -> None:
        url, faults = message.app.webhook_url, self._hub.faults
        if url is None:
            return
        if not self.reachable or faults.strikes("lose_deliveries"):
            self._log(message, redelivery, *_UNREACHABLE)
            return
        for _ in range(1 + faults.strikes("repeat_deliveries")):
            place = len(self._waiting)
            if place and faults.strikes("reorder_deliveries"):
                place = faults.dice.randrange(place)
            self._waiting.insert(place, (url, message, redelivery))
        if self._courier is None:
            self._courier = self._background.start(self._deliver())

    async def _deliver(self) -> None:
        async with aiohttp.ClientSession(timeout=_PATIENCE) as session:
            try:
                while self._waiting:
                    url, message, redelivery = self._waiting.popleft()
                    self._log(message, redelivery, *await _post(session, url, message))
            finally:
                self._courier = None

    def _log(self, message: Message, redelivery: bool, code: int, status: str) -> None:
        hub = self._hub
        self._attempts.append(Attempt(hub.next_id(), message, redelivery, hub.now(), code, status))


async def _post(session: aiohttp.ClientSession, url: str, message: Message) -> tuple[int, str]:
    """Deliver a message, and say how it went in the terms of GitHub's list of deliveries."""
    if not is_loopback(url):  # Whatever a manifest names, nothing leaves this machine.
        return _UNREACHABLE
    app, body = message.app, message.body
    signature = hmac.new(app.webhook_secret.encode(), body, "sha256").hexdigest()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "GitHub-Hookshot/sandbox",
        "X-GitHub-Event": message.event,
        "X-GitHub-Delivery": message.guid,
        "X-GitHub-Hook-Installation-Target-Type": "integration",
        "X-GitHub-Hook-Installation-Target-ID": str(app.id),
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    try:
        async with session.post(url, data=body, headers=headers, allow_redirects=False) as response:
            await response.read()
    except TimeoutError:
        return 504, "timed out"
    except aiohttp.ClientError:
        return _UNREACHABLE
    code = response.status
    return code, "OK" if code < 300 else f"Invalid HTTP Response: {code}"
