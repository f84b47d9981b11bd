"""The app's webhook: its settings, its deliveries, and sending one again."""

from typing import Literal

from aiohttp import web

from bot.sandbox.context import WEBHOOKS
from bot.sandbox.errors import ApiError
from bot.sandbox.gateway import json_response
from bot.sandbox.identities import App
from bot.sandbox.model import Json
from bot.sandbox.rest.asking import Ask, given, with_id
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes.accounts import stamp
from bot.sandbox.webhooks import Attempt

routes = Routes()


def _delivery(attempt: Attempt) -> Json:
    message = attempt.message
    return {
        "id": attempt.id,
        "guid": message.guid,
        "delivered_at": stamp(attempt.at),
        "redelivery": attempt.redelivery,
        "duration": 0,
        "status": attempt.status,
        "status_code": attempt.status_code,
        "event": message.event,
        "action": message.action,
        "installation_id": message.installation_id,
        "repository_id": message.repository_id,
        "throttled_at": None,
    }


def _hooked_app(ask: Ask) -> App:
    app = ask.require_app()
    if app.manifest and not app.webhook_url:
        raise ApiError(404, "Not Found")
    return app


def _config(app: App) -> Json:
    return given(url=app.webhook_url, content_type="json", secret="*" * 8, insecure_ssl="0")


@routes("GET /app/hook/config")
def get_config(ask: Ask) -> Json:
    return _config(_hooked_app(ask))


@routes("PATCH /app/hook/config")
def edit_config(ask: Ask, url: str | None = None, secret: str | None = None) -> Json:
    app = _hooked_app(ask)
    vars(app).update(given(webhook_url=url, webhook_secret=secret))
    return _config(app)


@routes("GET /app/hook/deliveries")
def list_deliveries(
    ask: Ask, cursor: str = "", status: Literal["success", "failure"] | None = None
) -> web.Response:
    ask.require_app()
    start = cursor.removeprefix("v1_")
    if cursor and not start.isdecimal():
        raise ApiError(400, "Invalid cursor")
    attempts = [
        attempt
        for attempt in reversed(ask.request.app[WEBHOOKS].attempts)
        if (not cursor or attempt.id <= int(start))
        and status in (None, "success" if attempt.status_code < 400 else "failure")
    ]
    response = json_response([_delivery(attempt) for attempt in attempts[: ask.page_size]])
    if rest := attempts[ask.page_size :]:
        following = ask.request.url.update_query(cursor=f"v1_{rest[0].id}")
        response.headers["Link"] = f'<{following}>; rel="next"'
    return response


@routes("POST /app/hook/deliveries/{id}/attempts", status=202)
def redeliver(ask: Ask, id: int) -> Json:
    ask.require_app()
    webhooks = ask.request.app[WEBHOOKS]
    webhooks.dispatch(with_id(webhooks.attempts, id).message, redelivery=True)
    return {}
