"""A file gives its clean form's result however it was saved, or a message that names the cause."""

import pytest

from bot.briefing import documents
from bot.config.parse import parse
from bot.doctor import workflows
from bot.yaml_files import ConfigError

CONFIG = """\
components:
  auth: [src/auth/]
queue:
  method: squash
  required_checks: ["Unit tests"]
"""
RULE = """\
---
roles: ["backend"]
blocking: true
---
Prices are whole cents.
"""
WAYS = {
    "byte order mark": lambda text: f"\ufeff{text}",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "tab after colon": lambda text: text.replace(": ", ":\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "zero-width spaces": lambda text: text.replace(":", "\u200b:"),
    "smart quotes": lambda text: text.replace('["', "[\u201c").replace('"]', "\u201d]"),
    "capitals": lambda text: text.replace("method: s", "METHOD: S").replace("true", "TRUE"),
}


def rule(text):
    return documents.read(f"{documents.RULES}/money.md", text, None)


@pytest.mark.parametrize("way", WAYS)
def test_the_result_is_the_clean_files(way):
    assert parse(WAYS[way](CONFIG).encode()) == parse(CONFIG.encode())
    assert rule(WAYS[way](RULE)) == rule(RULE)
    assert rule(RULE).blocking


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```yaml\n{CONFIG}```", "line 1: this is a Markdown code fence"),
        (CONFIG.replace("  required", "\trequired"), "line 5: YAML does not allow a tab"),
        ("queue:\n  method: squash\n\tslots: 2", "line 3: YAML does not allow a tab"),
        ("bots: one, two", "put brackets around a list"),
        ("# é\nbots: [@one]", "line 2: a value that starts with `@` needs quotes"),
        ("components: {a: caf\ufffd/}", "save the file as UTF-8"),
        (f"bots: [{'a,' * 101}]", "a list can have 100 items"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_message_names_the_cause(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse(text.encode())


def test_a_comma_in_brackets_is_part_of_a_value():
    assert parse(b"queue:\n  required_checks: test (3.12, linux)") == {
        "queue": {"required_checks": ["test (3.12, linux)"]}
    }


def test_front_matter_that_never_ends_is_not_taken_for_the_rule():
    assert "needs a line of `---`" in rule(RULE.replace("true\n---", "true")).problem
    assert rule("---\nA rule under a line.").problem is None


def test_a_workflow_may_use_anchors_but_not_multiply_them():
    shared = "on: {push: &main {branches: main}, pull_request: *main}"
    bomb = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))

    assert workflows.read("ci.yml", shared).triggers["pull_request"] == {"branches": "main"}
    assert workflows.read("ci.yml", bomb) is None
