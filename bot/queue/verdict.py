"""Judging a commit by its checks. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.github.checks import PENDING, Check, Suite
from bot.github.rules import RequiredCheck

_PASSING = frozenset({"success", "neutral", "skipped"})
_FAILING = frozenset({"failure", "timed_out"})


@dataclass(frozen=True)
class Passed:
    pass


@dataclass(frozen=True)
class Failed:
    check: Check


@dataclass(frozen=True)
class Running:
    check: Check


@dataclass(frozen=True)
class Missing:
    """Nothing is running, and these checks have not reported. With none named: nothing has."""

    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Void:
    """A check that was cancelled, never started or awaits approval says nothing of the code."""

    check: Check


Verdict = Passed | Failed | Running | Missing | Void


def judge(
    suites: Sequence[Suite], required: Sequence[RequiredCheck], ignored: Collection[str] = ()
) -> Verdict:
    """By the required checks or, if none is named, by every one that is not ignored."""
    if not required:
        return _judge_all(suites, ignored)
    found = {wanted: matching(suites, wanted) for wanted in required}
    results = [_result(suite, check) for matches in found.values() for suite, check in matches]
    missing = tuple(wanted.name for wanted, matches in found.items() if not matches)
    if missing:
        results += [
            _result(suite, check)
            for suite in suites
            for check in suite.checks
            if any(_stands_for(check, name) for name in missing)
        ]
        # A job appears only once those that it needs are done, and never if its run broke.
        runs = [_run_result(suite) for suite in suites if suite.run]
        results += [run for run in runs if run.state not in _FAILING]
    return _worst(results) or (Missing(missing) if missing else Passed())


def matching(suites: Sequence[Suite], wanted: RequiredCheck) -> list[tuple[Suite, Check]]:
    """GitHub does not say which app set a commit status, but holds a merge to it all the same."""
    return [
        (suite, check)
        for suite in suites
        if wanted.app is None or suite.app in (wanted.app, None)
        for check in suite.checks
        if check.name.lower() == wanted.name.lower()
    ]


def failures(suites: Sequence[Suite]) -> frozenset[Check]:
    return frozenset(check for suite in suites for check in suite.checks if check.state in _FAILING)


def counted(suite: Suite, ignored: Collection[str]) -> list[Check]:
    """A check is ignored under its own name or its workflow's."""
    if suite.run and is_among(suite.run.name, ignored):
        return []
    return [check for check in suite.checks if not is_among(check.name, ignored)]


def is_among(name: str, names: Collection[str]) -> bool:
    return name.lower() in map(str.lower, names)


def _stands_for(check: Check, name: str) -> bool:
    """A skipped matrix or called workflow reports once, with its name left unexpanded."""
    stem, templated, _ = check.name.lower().partition("${{")
    beginnings = stem if templated else (f"{stem} (", f"{stem} / ")
    return check.state == "skipped" and name.lower().startswith(beginnings)


def _judge_all(suites: Sequence[Suite], ignored: Collection[str]) -> Verdict:
    results = []
    for suite in suites:
        if suite.run and is_among(suite.run.name, ignored):
            continue
        results += counted(suite, ignored)
        if suite.run and (suite.run.state == PENDING or not _went_wrong(suite)):
            results.append(_run_result(suite))
    if worst := _worst(results):
        return worst
    ran = (c for s in suites for c in s.checks if c in results and c.state != "skipped")
    return Passed() if any(ran) else Missing()


def _result(suite: Suite, check: Check) -> Check:
    """A job that was skipped because another went wrong stands for that other."""
    if check.state != "skipped" or not suite.run:
        return check
    return _went_wrong(suite) or _run_result(suite)


def _went_wrong(suite: Suite) -> Check | None:
    wrong = [check for check in suite.checks if check.state not in {*_PASSING, PENDING}]
    return min(wrong, key=lambda check: check.state not in _FAILING, default=None)


def _run_result(suite: Suite) -> Check:
    assert suite.run
    return Check(suite.run.name, suite.run.state, suite.run.url)


def _worst(results: Sequence[Check]) -> Verdict | None:
    for check in results:
        if check.state in _FAILING:
            return Failed(check)
    for check in results:
        if check.state == PENDING:
            return Running(check)
    return next((Void(check) for check in results if check.state not in _PASSING), None)
