"""What every API request passes through: credentials, faults, limits, ETags and recording."""

import asyncio
import hashlib
import re
from collections.abc import Callable
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from bot.sandbox import access
from bot.sandbox.context import CALLER
from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Hub
from bot.sandbox.limits import Limits, Quota
from bot.sandbox.recording import Call, Exchange

_MUTATION = re.compile(r"^\s*mutation\b", re.MULTILINE)


def api_path(request: web.Request) -> str:
    """The path as api.github.com has it, given either that or Enterprise Server's."""
    return re.sub(r"^/api(/v3(?=/)|(?=/graphql$))", "", request.rel_url.raw_path)


def json_response(body: Any, status: int = 200) -> web.Response:
    encoded = msgspec.json.encode(body)
    return web.Response(
        body=encoded, status=status, content_type="application/json", charset="utf-8"
    )


def parse_json(body: object) -> Any:
    """The JSON in a body, or None if it has none."""
    try:
        return msgspec.json.decode(body) if isinstance(body, bytes) else None
    except ValueError:
        return None


class Gateway:
    def __init__(self, hub: Hub, recorder: Callable[[Exchange], None] | None) -> None:
        self.calls: list[Call] = []
        self.limits = Limits(hub)
        self._hub = hub
        self._recorder = recorder

    async def serve(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        faults, method, path = self._hub.faults, request.method, api_path(request)
        sent = parse_json(await request.read())
        if faults.latency:
            await asyncio.sleep(faults.latency)
        if callback := faults.callback_for(method, path):
            await callback()

        failure = faults.failure_for(method, path)
        response: web.StreamResponse
        try:
            request[CALLER] = access.authenticate(self._hub, request.headers.get("Authorization"))
            if not failure or failure.after_effect:
                response = await self._within_limits(request, handler, path, sent)
        except ApiError as error:
            response = _refusal(error)
        if failure:
            response = _refusal(ApiError(failure.status, failure.message))

        caller = request.get(CALLER)
        actor = caller.account.login if caller else None
        self.calls.append(Call(method, path, response.status, actor, self._hub.now()))
        if self._recorder:
            answer = parse_json(getattr(response, "body", None))
            injected = failure is not None or response.status >= 500
            query = dict(request.query)
            self._recorder(
                Exchange(method, path, query, sent, response.status, answer, injected=injected)
            )
        return response

    async def serve_git(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        faults = self._hub.faults
        if callback := faults.callback_for("GIT", request.path_qs):
            await callback()
        if not faults.strikes("git_errors"):
            return await handler(request)
        if faults.dice.random() < 0.5:
            await handler(request)
        raise web.HTTPBadGateway

    async def _within_limits(
        self, request: web.Request, handler: Handler, path: str, sent: Any
    ) -> web.StreamResponse:
        caller, is_graphql = request[CALLER], path == "/graphql"
        quota = self.limits.quota(caller, "graphql" if is_graphql else "core")
        write = request.method != "GET"
        if is_graphql:
            write = isinstance(sent, dict) and bool(_MUTATION.search(str(sent.get("query"))))
        try:
            counted = path != "/rate_limit" and self.limits.charge(caller, quota, write=write)
        except ApiError as error:
            if is_graphql and quota.used >= quota.limit:
                errors = [{"type": "RATE_LIMITED", "message": error.message}]
                return _metered(json_response({"errors": errors}), quota)
            return _metered(_refusal(error), quota)
        try:
            response = _revalidate(request, await handler(request))
        except ApiError as error:
            response = _refusal(error)
        if counted and response.status == 304:
            quota.used -= 1
        return _metered(response, quota)


def _revalidate(request: web.Request, response: web.StreamResponse) -> web.StreamResponse:
    body = getattr(response, "body", None)
    if request.method != "GET" or response.status != 200 or not isinstance(body, bytes):
        return response
    etag = f'W/"{hashlib.sha256(body).hexdigest()}"'
    if request.headers.get("If-None-Match") == etag:
        response = web.Response(status=304)
    response.headers["ETag"] = etag
    return response


def _metered(response: web.StreamResponse, quota: Quota) -> web.StreamResponse:
    response.headers.update(quota.headers)
    return response


def _refusal(error: ApiError) -> web.Response:
    response = json_response(error.body, error.status)
    response.headers.update(error.headers)
    return response
