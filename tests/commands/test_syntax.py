import re
import shlex
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.commands import table
from bot.commands.declare import Way
from bot.commands.parameters import build, parser
from bot.commands.run import IMPLEMENTATIONS
from bot.commands.syntax import MAX_COMMANDS, MAX_LINE, command_lines, find, parse, usage
from bot.refusal import Refused


def read(comment):
    return [parse(line) for line in command_lines(comment)]


@pytest.mark.parametrize("command", table.COMMANDS.values())
def test_each_command_has_code_and_working_examples(command):
    assert command in IMPLEMENTATIONS
    for example in command.examples:
        found, words = find(shlex.split(example))
        with parser(found, Way.HTTP).make_context(found.name, words) as context:
            assert type(build(found, context.params)) is command


def test_the_manual_lists_the_table():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    rows = re.findall(r"^\| `(.+?)` \| (\w+) \|", manual.replace("\\|", "|"), re.MULTILINE)

    assert rows == [(usage(c, Way.HTTP), c.role.name.lower()) for c in table.COMMANDS.values()]


@pytest.mark.parametrize(
    "comment",
    [
        '/dibs gate add gh:pr 12 --reason "it\'s late"',
        '/Dibs: GATE Add GH:PR 12 --REASON="it\'s late"\r\n',
        "\u00a0/dibs\u00a0gate\tadd  gh:pr 12 \u2014reason \u201cit\u2019s\u00a0late\u201d ",
        'Thanks!\n/dibs gate add gh:pr `12` --reason "it\'s late"\n\n> /dibs release',
    ],
)
def test_a_command_is_read_as_people_type_it(comment):
    assert read(comment) == [table.GateAdd(kind="gh:pr", target="12", reason="it's late")]


@pytest.mark.parametrize("comment", ["try /dibs claim", "/dibsclaim", "/dibs/claim", "dibs claim"])
def test_only_a_line_that_starts_with_the_prefix_is_a_command(comment):
    assert read(comment) == []


@pytest.mark.parametrize(
    "text",
    [
        "Use \"UTC\" and 'ISO' dates",
        "--force is banned -- see git push --help first",
        "Always pass --path to claim",
        "It\u2019s \u201cfine\u201d \u2014really",
        "Never use --path",
    ],
)
def test_free_text_is_kept_as_it_was_typed(text):
    assert read(f"/dibs direct all {text}") == [table.Direct("all", text)]
    assert read(f"/dibs note --AS=ada {text}") == [table.Note(text, agent="ada")]


def test_options_go_around_free_text():
    assert read("/dibs note --path a/ 'Use UTC' \u2014path 'b c/' --supersedes=4") == [
        table.Note("Use UTC", ("a/", "b c/"), 4)
    ]


def test_asking_for_help():
    assert read("/dibs direct --help") == [table.Help(("direct",))]
    assert read("/dibs\n/dibs gate add --HELP") == [table.Help(), table.Help(("gate", "add"))]


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("/dibs relase 12", "Did you mean `/dibs release`?"),
        ("/dibs gate ad gh:pr 1", "no command `gate ad`. Did you mean `/dibs gate add`?"),
        ("/dibs xyzzy", "There is no command `xyzzy`. `/dibs help` lists them all."),
        ("/dibs release --froce", "Usage: `/dibs release [TASK]"),
        ("/dibs gate resolve 99999999999", "Usage: `/dibs gate resolve ID`."),
        ("/dibs claim\n" * (MAX_COMMANDS + 1), "A comment can hold 20 commands"),
        ("/dibs claim " + "x" * MAX_LINE, "A command can have 2000 characters."),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_says_what_to_do(comment, expected):
    with pytest.raises(Refused, match=re.escape(expected)):
        read(comment)


words = st.sampled_from([*table.COMMANDS, "--as", "--", "-", "=", '"', "''", "gh:pr", "--all", "1"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(words | st.text(max_size=4), max_size=6))
def test_any_line_is_a_command_or_a_refusal(parts):
    with suppress(Refused):
        assert type(parse(" ".join(parts))) in IMPLEMENTATIONS


def test_a_worktree_command_in_a_comment_is_sent_to_the_shell():
    with pytest.raises(Refused, match="Run `dibs finish` in a shell"):
        parse("Finish --queue")
