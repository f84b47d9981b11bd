"""The two ends of the web application flow."""

from urllib.parse import urlencode

from aiohttp import web

from bot.sandbox.context import HUB, OAUTH
from bot.sandbox.gateway import json_response, parse_json
from bot.sandbox.pages.rendering import Pages, form, redirect, render, users

routes = Pages()


@routes("GET", "/login/oauth/authorize")
async def ask_for_authorization(request: web.Request) -> web.Response:
    hub, callback = request.app[HUB], request.app[OAUTH].callback(request.query)
    return render("authorize", app=hub.app, users=users(hub), callback=callback)


@routes("POST", "/login/oauth/authorize")
async def authorize(request: web.Request) -> web.Response:
    user = request.app[HUB].account((await form(request)).get("login", ""))
    return redirect(request.app[OAUTH].authorize(request.query, user))


@routes("POST", "/login/oauth/access_token")
async def exchange(request: web.Request) -> web.Response:
    sent = parse_json(await request.read())
    fields = {**request.query, **(sent if isinstance(sent, dict) else await form(request))}
    answer = request.app[OAUTH].exchange({name: str(value) for name, value in fields.items()})
    if "application/json" in request.headers.get("Accept", ""):
        return json_response(answer)
    return web.Response(text=urlencode(answer), content_type="application/x-www-form-urlencoded")
