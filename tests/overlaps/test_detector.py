from datetime import timedelta
from random import Random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.overlaps.index import Index
from bot.overlaps.paths import MAX_FILES, is_incidental
from bot.overlaps.threshold import FLOOR
from bot.overlaps.work import Work, describe
from tests.overlaps.works import CLIENT, NOW, crowd, flagged, pull, search

EARLIER = pull(1, "Add retry to payment client", CLIENT)
LATER = pull(2, "Retry failed payment requests", CLIENT)
QUIET = [replace(work, peak=FLOOR) for work in crowd("Tidy")]


def test_a_duplicate_on_the_first_day_comes_with_its_evidence():
    (match,) = search(LATER, EARLIER).flagged

    assert (match.key, match.keywords, match.files) == ("1", ("payment", "retry"), (CLIENT,))


@pytest.mark.parametrize("days", [0, 10, 200])
def test_a_plain_duplicate_of_open_work_is_flagged_whatever_its_age(days):
    assert flagged(LATER, replace(EARLIER, opened_at=NOW - timedelta(days))) == [1]


@pytest.mark.parametrize("others", [[], QUIET], ids=["first day", "large repository"])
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
        (pull(1, "Explain refunds", "app.py"), pull(2, "Describe logging", "app.py")),
        (pull(1, "Add login page"), pull(2, "Add signup page")),
        (pull(1, "Payment retry", CLIENT), pull(2, "Payment logging", CLIENT)),
        (pull(1, "Add user login page", "login.py"), pull(2, "Add user signup page", "signup.py")),
    ],
)
@pytest.mark.parametrize("others", [0, 100])
def test_a_passing_resemblance_is_not_flagged(first, second, others):
    assert flagged(second, first, *QUIET[:others]) == []


def test_words_and_files_stop_counting_once_they_are_common():
    assert flagged(LATER, EARLIER, *crowd("Tidy")) == [1]
    assert flagged(LATER, EARLIER, *crowd("Payment retry", CLIENT)) == []


def test_evidence_is_rarest_first_in_the_works_own_spelling():
    first = pull(1, "Payment retry backoff", CLIENT, "pay/wait.py")
    second = pull(2, "Payments: retries with backoff", CLIENT, "pay/wait.py")
    others = [pull(3, "Payment retry metrics and alerts"), pull(4, "Payment logs", CLIENT)]

    best = search(second, first, *others).matches[0]

    assert best.keywords == ("backoff", "retries", "payments")
    assert best.files == ("pay/wait.py", CLIENT)


def test_closing_the_same_issue_is_enough():
    work = pull(2, "Fix the crash", CLIENT, tasks=["12", "13"])

    (match,) = search(work, pull(3, "Guard input", "other.py", tasks=["12"])).flagged

    assert (match.key, match.tasks) == ("3", ("12",))


@pytest.mark.parametrize("naming", [{"body": "See #12"}, {"branch": "agent/12-it"}])
def test_naming_the_same_issue_raises_a_match_but_is_not_enough(naming):
    others = [pull(1, "Cache prices", CLIENT), pull(3, "Cache prices", CLIENT, **naming)]

    findings = search(pull(2, "Log refunds", CLIENT, body="Part of #12"), *others)

    assert [match.key for match in findings.matches] == ["3", "1"]
    assert findings.flagged == []


def test_a_branchs_name_speaks_for_an_empty_title():
    assert flagged(pull(2, "WIP", branch="claude/retry-payment-client-01AbC"), EARLIER) == [1]


@pytest.mark.parametrize("branch", ["patch-1", "main", "night-shift/fix"])
def test_a_generic_branch_says_nothing(branch):
    assert pull(1, "WIP", branch=branch).keywords == ()


def test_many_agents_on_one_task_give_the_earliest_five():
    twins = [pull(n, "Retry payments", CLIENT) for n in range(99, 9, -1)]

    assert flagged(pull(2, "Retry payments", CLIENT), *twins) == [10, 11, 12, 13, 14]


@pytest.mark.parametrize(
    "change",
    [
        {"agent": EARLIER.agent},
        {"base": "the-earlier-ones-branch"},
        {"body": "Stacked on #1."},
        {"base": "release-1"},
        {"base": "", "title": "[Backport 1.x] Add retry to payment client"},
        {"base": "", "body": "(cherry picked from commit 3fa9c01d)"},
        {"title": 'Revert "Add retry to payment client"'},
        {"title": "fix(pay): revert the payment client's retry"},
        {"title": "[Pay] Revert retry in the payment client"},
        {"body": "This reverts commit 3fa9c01d."},
    ],
    ids=str,
)
def test_deliberate_repeats_are_never_flagged(change):
    same = {"title": "Add retry to payment client", "files": [CLIENT], "tasks": ["12"]}
    first, second = pull(1, **same), pull(2, **same | change)

    assert flagged(pull(2, **same), first) == [1]
    assert flagged(second, first) == flagged(first, second) == []


def test_a_title_of_many_tags_is_read_in_one_pass():
    assert not pull(1, "[]" * 100 + "Retry").is_revert


def test_an_unknown_base_is_not_another_base():
    assert flagged(replace(LATER, base=""), EARLIER) == [1]


@pytest.mark.parametrize(
    "title",
    [
        "Bump {} from 7.1.0 to 7.2.0 in /web",
        "chore(deps): update dependency {} to v7.2.0",
        "Update {} requirement from ~=7.1 to ~=7.2",
        "Upgrade {}",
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
    first = pull(1, "Add retry to payment client", path)

    assert is_incidental(path)
    assert flagged(pull(2, "Retry failed payment requests", path), first) == []


@pytest.mark.parametrize("path", ["src/lock.py", "history.py", "changelog.py", "bin/run-lock"])
def test_source_files_with_such_names_still_count(path):
    assert not is_incidental(path)


def test_a_dismissed_pair_is_left_out():
    assert Index([EARLIER]).search(LATER, NOW, excluded={"1", "404"}).matches == ()


def test_work_is_replaced_counts_for_two_weeks_once_merged_and_is_removed():
    index = Index([pull(1, "Translate the footer", "footer.html")])
    assert not index.search(LATER, NOW).matches

    index.put(EARLIER)
    index.merge("1", NOW)
    assert index.search(LATER, NOW + timedelta(days=14)).flagged
    assert not index.search(LATER, NOW + timedelta(days=15)).matches

    index.remove("1")
    assert not index.search(LATER, NOW).matches


def test_a_question_needs_no_code():
    question = describe(opened_at=NOW, title="add retry to payments", patterns=["pay/**"])

    (match,) = search(question, EARLIER, *crowd("Tidy")).flagged

    assert (match.key, match.files) == ("1", (CLIENT,))


@pytest.mark.parametrize("pattern", ["pay", "**/client.{py,ts}", "*/*t.py"])
def test_paths_alone_list_the_work_in_them_and_flag_none(pattern):
    claim = describe("bd-1", opened_at=NOW, agent="scout", title="Refunds", patterns=["pay/*"])

    findings = search(describe(opened_at=NOW, patterns=[pattern]), EARLIER, claim, *crowd("Tidy"))

    assert {match.key: match.files for match in findings.matches} == {
        "1": (CLIENT,),
        "bd-1": ("pay/*",),
    }
    assert findings.flagged == []


def test_a_pull_request_is_flagged_against_a_claim():
    claim = describe("7", opened_at=NOW, agent="scout", title="Retry payments", patterns=["pay/**"])

    assert flagged(EARLIER, claim) == [7]


def test_huge_work_stays_small_and_still_finds_its_twin():
    files = [f"src/area{n % 50}/file{n}.py" for n in range(3_000)]
    body = " ".join(f"word{n} #{n}" for n in range(9_000))[:65_000]
    first = pull(1, "Rename the ledger package", *files, body=body)

    assert len(first.files) == MAX_FILES
    assert len(msgspec.json.encode(first)) < 5_000
    assert flagged(pull(2, "Rename ledger package", *files[:99:-1]), first) == [1]


def test_the_threshold_follows_the_repository_but_never_hides_a_twin():
    faint = pull(2, "Wait longer", CLIENT)
    busy = [replace(work, peak=9) for work in QUIET]

    assert flagged(faint, EARLIER, *QUIET) == [1]
    assert flagged(faint, EARLIER, *busy) == []
    assert flagged(pull(2, "Add retry to payment client", CLIENT), EARLIER, *busy) == [1]


def test_a_fleet_full_of_twins_has_every_one_flagged():
    index, found = Index(), []
    for n in range(400):
        title = f"Cache topic{n // 2} area{n // 2}" + " lookups" * (n % 2)
        work = pull(n, title, f"src/{n // 2}.py", body=f"note{n} detail{n}")
        findings = index.search(work, NOW)
        index.put(replace(work, peak=findings.peak))
        found.append([int(match.key) for match in findings.flagged])

    assert found == [[n - 1] if n % 2 else [] for n in range(400)]


titles = st.lists(st.sampled_from(["retry", "payment", "cache", "login", "fix"])).map(" ".join)
paths = st.sets(st.sampled_from([CLIENT, "cache.py", "uv.lock"]))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(titles, paths), min_size=1, max_size=3), st.integers(0, 99))
def test_answers_depend_only_on_what_is_stored(drafts, seed):
    random = Random(seed)
    works = [
        replace(
            pull(n, title, *files),
            opened_at=NOW - timedelta(random.randrange(3)),
            merged_at=random.choice([None, NOW]),
            peak=random.uniform(-2, 1),
        )
        for n, (title, files) in enumerate(random.choices(drafts, k=60))
    ]
    stored = msgspec.json.decode(msgspec.json.encode(works), type=list[Work])
    reloaded = Index([*crowd("Retry")[:5], pull(1, "Older version", CLIENT)])
    for work in random.sample(stored, len(stored)):
        reloaded.put(work)
    for work in crowd("Retry")[:5]:
        reloaded.remove(work.key)

    assert reloaded.search(works[0], NOW) == search(*works)


@pytest.mark.parametrize(
    "title",
    ["Initial plan", "[WIP] Address review feedback", "Fix lint errors", "Add files via upload"],
)
@pytest.mark.parametrize("files", [([], []), (["a.py"], ["a.py"]), (["a.py"], ["b.py"])])
def test_a_title_that_fits_any_work_is_no_evidence(title, files):
    assert flagged(pull(2, title, *files[0]), pull(1, title, *files[1])) == []
