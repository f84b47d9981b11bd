"""What people type or paste means what its clean form does."""

import msgspec
import pytest

from bot import tasks
from bot.commands import parameters, syntax, table
from bot.commands.words import from_shell
from bot.durations import parse_duration
from bot.gates.references import declared
from bot.refusal import Misused

PULL = "https://github.com/acme/shop/pull/12"


def read(comment):
    return [syntax.parse(line) for line in syntax.command_lines(comment)]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("queue --priority HIGH.", "queue --priority high"),
        ("claim --strict!", "claim --strict"),
        ("claim --component pay.", "claim --component pay"),
        ("claim --path `src/**`.", "claim --path src/**"),
        ('pause --reason "a b".', "pause --reason 'a b'"),
        ("pause --reason \u00aba b\u00bb", "pause --reason 'a b'"),
        ("status?", "status"),
        ("gate resolve #3.", "gate resolve 3"),
        ("note UTC --supersedes #4.", "note UTC --supersedes 4"),
        ("next \u2014dry\u2013run \u2212\u2212ttl=2h", "next --dry-run --ttl 2h"),
        ("cla\u200dim\u200e\u00a012\u00ad\x00", "claim 12"),
        ("queue PR #12", "queue #12"),
        (f"queue #12 <{PULL}>", "queue #12"),
        ("claim\r\n\r\nOn Monday, Ada wrote:\r\n> /dibs release\r\n\r\n-- \r\nBen", "claim"),
    ],
    ids=ascii,
)
def test_in_a_comment(typed, clean):
    assert read(f"/dibs {typed}") == [syntax.parse(clean)]


@pytest.mark.parametrize("marks", ["**", "*", "_", "__", "***"])
def test_a_line_in_bold_or_italics(marks):
    assert read(f"{marks}/dibs claim --path src/**{marks}.") == [table.Claim(path=("src/**",))]
    assert read(f"{marks}/dibs note{marks} keeps a decision") == []
    assert read(f"> {marks}/dibs claim{marks}") == []


@pytest.mark.parametrize("path", [".", "src/.", "a.?"])
def test_a_dot_that_belongs_to_a_path_is_no_full_stop(path):
    assert read(f"/dibs claim --path {path}") == [table.Claim(path=(path,))]


@pytest.mark.parametrize("text", ["Call `flush()` first.", "Done.", "\u2014really", "See PR #12"])
def test_free_text_keeps_its_marks(text):
    assert [note.text for note in read(f"/dibs note {text}")] == [text]


def test_in_a_shell():
    pasted = ["pause\u00a0main", "\u2014reason", "\u201cit\u2019s", "late\u201d", "--", "\u2014x"]
    command, arguments = syntax.find(from_shell(pasted)[:-2])
    with parameters.parser(command).make_context("pause", arguments) as context:
        assert parameters.build(command, context.params) == table.Pause("main", "it\u2019s late")
    assert from_shell(pasted)[-2:] == pasted[-2:]
    assert from_shell(["--reason", "vite\u00a0!"]) == ["--reason", "vite !"]


def test_in_json():
    coder = "\U0001f469\u200d\U0001f4bb"
    sent = {"as": "\ufeffscout\u00a0", "label": ["\u201cgood\u00a0first\u201d", coder]}
    command = msgspec.json.decode(msgspec.json.encode(sent), type=table.Next)

    assert (command.agent, command.label) == ("scout", ("good first", coder))


def test_half_a_character_is_refused():
    with pytest.raises(Misused, match="not valid UTF-8"):
        read("/dibs note a\ud83d")


@pytest.mark.parametrize(
    "text",
    [
        f"{PULL}/files#diff-1a2b",
        f"<{PULL}?w=1>",
        f"[the fix]({PULL}).",
        PULL.upper(),
        "github.com/acme/shop/issues/12#issuecomment-3",
        "\u201c#12\u201d",
        "\uff03\uff11\uff12",
        "GH\u201112\u200b",
        "PR #12?",
    ],
    ids=ascii,
)
def test_a_task(text):
    assert tasks.parse(text, "acme/shop") == "12"


@pytest.mark.parametrize("text", ["12/13", "#12#13", PULL.replace("shop", "blog")])
def test_a_task_that_may_be_another_is_refused(text):
    with pytest.raises(ValueError, match=r"is not an issue|another repository"):
        tasks.parse(text, "acme/shop")


def test_a_duration():
    assert parse_duration("\u201c2\u202fHours.\u201d\u200b") == parse_duration("2h")


@pytest.mark.parametrize(
    "body",
    [
        "DEPENDS\u2011ON\uff1a #12, #13.",
        "Depends upon \u201c#12\u201d and PR#13\u2014the API",
        "Depends on #12/#13",
        f"Depends on:\u00a0{PULL}/files, github.com/Acme/Shop/pull/13",
    ],
    ids=ascii,
)
def test_a_dependency(body):
    assert declared(body, "acme/shop") == ["#12", "#13"]
