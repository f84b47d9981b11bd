from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.overlaps.detector import Work, likely_duplicates
from bot.overlaps.keywords import keywords

CLIENT = "pay/client.py"


def pull(number, title, *files, body="", tasks=()):
    return Work(
        number=number,
        agent=f"agent-{number}",
        base="main",
        title=title,
        keywords=keywords(title, body),
        files=frozenset(files),
        tasks=frozenset(tasks),
    )


def flagged(work, *others):
    return [match.number for match in likely_duplicates(work, others)]


def crowd(title, *files):
    return [pull(n, f"{title} topic{n} area{n}", f"src/{n}.py", *files) for n in range(100, 400)]


EARLIER = pull(1, "Add retry to payment client", CLIENT)
LATER = pull(2, "Retry failed payment requests", CLIENT)


def test_a_duplicate_on_the_first_day_comes_with_its_evidence():
    (match,) = likely_duplicates(LATER, [EARLIER])

    assert (match.number, match.keywords, match.files) == (1, ("payment", "retry"), (CLIENT,))


@pytest.mark.parametrize("others", [[], crowd("Tidy")], ids=["first day", "large repository"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Add CSV export for invoices", "Export an invoice as a CSV file"),
        ("Add OAuth", "Implement OAuth"),
        ("修复支付重试", "支付重试的修复"),
    ],
)
def test_empty_drafts_are_judged_by_their_words(first, second, others):
    assert flagged(pull(2, second), pull(1, first), *others) == [1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pull(1, "Explain refunds", "README.md"), pull(2, "Describe logging", "README.md")),
        (pull(1, "Fix and update tests"), pull(2, "Fix and update tests")),
        (pull(1, "Add login page"), pull(2, "Add signup page")),
        (pull(1, "Payment retry", CLIENT), pull(2, "Payment logging", CLIENT)),
        (pull(1, "Add user login page", "login.py"), pull(2, "Add user signup page", "signup.py")),
    ],
)
def test_a_passing_resemblance_is_not_flagged(first, second):
    assert flagged(second, first) == []


def test_words_and_files_stop_counting_once_they_are_common():
    assert 1 in flagged(LATER, EARLIER, *crowd("Tidy"))
    assert flagged(LATER, EARLIER, *crowd("Payment retry", CLIENT)) == []


def test_evidence_is_rarest_first_in_the_works_own_spelling():
    first = pull(1, "Payment retry backoff", CLIENT, "pay/wait.py")
    second = pull(2, "Payments: retries with backoff", CLIENT, "pay/wait.py")
    others = [pull(3, "Payment retry metrics and alerts"), pull(4, "Payment logs", CLIENT)]

    best = likely_duplicates(second, [first, *others])[0]

    assert best.keywords == ("backoff", "retries", "payments")
    assert best.files == ("pay/wait.py", CLIENT)


def test_closing_the_same_issue_is_enough_and_ranks_first():
    work = replace(LATER, tasks=frozenset({"12", "13"}))

    matches = likely_duplicates(work, [EARLIER, pull(3, "Fix", "other.py", tasks=["12"])])

    assert [(match.number, match.tasks) for match in matches] == [(3, ("12",)), (1, ())]


def test_many_agents_on_one_task_give_the_earliest_three():
    twins = [pull(n, LATER.title, CLIENT) for n in range(9, 2, -1)]

    assert flagged(LATER, *twins) == [3, 4, 5]


@pytest.mark.parametrize(
    "change",
    [
        {"number": EARLIER.number},
        {"agent": EARLIER.agent},
        {"base": "the-earlier-ones-branch"},
        {"base": "release-1"},
        {"title": 'Revert "Add retry to payment client"'},
        {"title": "fix(pay): revert the payment client's retry"},
    ],
    ids=["itself", "same agent", "stack", "backport", "revert", "conventional revert"],
)
def test_deliberate_repeats_are_never_flagged(change):
    first = replace(EARLIER, tasks=frozenset({"12"}))
    second = replace(LATER, tasks=first.tasks, **change)

    assert flagged(second, first) == flagged(first, second) == []


@pytest.mark.parametrize(
    "title",
    [
        "Bump {} from 7.1.0 to 7.2.0 in /web",
        "chore(deps): update dependency {} to v7.2.0",
        "Update {} requirement from ~=7.1 to ~=7.2",
        "Bump the {} group with 3 updates",
    ],
)
def test_bumps_match_only_for_the_same_package(title):
    packages = ["@babel/core", "@babel/parser", "@babel/core"]
    work, *others = (pull(n, title.format(name), "package.json") for n, name in enumerate(packages))

    assert flagged(work, *others) == [2]


@pytest.mark.parametrize(
    "path",
    ["uv.lock", "web/package-lock.json", "go.sum", "CHANGELOG.md", "api/shop.pb.go", "dist/app.js"],
)
def test_lock_files_changelogs_and_generated_files_are_no_evidence(path):
    assert flagged(pull(2, LATER.title, path), pull(1, EARLIER.title, path)) == []


def test_source_files_with_such_names_still_count():
    paths = ["src/lock.py", "src/history.py", "src/changelog.py"]

    (match,) = likely_duplicates(pull(2, LATER.title, *paths), [pull(1, EARLIER.title, *paths)])

    assert set(match.files) == set(paths)


titles = st.lists(st.sampled_from(["retry", "payment", "cache", "login", "fix"])).map(" ".join)
paths = st.sets(st.sampled_from([CLIENT, "cache.py", "uv.lock"]))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(titles, titles, paths), min_size=2, max_size=4))
def test_either_side_of_a_pair_gets_the_same_score(drafts):
    works = [pull(n, title, *files, body=body) for n, (title, body, files) in enumerate(drafts)]

    scores = {(w.number, m.number): m.score for w in works for m in likely_duplicates(w, works)}

    assert scores == {(second, first): score for (first, second), score in scores.items()}
    assert all(0 < score <= 1 for score in scores.values())
