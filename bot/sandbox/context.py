"""What the server attaches to each API request."""

from aiohttp import web

from bot.sandbox.caller import Caller
from bot.sandbox.ci.runner import CI
from bot.sandbox.hub import Hub
from bot.sandbox.limits import Limits
from bot.sandbox.oauth import OAuth
from bot.sandbox.registration import Registrar
from bot.sandbox.webhooks import Webhooks

HUB = web.AppKey("hub", Hub)
RUNNER = web.AppKey("runner", CI)
LIMITS = web.AppKey("limits", Limits)
OAUTH = web.AppKey("oauth", OAuth)
REGISTRAR = web.AppKey("registrar", Registrar)
WEBHOOKS = web.AppKey("webhooks", Webhooks)
CALLER: web.RequestKey[Caller | None] = web.RequestKey("caller")  # None is anonymous.
