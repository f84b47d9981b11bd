"""The templates and the static files, each loaded when it is first needed."""

from functools import cache
from importlib.resources import files
from zlib import crc32

import jinja2
from aiohttp import web

from bot import tasks
from bot.markdown import moment, printable
from handlers.dashboard import formats

ASSETS = {"style.css": "text/css", "live.js": "text/javascript", "icon.svg": "image/svg+xml"}


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(values)


async def asset(name: str, request: web.Request) -> web.Response:
    """Its address changes with its content, so browsers may keep it."""
    headers = {"Cache-Control": "max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
    return web.Response(body=_read(name), content_type=ASSETS[name], headers=headers)


@cache
def _read(name: str) -> bytes:
    return files(__package__).joinpath("static", name).read_bytes()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Escaping leaves in the controls that reverse or hide the rest of a line.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "age": formats.age,
        "asset": lambda name: f"/static/{name}?v={crc32(_read(name)):x}",
        "detail": formats.detail,
        "duration": formats.length,
        "markdown": formats.markdown,
        "moment": moment,
        "number": tasks.number,
    }
    environment.tests["web_address"] = formats.is_web_address
    return environment
