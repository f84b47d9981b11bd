"""What the server attaches to each API request."""

from aiohttp import web

from bot.sandbox.hub import Hub
from bot.sandbox.model import Caller

HUB = web.AppKey("hub", Hub)
CALLER: web.RequestKey[Caller | None] = web.RequestKey("caller")  # None is anonymous.
