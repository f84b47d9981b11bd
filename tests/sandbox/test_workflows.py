import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.ci.expressions import WorkflowError, holds
from bot.sandbox.ci.workflows import Filters


@pytest.mark.parametrize(
    "condition",
    [
        "github.event.pull_request.draft == false",
        "${{ !github.event.pull_request.draft }}",
        "github.event.pull_request.draft != true",
        "github.event_name == 'push' || (! github.event.pull_request.draft)",
    ],
)
def test_spellings_of_the_draft_test(condition):
    def on(name, event):
        return holds(condition, {"github": {"event_name": name, "event": event}}, [])

    assert not on("pull_request", {"pull_request": {"draft": True}})
    assert on("pull_request", {"pull_request": {"draft": False}})
    assert on("push", {})


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (None, False),
        (True, False),
        ("always()", True),
        ("!cancelled() && contains(labels.*.name, 'IT''S')", True),
        ("failure() && startsWith('queue/1', 'main')", False),
    ],
)
def test_conditions_after_a_failure(condition, expected):
    assert holds(condition, {"labels": [{"name": "it's"}]}, ["success", "failure"]) is expected


def test_values_of_unlike_types_are_compared_as_numbers():
    context = {"attempt": "1", "labels": []}
    same = ("attempt == 1", "attempt == true", "missing == ''", "'' == 0", "labels == labels")
    different = ("attempt == 2", "attempt == '1.0'", "'true' == true", "labels == null")

    assert [each for each in same + different if holds(each, context, [])] == list(same)


@pytest.mark.parametrize(
    "condition", ["hashFiles('x')", "1 < 2", "a ==", "(a", "contains(a)", "'", "007"]
)
def test_an_unsupported_condition_is_an_error(condition):
    with pytest.raises(WorkflowError, match="Cannot evaluate"):
        holds(condition, {}, [])


def compound(parts):
    return st.one_of(
        parts.map(lambda a: (f"!{a[0]}", not a[1])),
        st.tuples(parts, parts, parts).map(
            lambda p: (f"({p[0][0]} || {p[1][0]} && {p[2][0]})", p[0][1] or (p[1][1] and p[2][1]))
        ),
        st.tuples(parts, parts).map(lambda p: (f"({p[0][0]} == {p[1][0]})", p[0][1] == p[1][1])),
    )


@settings(derandomize=True, max_examples=50)
@given(st.recursive(st.sampled_from([("true", True), ("false", False)]), compound, max_leaves=9))
def test_logic_agrees_with_pythons(case):
    source, expected = case
    assert holds(source, {}, []) is expected


@pytest.mark.parametrize(
    ("filters", "ref", "path", "expected"),
    [
        (Filters(branches="feature/*"), "heads/feature/a/b", "a", False),
        (Filters(branches=["release/**", "!release/**-alpha"]), "heads/release/1/2", "a", True),
        (
            Filters(branches=["release/**", "!release/**-alpha"]),
            "heads/release/1-alpha",
            "a",
            False,
        ),
        (Filters(branches=["v[12].[0-9]+"]), "heads/v1.10", "a", True),
        (Filters(branches_ignore=["main"]), "heads/main", "a", False),
        (Filters(branches=["**"]), "tags/v1", "a", False),
        (Filters(tags=["v*"]), "heads/v1", "a", False),
        (Filters(paths=["**.js"]), "heads/main", "src/app.js", True),
        (Filters(paths=["**/README.md"]), "heads/main", "README.md", True),
        (Filters(paths_ignore=["docs/**"]), "heads/main", "docs/a.md", False),
    ],
)
def test_filters(filters, ref, path, expected):
    assert filters.admit(f"refs/{ref}", [path], None) is expected
