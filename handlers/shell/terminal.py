"""Dibs's Markdown, as text for a terminal."""

import json
import re
from collections.abc import Iterable
from textwrap import indent

import click
import msgspec

from bot.commands.results import Update
from bot.markdown import one_line, printable

_CODE = r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_MARKUP = re.compile(
    r"^(?P<fence>`{3,})\w*\n(?P<block>(?s:.*?))\n(?P=fence)$"
    rf"|{_CODE}"
    r"|\*\*(?P<bold>[^*`\n]+)\*\*"
    r"|\[(?P<label>(?:`[^`\n]*`|[^]`\n])+)\]\((?:<(?P<url>[^>\s]+)>|(?P<bare_url>[^)\s]+))\)",
    re.MULTILINE,
)
_COMMENT_COMMAND = re.compile(r"^/(?=dibs\b)", re.MULTILINE)
_HEADLINES = {"directive": "New", "rule": "Changed rule", "removal": "Removed rule"}


def show(markdown: str, *, err: bool = False) -> None:
    """Styles are left out unless the stream is a terminal."""
    if markdown:
        click.echo(styled(markdown), err=err)


def show_as_written(markdown: str, *, err: bool = False) -> None:
    """For what people wrote for a model to read."""
    if markdown:
        click.echo(f"{printable(markdown)}\n", err=err)


def show_updates(updates: Iterable[Update]) -> None:
    """Each text is indented, so that none of its lines can pass for another's headline."""
    for update in updates:
        show(f"**{_HEADLINES[update.kind]}:** {one_line(update.source)}", err=True)
        show_as_written(indent(printable(update.text), "    "), err=True)


def styled(markdown: str) -> str:
    return _MARKUP.sub(_styled, printable(markdown))


def as_json(value: object) -> str:
    """JSON allows raw characters that a terminal would obey, so those are escaped too."""
    text = msgspec.json.encode(value).decode()
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def _styled(found: re.Match[str]) -> str:
    if found["bold"]:
        return click.style(found["bold"], bold=True)
    if found["label"]:
        return f"{styled(found['label'])} ({found['url'] or found['bare_url']})"
    text = found["code"].strip() if found["code"] else found["block"]
    text = _COMMENT_COMMAND.sub("", text)
    # Colour is lost in a pipe, and a command or a title must not run into the sentence around it.
    ticks = found["ticks"] if found["code"] and " " in text else ""
    return click.style(f"{ticks}{text}{ticks}", fg="cyan")
