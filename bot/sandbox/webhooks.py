"""Signed deliveries to the app: one at a time, in order, and never retried."""

import asyncio
import hmac
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import aiohttp
import msgspec

from bot.sandbox.background import Background
from bot.sandbox.hub import Happening, Hub
from bot.sandbox.model import Json
from bot.sandbox.recording import Exchange
from bot.sandbox.shapes import accounts

_PATIENCE = aiohttp.ClientTimeout(total=10)


class Webhooks:
    def __init__(
        self, hub: Hub, background: Background, recorder: Callable[[Exchange], None] | None
    ) -> None:
        self.url: str | None = None
        self._hub = hub
        self._background = background
        self._recorder = recorder
        self._waiting: deque[tuple[str, dict[str, str], bytes]] = deque()
        self._courier: asyncio.Task[None] | None = None

    def hear(self, event: Happening) -> None:
        installation = self._hub.installation_on(event.repo)
        if not installation or event.name not in installation.app.events:
            return
        payload = {
            **event.payload,
            "repository": accounts.repository(event.repo),
            "sender": accounts.user(event.sender),
            "installation": accounts.ids("IN", installation.id),
        }
        if event.repo.owner.type == "Organization":
            payload["organization"] = accounts.organization(event.repo.owner)
        if event.name == "push":  # The one event that gives these as Unix times.
            payload["repository"]["created_at"] = int(event.repo.created_at.timestamp())
            payload["repository"]["pushed_at"] = int(self._hub.now().timestamp())
        self.send(event.name, payload)

    def send(self, event: str, payload: Json) -> None:
        app, faults = self._hub.app, self._hub.faults
        if self._recorder:
            self._recorder(Exchange(event=event, payload=payload))
        if self.url is None or faults.strikes(faults.lose_deliveries):
            return
        body = msgspec.json.encode(payload)
        signature = hmac.new(app.webhook_secret.encode(), body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/sandbox",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-GitHub-Hook-Installation-Target-ID": str(app.id),
            "X-Hub-Signature-256": f"sha256={signature}",
        }
        for _ in range(1 + faults.strikes(faults.repeat_deliveries)):
            place = len(self._waiting)
            if place and faults.strikes(faults.reorder_deliveries):
                place = faults.dice.randrange(place)
            self._waiting.insert(place, (self.url, headers, body))
        if self._courier is None:
            self._courier = self._background.start(self._deliver())

    async def _deliver(self) -> None:
        async with aiohttp.ClientSession(timeout=_PATIENCE) as session:
            try:
                while self._waiting:
                    url, headers, body = self._waiting.popleft()
                    with suppress(aiohttp.ClientError, TimeoutError):
                        async with session.post(url, data=body, headers=headers) as response:
                            await response.read()
            finally:
                self._courier = None
