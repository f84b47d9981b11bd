import json
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot import titles
from bot.briefing import wording
from bot.claims import wording as claim_wording
from bot.claims.model import Claim, Resource
from bot.commands.results import Piece
from bot.markdown import code, fenced, link
from bot.people import Agent
from handlers.shell import terminal
from tests.text import readers

PARTS = [
    *"`\\ \n\r\t|<>[]()*_#@:-~\x00\x1b\x7f\x85\x9b\u2028\u202e\U000e0041",
    *("zq", "```", "\n\n", "\n## ", "\n===", "<!--", "<b>", "](http://", "/dibs "),
    *("Fixes ", "#1", "gh-1", "[skip ci]", "skip ci", "Co-authored-by"),
]
awkward = st.lists(st.sampled_from(PARTS), max_size=20).map("".join)
quickly = settings(derandomize=True, deadline=None, max_examples=150)


@quickly
@given(awkward)
@example("`" * 80 + " @zq")
@example("`" * 300 + "\n@zq")
@example(" ".join("`" * length for length in range(1, 60)))
def test_no_text_gets_out_of_code(text):
    address = "https://ci.example/" + text.replace("zq", "")
    assert not readers.escapes(f"{code(text, 2000)} and {link(code(text), address)} {code(text)}")
    assert not readers.escapes(f"Here:\n\n{fenced(text)}\n\n{code(text)}")


@quickly
@given(awkward)
def test_no_control_reaches_a_terminal_and_json_loses_nothing(text):
    assert not readers.controls(terminal.as_json(text))
    assert json.loads(terminal.as_json({"text": text})) == {"text": text}


@quickly
@given(awkward)
def test_no_piece_of_a_brief_starts_another(text):
    piece = [Piece("source", text)]
    brief = wording.brief({"rules": piece, "decisions": piece, "nearby": piece}, {})

    assert readers.outline(brief) == [
        "# Brief",
        "## House rules",
        "### source",
        "## Decisions",
        "## Working nearby",
    ]
    assert sum(line.startswith("- ") for line in brief.splitlines()) == 2


@quickly
@given(awkward)
def test_a_borrowed_title_directs_nothing(text):
    assert not readers.commit_directives(titles.borrowed(text))


@pytest.mark.parametrize(
    ("title", "borrowed"),
    [
        ("Fix #3, and RESOLVES: acme/lib#4", "Fix issue #3, and RESOLVES issue acme/lib#4"),
        ("Closes https://github.com/a/b/issues/5", "Closes issue https://github.com/a/b/issues/5"),
        ("[Skip CI] is ignored for @ada", "(Skip CI) is ignored for ada"),
        ("fix: mail to a@b.example shows prefix #2", "fix: mail to a@b.example shows prefix #2"),
    ],
)
def test_a_borrowed_title_still_reads_well(title, borrowed):
    assert titles.borrowed(title) == borrowed


def test_joined_letters_and_emoji_are_kept():
    text = "\u0645\u06cc\u200c\u0631\u0648\u0645 \U0001f469\u200d\U0001f4bb"
    assert code(text) == f"`{text}`"


def test_a_contested_component_is_quoted_in_the_command_that_frees_it():
    holder = Claim(1, Resource.named("`@zq` a"), Agent("ada"), True, datetime.now(UTC), None)
    told = claim_wording.contested(holder)

    assert not readers.escapes(told)
    assert "/dibs release --component '`@zq` a' --force" in told
