"""`POST /webhook`: verify, store, and only then answer."""

import hmac
import logging
from urllib.parse import parse_qs

import asyncpg
import msgspec
from aiohttp import web

from bot.store.database import OUTAGE
from bot.store.deliveries import Delivery, Inbox
from bot.store.jobs import WHOLE_APP
from handlers import payloads
from handlers.inbox import read

log = logging.getLogger(__name__)

MAX_BODY = 25 * 1024 * 1024  # GitHub sends nothing larger.
MAX_HEADER = 200


class _Repository(msgspec.Struct):
    id: payloads.Id


class _Envelope(msgspec.Struct):
    repository: _Repository | None = None


class Webhook:
    def __init__(self, inbox: Inbox, secret: str) -> None:
        self._inbox = inbox
        self._secret = secret.encode()

    async def receive(self, request: web.Request) -> web.Response:
        if (request.content_length or 0) > MAX_BODY:
            raise web.HTTPRequestEntityTooLarge(MAX_BODY, request.content_length or 0)
        body = await self._verified_body(request)
        guid, event = _header(request, "X-GitHub-Delivery"), _header(request, "X-GitHub-Event")
        try:
            if request.content_type == "application/x-www-form-urlencoded":
                body = parse_qs(body.decode()).get("payload", [""])[0].encode()
            delivery = _distil(guid, event, body)
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"The body is not a webhook payload: {error}") from None
        try:
            await self._inbox.store(delivery)
        except (*OUTAGE, asyncpg.PostgresError) as error:
            log.warning("A delivery could not be stored: %r", error, extra={"delivery": guid})
            raise web.HTTPServiceUnavailable(text="The database is unavailable.") from None
        return web.Response(status=202)

    async def _verified_body(self, request: web.Request) -> bytes:
        if not self._secret:
            raise web.HTTPUnauthorized(
                text="This server has no WEBHOOK_SECRET, so accepts nothing."
            )
        signature = request.headers.get("X-Hub-Signature-256", "")
        if signature and signature.isascii():
            body = await request.read()
            expected = f"sha256={hmac.digest(self._secret, body, 'sha256').hex()}"
            if hmac.compare_digest(signature, expected):
                return body
        raise web.HTTPUnauthorized(text="X-Hub-Signature-256 is missing or does not match.")


def _distil(guid: str, event: str, body: bytes) -> Delivery:
    """Keep only what Dibs reads. What it cannot read is kept whole."""
    payload: payloads.Payload | _Envelope
    try:
        payload = read(event, body)
        body = msgspec.json.encode(payload)
    except ValueError:
        payload = msgspec.json.decode(body, type=_Envelope)
    return Delivery(guid, payload.repository.id if payload.repository else WHOLE_APP, event, body)


def _header(request: web.Request, name: str) -> str:
    value = request.headers.get(name, "")
    if not (0 < len(value) <= MAX_HEADER and value.isprintable()):
        raise web.HTTPBadRequest(text=f"{name} is missing or malformed.")
    return value
