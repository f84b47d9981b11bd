"""Values as the templates show them."""

import re
from collections.abc import Sequence
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

_THREAD = re.compile(r"(?<![\w&/])#([0-9]{1,9})\b")
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))
LONGEST_DETAIL = 200


def length(time: timedelta) -> str:
    """Short enough for a column: `40 s`, `12 min`, `2 h 5 min`."""
    left = max(0, int(time.total_seconds()))
    parts: list[str] = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or f"{left} s"


def age(time: timedelta) -> str:
    return f"{length(time)} ago" if time >= timedelta(seconds=1) else "just now"


def is_web_address(text: str | None) -> bool:
    return bool(text and _WEB_ADDRESS.fullmatch(text))


@lru_cache(2048)
def markdown(text: str, github: str) -> Markup:
    """For Dibs's own words, in which users' are already code spans. `#12` becomes a link."""
    return Markup(_parser().render(text, {"github": github}))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).disable("image")
    parser.validateLink = lambda url: is_web_address(url) or url.startswith("/auth/")  # type: ignore[method-assign]
    parser.add_render_rule("text", _link_threads)
    return parser


def _link_threads(_: object, tokens: Sequence[Token], index: int, __: object, env: Any) -> str:
    token, link = tokens[index], Markup('<a href="{0}/issues/{1}">#{1}</a>')
    text = str(escape(token.content))
    if index and tokens[index - 1].type == "link_open":
        return text
    return _THREAD.sub(lambda found: link.format(env["github"], found[1]), text)


def detail(value: object) -> str:
    """One of an event's fields."""
    match value:
        case {"login": str(login), "name": str(name)}:
            text = f"{name} ({login})" if name else login
        case {"name": str(name), "state": _}:
            text = name
        case list():
            text = ", ".join(map(detail, value))
        case str():
            text = value[:7] if re.fullmatch("[0-9a-f]{40}", value) else value
        case _:
            text = msgspec.json.encode(value).decode()
    return text if len(text) <= LONGEST_DETAIL else f"{text[: LONGEST_DETAIL - 1]}…"
