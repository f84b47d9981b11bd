"""Declaring pages, and filling in their templates."""

import html
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account

if TYPE_CHECKING:
    from jinja2 import Environment

# A comment can name an image anywhere, and the sandbox's pages must load nothing.
_POLICY = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
}


class Pages(list[web.RouteDef]):
    def __call__(self, method: str, *paths: str) -> Callable[[Handler], Handler]:
        def declare(handler: Handler) -> Handler:
            async def serve(request: web.Request) -> web.StreamResponse:
                try:
                    return await handler(request)
                except ApiError as error:
                    return render("refusal", error.status, lines=error.message.splitlines())

            for number, path in enumerate(paths):
                name = f"page.{handler.__name__}.n{number}"
                self.append(web.route(method, path, serve, name=name))
            return handler

        return declare


def render(template: str, status: int = 200, /, **values: Any) -> web.Response:
    text = _templates().get_template(f"{template}.html").render(values)
    return web.Response(text=text, status=status, content_type="text/html", headers=_POLICY)


def redirect(url: str) -> web.Response:
    return web.Response(status=302, headers={"Location": url})


async def form(request: web.Request) -> dict[str, str]:
    return {name: str(value) for name, value in (await request.post()).items()}


def users(hub: Hub) -> list[Account]:
    """Nobody is signed in to the sandbox, so its pages ask who is acting."""
    return [account for account in hub.accounts.values() if account.type == "User"]


@cache
def _templates() -> "Environment":
    # Imported here, since most sandboxes never serve a page.
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markdown_it import MarkdownIt

    # HTML is parsed only so that its comments can be hidden. All the rest is shown as text.
    markdown = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    for kind in ("html_block", "html_inline"):
        markdown.add_render_rule(kind, lambda _, tokens, at, *rest: _as_text(tokens[at].content))
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["markdown"] = markdown.render
    return templates


def _as_text(source: str) -> str:
    return html.escape(re.sub(r"<!--.*?-->", "", source, flags=re.DOTALL))
