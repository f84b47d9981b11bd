import json
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Literal

import msgspec
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.parse import MAX_BYTES, combine, parse
from bot.config.schema import Config
from bot.yaml_files import ConfigError


class Queue(msgspec.Struct, frozen=True):
    enabled: bool = True
    slots: Annotated[int, msgspec.Meta(ge=1, le=50)] = 4
    merge_method: Literal["squash", "merge-commit", "off"] = "squash"
    checks: tuple[str, ...] = ()
    timeout: timedelta = timedelta(hours=1)
    branch: str | None = None


class Claims(msgspec.Struct, frozen=True):
    enabled: bool = True


class Sample(msgspec.Struct, frozen=True):
    """One setting of each kind."""

    queue: Queue = Queue()
    claims: Claims = Claims()


CLEAN = """\
queue:
  slots: 8
  merge_method: merge-commit
  checks: [Tests]
  timeout: 90m
claims:
  enabled: false
"""


def test_every_setting_in_the_real_schema_can_be_written_in_a_file():
    defaults = yaml.safe_dump(written(Config())).encode()

    assert combine(parse(defaults)) == combine() == Config()


def written(value):
    if isinstance(value, msgspec.Struct):
        return {name: written(each) for name, each in msgspec.structs.asdict(value).items()}
    return f"{value.total_seconds()}s" if isinstance(value, timedelta) else value


class TestWithSampleSchema:
    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def sample_schema(cls):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("bot.config.parse.Config", Sample)
            yield

    def test_settings_survive_storage_as_json(self):
        stored = json.loads(json.dumps(parse(CLEAN.encode())))

        assert combine(stored) == Sample(
            Queue(
                slots=8,
                merge_method="merge-commit",
                checks=("Tests",),
                timeout=timedelta(hours=1.5),
            ),
            Claims(enabled=False),
        )

    @pytest.mark.parametrize("text", ["", "# later\n", "---\n", "queue:\n", "queue:\n  slots:\n"])
    def test_what_is_left_blank_keeps_its_default(self, text):
        assert combine(parse(text.encode())) == Sample()

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_a_file_saved_on_windows_reads_the_same(self, encoding):
        assert parse(CLEAN.replace("\n", "\r\n").encode(encoding)) == parse(CLEAN.encode())

    @pytest.mark.parametrize(
        ("clean", "typed"),
        [
            ("queue", "QUEUE"),
            ("merge_method: merge-commit", "Merge-Method: Merge_Commit"),
            ("8", '"08"'),
            ("  slots: 8", "\u00a0 slots:\u00a08"),
            ("[Tests]", "Tests"),
            ("90m", "1 hour 30 minutes"),
            ("claims:\n  enabled: false", "claims: Off"),
        ],
    )
    def test_other_spellings_read_the_same(self, clean, typed):
        assert parse(CLEAN.replace(clean, typed).encode()) == parse(CLEAN.encode())

    def test_text_that_looks_like_another_type_stays_text(self):
        assert parse(b"queue: {checks: [1.10, no], merge_method: off}") == {
            "queue": {"checks": ["1.10", "no"], "merge_method": "off"}
        }

    def test_later_files_win_key_by_key(self):
        owner = parse(b"queue: {slots: 2, checks: [a, b], branch: next}\nclaims: false")
        repository = parse(b"queue: {checks: c, branch: null}")

        assert combine(owner, repository) == Sample(Queue(slots=2, checks=("c",)), Claims(False))
        assert combine(owner).queue == Queue(slots=2, checks=("a", "b"), branch="next")

    def test_an_error_gives_line_key_and_problem(self):
        with pytest.raises(ConfigError) as caught:
            parse(b"# Dibs\n\nqueue:\n  slots: many\n")

        assert str(caught.value) == (
            "line 4, `queue.slots`: expected a whole number from 1 to 50, got `many`"
        )

    @pytest.mark.parametrize(
        ("source", "line", "key", "problem"),
        [
            (b"queue:\n  slots: 51", 2, "queue.slots", "from 1 to 50, got `51`"),
            (b"queue:\n  slots: true", 2, "queue.slots", "a whole number"),
            (b"queue:\n  enabled: maybe", 2, "queue.enabled", "`true` or `false`"),
            (b"queue:\n  merge_method: fast", 2, "queue.merge_method", "one of `"),
            (b"queue:\n  timeout: 30", 2, "queue.timeout", "with a unit"),
            (b"queue:\n  checks:\n  - a\n  - b: c", 4, "queue.checks", "got nested settings"),
            (b'queue:\n  branch: "a\\e"', 2, "queue.branch", "one line of text"),
            (b'queue:\n  slots: "`@writer\\n#"', 2, "queue.slots", "got `` `@writer # ``"),
            (b"queue:\n  slot: 2", 2, "queue.slot", "did you mean `queue.slots`"),
            (b"queue:\nslots: 2", 2, "slots", "did you mean `queue.slots`"),
            (b"xyz: 2", 1, "xyz", "expected one of `queue`, `claims`"),
            (b"queue:\nclaims:\nQueue:", 3, "Queue", "already set on line 1"),
            (b"- queue", 1, None, "got a list"),
            (b"[a]: b", 1, None, "a setting's name"),
            (b"queue:\n\tslots: 2", 2, None, "tab"),
            (b"queue:\n  checks: *.py", 2, None, "needs quotes"),
            (b"queue:\n  branch: 'next\n  slots: 2\n", 2, None, "not valid YAML"),
            (b"queue:\n  slots: 2\n claims: no", 3, None, "not valid YAML"),
            (b"queue:\n  branch: \xff", 2, None, "UTF-8"),
            ("# ééééééé\n\nqueue: \x01".encode(), 3, None, "unreadable character"),
            (b'queue:\n  branch: "\\UFFFFFFFF"', 2, None, "invalid Unicode"),
        ],
    )
    def test_mistakes_are_located_and_explained(self, source, line, key, problem):
        with pytest.raises(ConfigError, match=problem) as caught:
            parse(source)

        assert (caught.value.line, caught.value.key) == (line, key)

    @pytest.mark.parametrize(
        ("text", "problem"),
        [
            ("#" * (MAX_BYTES + 1), "limit of 32 KiB"),
            ("[" * 100, "levels deep"),
            ("queue: &loop {checks: *loop}", "aliases written out"),
            (
                "queue:\n  checks:\n  - &n0 a\n"
                + "".join(f"  - &n{n + 1} [*n{n}, *n{n}]\n" for n in range(60)),
                "line 17: with its aliases written out",
            ),
        ],
        ids=["large", "deep", "circular", "exponential"],
    )
    def test_oversized_documents_are_refused(self, text, problem):
        with pytest.raises(ConfigError, match=problem):
            parse(text.encode())

    @settings(derandomize=True, deadline=None, max_examples=300)
    @given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text("\n\t :-[]{}&*!|'\"\\#aU9é"))
    def test_any_edit_is_either_usable_or_a_config_error(self, start, length, typed):
        with suppress(ConfigError):
            edited = parse((CLEAN[:start] + typed + CLEAN[start + length :]).encode())

            assert isinstance(combine(edited), Sample)


def test_components_are_named_in_any_case_and_hold_globs():
    source = b"components:\n  Auth: [./src/auth/, '*.sql']\n  docs: docs/\n"

    assert combine(parse(source)).components == {
        "auth": ("src/auth/**", "*.sql"),
        "docs": ("docs/**",),
    }
    with pytest.raises(ConfigError, match=r"line 2, `components.up`: `../x` is not a path"):
        parse(b"components:\n  up: ../x\n")
