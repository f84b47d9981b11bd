"""What GitHub, a terminal and a model would make of Dibs's output. They share no code with it."""

import re
import unicodedata

from markdown_it import MarkdownIt

TRACER = "zq"  # It is in every part of the tests' awkward text, and in none of Dibs's own.
LONGEST_SPAN_FENCE, LONGEST_BLOCK_FENCE = 80, 255  # What cmark-gfm, GitHub's parser, can count.

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKER = re.compile(r"<!-- dibs:[a-z0-9 ]+ -->\s*\Z")
_COMMIT_DIRECTIVE = re.compile(
    r"""\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:\S*\#|gh-|http\S+/issues/)\d+
      | \B@[a-z0-9] | \[(?:skip[ ](?:ci|actions)|(?:ci|actions)[ ]skip|no[ ]ci)\]
      | ^(?:skip-checks|co-authored-by):""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def controls(text):
    """The characters that a terminal or a browser obeys instead of showing."""
    suspects = set(text) - set("\n\t\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}")
    return sorted(c for c in suspects if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp"))


def tokens(markdown):
    return [each for block in _MARKDOWN.parse(markdown) for each in block.children or [block]]


def escapes(markdown):
    """Whatever of users' text is outside code, and so could mention, link, close or command."""
    found = controls(markdown)
    for token in tokens(_MARKER.sub("", markdown)):
        match token.type:
            case "code_inline":
                is_out = len(token.markup) > LONGEST_SPAN_FENCE
            case "fence":
                is_out = len(token.markup) > LONGEST_BLOCK_FENCE or TRACER in token.info
            case "html_block" | "html_inline" | "image" | "heading_open" | "table_open":
                is_out = True
            case _:
                is_out = TRACER in f"{token.content} {token.attrs}".lower()
        if is_out:
            found.append(f"{token.type}: {token.content}")
    return found


def commit_directives(message):
    """GitHub reads a commit message raw."""
    return _COMMIT_DIRECTIVE.findall(message)


def outline(markdown):
    """The headings that belong to the document itself."""
    blocks = _MARKDOWN.parse(markdown)
    return [
        f"{block.markup} {blocks[place + 1].content}"
        for place, block in enumerate(blocks)
        if block.type == "heading_open" and block.level == 0
    ]
