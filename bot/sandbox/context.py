"""What the server attaches to each API request."""

from aiohttp import web

from bot.sandbox.caller import Caller
from bot.sandbox.ci.runner import CI
from bot.sandbox.hub import Hub
from bot.sandbox.limits import Limits

HUB = web.AppKey("hub", Hub)
RUNNER = web.AppKey("runner", CI)
LIMITS = web.AppKey("limits", Limits)
CALLER: web.RequestKey[Caller | None] = web.RequestKey("caller")  # None is anonymous.
