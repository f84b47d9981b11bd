"""Reading what people write on GitHub, and quoting it back so that it stays text."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import accumulate, repeat
from typing import TYPE_CHECKING

from bot import typed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre)\b", re.IGNORECASE)
_HARMLESS = "\n\t\u200c\u200d"  # Persian spelling and many emoji need the joiners.


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and the CLI never needs it.

    # Emphasis and links stay off, so that `**/*.py` and URLs come through as they were typed.
    return MarkdownIt("zero", {"html": True}).enable(
        [
            *("blockquote", "code", "fence", "heading", "hr", "html_block", "list"),
            *("backticks", "html_inline", "newline"),
        ]
    )


def own_lines(text: str, *, ticks: bool = False) -> Iterator[str]:
    """The lines that the writer says themselves, with plain single spaces.

    None that starts inside a quote, code or a heading is among them. Code within a line loses its
    backticks, unless `ticks`.
    """
    unquoted = _unquoted_lines(typed.message(text), ticks)
    return filter(None, (" ".join(line.split()) for line in unquoted))


def _unquoted_lines(text: str, ticks: bool) -> Iterator[str]:
    quoted = 0
    for block in _parser().parse(text):
        line, own = "", False
        for token in block.children or [block]:
            match token.type:
                case "blockquote_open" | "blockquote_close" | "heading_open" | "heading_close":
                    quoted = max(0, quoted + token.nesting)
                case "html_block" | "html_inline" if not token.content.startswith("<!--"):
                    for closing in _QUOTING_TAG.findall(token.content):
                        quoted = max(0, quoted + (-1 if closing else 1))
                    if line.strip() and not token.content.startswith("<br"):
                        line += token.content  # Such as the end of `Vec<T>`.
                case "softbreak" | "hardbreak":
                    yield line if own else ""
                    line = ""
                case "text" | "code_inline":
                    if not line.strip():
                        own = not quoted and token.type == "text"
                    fence = token.markup if ticks and token.type == "code_inline" else ""
                    line += f"{fence}{token.content}{fence}"
        yield line if own else ""


def printable(text: str) -> str:
    """With a space for each character that could move a cursor, or hide or reorder text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _HARMLESS else " " for c in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def code(text: object, limit: int = 200) -> str:
    """A code span, inside which nothing is a mention, a link, a keyword or markup."""
    flat = one_line(str(text))
    if len(flat) > limit:
        flat = flat[: limit - 1] + "…"
    # The shortest that will do, since GitHub sees no span between runs of over 80.
    runs = set(re.findall("`+", flat))
    fence = next(run for run in accumulate(repeat("`")) if run not in runs)
    pad = " " if runs or not flat else ""
    return f"{fence}{pad}{flat}{pad}{fence}"


def copyable(text: object) -> str:
    """A code span for a path or a command, which is of no use once it is cut short."""
    return code(text, limit=1000)


def fenced(text: str) -> str:
    """A code block, which nothing in the text can close."""
    # On GitHub a run of 255 closes any fence, however long that is.
    text = re.sub("(`{100})`+", r"\1…", printable(text))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def link(label: str, url: str | None) -> str:
    """Link a label to an address that someone else supplied, if it is a plain web address."""
    if url and url.isprintable() and re.fullmatch(r"https?://[^\s<>\\`]+", url):
        return f"[{label}](<{url}>)"
    return label


def series(items: Iterable[str], limit: int = 8) -> str:
    """`a, b and c`, cut short past the limit."""
    shown = list(items)
    if len(shown) > limit:
        shown[limit:] = [f"{len(shown) - limit} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def pulls(numbers: Iterable[int]) -> str:
    return series(f"#{number}" for number in numbers)


def moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
