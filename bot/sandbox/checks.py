"""Reading a commit's check runs and statuses."""

from collections.abc import Iterable

from bot.sandbox.model import CheckRun, CheckSuite, Repository, Status

PASSING = ("success", "skipped", "neutral")
_WORST_FIRST = (
    "action_required",
    "cancelled",
    "timed_out",
    "failure",
    "stale",
    "success",
    "neutral",
)


def suites_on(repo: Repository, sha: str) -> list[CheckSuite]:
    return [suite for suite in repo.suites if suite.head_sha == sha]


def latest_runs(suite: CheckSuite) -> list[CheckRun]:
    return list({check.name: check for check in suite.check_runs}.values())


def counted_check_runs(repo: Repository, sha: str) -> list[CheckRun]:
    """The runs that decide a merge: only a workflow's newest suite for an event counts."""
    newest = {
        (suite.run.workflow, suite.run.event) if suite.run else suite: suite
        for suite in suites_on(repo, sha)
    }
    return [check for suite in newest.values() for check in latest_runs(suite)]


def statuses_on(repo: Repository, sha: str) -> list[Status]:
    """The latest status of each context."""
    return list({each.context.lower(): each for each in repo.statuses.get(sha, [])}.values())


def combined_state(statuses: Iterable[Status]) -> str:
    states = {status.state for status in statuses}
    if states & {"error", "failure"}:
        return "failure"
    return "success" if states == {"success"} else "pending"


def suite_outcome(suite: CheckSuite) -> tuple[str, str | None]:
    """A suite's status and conclusion."""
    if suite.run:
        return suite.run.status, suite.run.conclusion
    runs = latest_runs(suite)
    statuses = {check.status for check in runs}
    if statuses != {"completed"}:
        return "queued" if statuses <= {"queued"} else "in_progress", None
    conclusions = {check.conclusion for check in runs}
    return "completed", next((each for each in _WORST_FIRST if each in conclusions), "skipped")


def check_state(check: CheckRun) -> str:
    if check.status != "completed":
        return "pending"
    return "success" if check.conclusion in PASSING else "failure"


def context_state(repo: Repository, sha: str, context: str, app_id: int | None) -> str:
    """Whether a required check is a success, a failure, pending, or still `expected`."""
    states = {
        check_state(check)
        for check in counted_check_runs(repo, sha)
        if check.name == context and app_id in (None, check.suite.app.id)
    }
    states |= {
        combined_state([status])
        for status in statuses_on(repo, sha)
        if status.context.lower() == context.lower() and app_id is None
    }
    return next(
        (state for state in ("failure", "pending", "success") if state in states), "expected"
    )
