"""The examples in the docs, as they are written there."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent


def section(page, heading):
    """Its text, up to the next heading that is outside a code block."""
    text = (ROOT / page).read_text()
    tokens = MarkdownIt().parse(text)
    starts = [token.map[0] for token in tokens if token.type == "heading_open"]
    lines = text.splitlines()
    [start] = (n for n in starts if lines[n].lstrip("# ") == heading)
    return "\n".join(lines[start : next((n for n in starts if n > start), None)])


def block(text, language):
    [found] = (t.content for t in MarkdownIt().parse(text) if t.info == language)
    return found


def spans(text, starting=""):
    """What is in backticks, in order."""
    inline = (child for token in MarkdownIt().parse(text) for child in token.children or ())
    return [t.content for t in inline if t.type == "code_inline" and t.content.startswith(starting)]


def with_real(example, stand_ins):
    """The docs' made-up numbers and names, each replaced by one that exists."""
    made_up = "|".join(map(re.escape, stand_ins))
    return re.sub(rf"\b({made_up})\b", lambda match: str(stand_ins[match[0]]), example)
