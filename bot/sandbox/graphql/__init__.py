"""GitHub's GraphQL API, over the same state as REST."""

import msgspec
from aiohttp import web

from bot.sandbox.context import CALLER, HUB
from bot.sandbox.errors import ApiError
from bot.sandbox.gateway import json_response
from bot.sandbox.graphql import schema
from bot.sandbox.graphql.edits import Edits, follow_edits
from bot.sandbox.graphql.root import Root
from bot.sandbox.graphql.viewer import Viewer
from bot.sandbox.model import Json

routes = web.RouteTableDef()
_EDITS: web.AppKey[Edits] = web.AppKey("edits")


def mount(app: web.Application) -> None:
    app[_EDITS] = follow_edits(app[HUB])
    app.add_routes(routes)


class _Request(msgspec.Struct, rename="camel"):
    query: str = ""
    variables: Json | None = None
    operation_name: str | None = None


@routes.post("/graphql")
@routes.post("/api/graphql")
async def answer(request: web.Request) -> web.Response:
    caller = request[CALLER]
    if caller is None or caller.is_app:
        raise ApiError(401, "This endpoint requires you to be authenticated.")
    try:
        asked = msgspec.json.decode(await request.read(), type=_Request)
    except (ValueError, msgspec.DecodeError):
        raise ApiError(400, "Problems parsing JSON") from None
    if not asked.query:
        message = "A query attribute must be specified and must be a string."
        return json_response({"errors": [{"message": message}]})
    root = Root(Viewer(request.app[HUB], caller, request.app[_EDITS]))
    return json_response(schema.run(root, asked.query, asked.variables or {}, asked.operation_name))
