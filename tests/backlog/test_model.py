import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot import globs
from bot.backlog.model import MAX_PATHS, mentioned_paths, priority

LEVELS = [
    ["P0", "p-critical", "priority/critical-urgent", "🔥 Urgent", "Priority: Highest", "prio:0"],
    ["P1", "priority: high", "High Priority", "P-high", "priority/important-soon", "priority::1"],
    ["P2", "priority_medium", "P2: important", "Priority 2"],
    ["bug", "p2p", "high memory", "not urgent", "v1", "needs-priority", "P10", "critical path"],
    ["P3", "low-priority", "priority: minor"],
    ["P4", "priority/backlog"],
]


def test_the_common_spellings_of_priority():
    assert [{priority([label]) for label in level} for level in LEVELS] == [{n} for n in range(6)]
    assert priority(["P3", "bug", "urgent"]) < priority([]) < priority(["bug", "P3"])


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Crash in `src/auth/login.py:12`.", ["src/auth/login.py"]),
        ("Tidy ./src/cart/, then **docs/a.md**.", ["src/cart/**", "docs/a.md"]),
        ("cart.py and .env", ["**/cart.py", "**/.env"]),
        (r"In src\win\io.c", ["src/win/io.c"]),
        ("https://github.com/acme/shop/blob/main/src/a.py#L3", ["src/a.py"]),
        ("See https://example.com/a/b.html, 1/2 of v1.2 / ../up", []),
    ],
)
def test_the_paths_that_a_text_mentions(text, paths):
    assert list(mentioned_paths(text)) == paths


@settings(derandomize=True, max_examples=200)
@given(st.text("ab./*\\ `{[,\n\0", max_size=120))
def test_any_text_gives_only_good_patterns(text):
    paths = mentioned_paths(text)

    assert len(paths) <= MAX_PATHS
    assert all(globs.parse(path) == path for path in paths)
