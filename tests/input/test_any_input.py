"""Whatever is done to good input, a parser gives something that can be stored, or refuses."""

import json
from contextlib import suppress
from random import Random

import msgspec
import pytest

from bot import globs, typed
from bot.briefing import documents, remarks
from bot.commands import syntax, table
from bot.config.parse import combine, parse
from bot.doctor import workflows
from bot.gates.references import declared
from bot.overlaps import history, lines
from bot.queue.simulation import workload
from bot.refusal import Misused
from bot.yaml_files import MAX_VALUES, ConfigError

PIECES = [
    *"[]{}():,-?&*!|>'\"# \n\t\r\\%`@=./\0\x1b\x85\u2028\ufeff\u201c\u2014\xa0\u0130\xb2",
    *("&a ", "*a", "? ", "---\n", "!%ED%A0%80 ", "\\ud800", "\\0", "9" * 30, "--", "<!--"),
]
VALUES = [0, -1, 10**30, 1e308, "", "\ud800", "\0", None, [], {}, True, "0001-01-01", "9999-12-31"]
EXAMPLES = [f"/dibs {line}" for each in table.COMMANDS.values() for line in each.examples]


def config(text):
    return combine(parse(text.encode()))


def documents_of(text):
    return [documents.read(path, text, None) for path in (f"{documents.RULES}/a.md", "SKILL.md")]


def workflow(text):
    found = workflows.read("ci.yml", text)
    return found and (found.runs_on_push("main"), found.deploys)


def commands(text):
    return list(map(syntax.parse, syntax.command_lines(text)))


def glob(text):
    pattern = globs.parse(text)
    return globs.overlap(pattern, "**/[a-c]*"), globs.matching(pattern, [text, "src/a.py"])


def prose(text):
    return declared(text, "acme/shop"), remarks.find(text)


@pytest.mark.parametrize(
    ("read", "samples", "refusal"),
    [
        (config, ["bots: [a]\ncomponents:\n  a: 'b/*'\nqueue: {build_timeout: 1h}"], ConfigError),
        (documents_of, ['---\ntitle: "A"\npaths: [a/]\n---\nText', "---\nname: a\n---"], ()),
        (workflow, ["on:\n  push: {branches: ['!a/**']}\njobs:\n  a: &a {name: b}\n  b: *a"], ()),
        (commands, EXAMPLES, Misused),
        (glob, ["src/**/[!a-c]?.{js,py}"], ValueError),
        (prose, ["Depends-on: #1, [a](https://x/a/b/pull/2)\n\nDecision: use `UTC`"], ()),
        (lines.fingerprint, ['diff a\n--- "a/b"\n+++ b/b\n@@\n+total = price * count'], ()),
    ],
    ids=["config", "documents", "workflow", "commands", "glob", "prose", "diff"],
)
def test_edited_text(read, samples, refusal):
    dice = Random(0)
    for _ in range(400):
        text = dice.choice(samples)
        for piece in dice.choices(PIECES, k=dice.randint(1, 3)):
            at = dice.randint(0, len(text))
            text = text[:at] + piece + text[at + dice.choice([0, 1, 5]) :]
        with suppress(refusal):
            # PostgreSQL holds neither a null nor half a character.
            assert b"\\u0000" not in msgspec.json.encode(read(text)), ascii(text)


@pytest.mark.parametrize("field", history.Record.__struct_fields__)
def test_any_value_in_a_replay_file(tmp_path, field):
    record = {"repo": "a/b", "number": 1, "title": "Retry", "created_at": "2026-01-31"}
    for value in VALUES:
        records = [record | {field: value}, record | {"number": 2}]
        (file := tmp_path / "pulls.jsonl").write_text("\n".join(map(json.dumps, records)))
        with suppress(history.HistoryError):
            assert len(list(history.replay(history.read(file)))) == 2


@pytest.mark.parametrize("field", workload.Workload.__struct_fields__)
def test_any_value_in_a_workload(tmp_path, field):
    good = {"ci": {"slots": 1, "median_seconds": 9}, "pulls": [{"number": 1, "queued_at": 0}]}
    for value in VALUES:
        (file := tmp_path / "load.json").write_text(json.dumps(good | {field: value}))
        with suppress(workload.WorkloadError):
            assert workload.load(file).name.isprintable()


@pytest.mark.parametrize(
    ("read", "given", "limit"),
    [
        (config, f"bots: [{'a,' * MAX_VALUES}]", "over 10,000 keys and values"),
        (commands, "\n" * typed.MAX_LINES + "/dibs claim", "in its first 5,000 lines"),
        (globs.parse_all, [f"{n}{'{a,b}' * 5}" for n in range(4)], "100 patterns with wildcards"),
        (globs.parse_all, [f"{n}{'?' * 250}" for n in range(8)], "1,500 characters in all"),
    ],
    ids=["values", "lines", "alternatives", "characters"],
)
def test_past_a_limit_the_refusal_states_it(read, given, limit):
    with pytest.raises((ConfigError, Misused, ValueError), match=limit):
        read(given)


def test_a_replay_file_is_not_read_past_a_line_that_is_too_long(tmp_path):
    (file := tmp_path / "pulls.jsonl").write_text("\n" + " " * (history.MAX_LINE + 1))

    with pytest.raises(history.HistoryError, match="line 2: over 4,000,000 characters"):
        list(history.read(file))
