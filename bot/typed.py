"""Undoing what phones, editors, web pages and mail programs do to the text that people type."""

import re
import unicodedata

MAX_LINES = 5000  # Markdown costs by the line.

OPENING_QUOTES = "\u201c\u201d\u201e\u2018\u2019\u00ab"  # Swedish opens with a closing one.
CLOSING_QUOTES = "\u201c\u201d\u2018\u2019\u00bb"
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"

# A joiner is needed inside an emoji or a Persian word, but never after ASCII.
_INVISIBLE = re.compile(
    r"[\x00\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]|(?<![^ -~\n])[\u200c\u200d]+"
)
_ODD_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_QUOTED = re.compile(f"[{OPENING_QUOTES}]((?:[^{CLOSING_QUOTES}]|\u2019\\b)*)[{CLOSING_QUOTES}]")
_PLAIN_DASHES = str.maketrans(dict.fromkeys(DASHES, "-"))
_LINE_END = re.compile(r"\r\n?")
# Outlook puts the message that it answers below one of these, with no `>` in front.
_ANSWERED_MAIL = re.compile(
    r"^(?:-{3,} ?Original Message ?-{3,}|_{32} *\n\w+ ?: |\**From:.*\n\**Sent:)", re.MULTILINE
)


def visible(text: str) -> str:
    """The text as it looks: nothing unseen, one kind of space and one kind of line end."""
    return _LINE_END.sub("\n", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text)))


def value(text: str) -> str:
    """One name or phrase, without the smart quotes that nothing has taken for quotes."""
    text = visible(text).strip()
    return quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text


def keyword(text: str) -> str:
    """A value in which case, width, the kind of dash and a closing full stop mean nothing."""
    plain = unicodedata.normalize("NFKC", text).translate(_PLAIN_DASHES).lower()
    return value(value(plain).rstrip(".,;!?"))


def message(text: str) -> str:
    """The part of a comment or a description that is read."""
    own = _ANSWERED_MAIL.split(visible(text), maxsplit=1)[0]
    return "\n".join(own.split("\n", MAX_LINES)[:MAX_LINES])
