"""Reporting on a commit: check runs and statuses, from CI or from the API."""

from bot.sandbox import checks, rules
from bot.sandbox.git import HEADS
from bot.sandbox.hub import Hub
from bot.sandbox.identities import App
from bot.sandbox.model import CheckRun, CheckSuite, Repository, Status
from bot.sandbox.shapes import checks as shapes
from bot.sandbox.shapes import commits


def add_suite(hub: Hub, repo: Repository, app: App, sha: str, branch: str | None) -> CheckSuite:
    suite = CheckSuite(hub.next_id(), repo, app, sha, branch, hub.now())
    repo.suites.append(suite)
    return suite


def branches_at(repo: Repository, sha: str) -> list[str]:
    return [name.removeprefix(HEADS) for name, tip in repo.git.refs(HEADS).items() if tip == sha]


def add_check(hub: Hub, check: CheckRun) -> None:
    check.suite.check_runs.append(check)
    _announce(hub, check, "created")


def complete_check(hub: Hub, check: CheckRun, conclusion: str) -> None:
    check.status, check.conclusion, check.completed_at = "completed", conclusion, hub.now()
    _announce(hub, check, "completed")
    announce_if_complete(hub, check.suite)


def announce_if_complete(hub: Hub, suite: CheckSuite) -> None:
    if checks.suite_outcome(suite)[0] == "completed":
        shape = shapes.check_suite(suite)
        hub.emit("check_suite", suite.repo, suite.app.bot, action="completed", check_suite=shape)


def add_status(hub: Hub, repo: Repository, sha: str, status: Status) -> None:
    repo.statuses.setdefault(sha, []).append(status)
    shape = shapes.status(repo, sha, status)
    shared = ("id", "context", "state", "description", "target_url", "created_at", "updated_at")
    payload = {
        **{name: shape[name] for name in shared},
        "sha": sha,
        "name": repo.full_name,
        "commit": commits.commit(hub, repo, repo.git.commit(sha)),
        "branches": [
            {
                "name": branch,
                "commit": commits.pointer(repo, sha),
                "protected": bool(rules.demands(repo, branch).types),
            }
            for branch in branches_at(repo, sha)
        ],
    }
    hub.emit("status", repo, status.creator, **payload)


def _announce(hub: Hub, check: CheckRun, action: str) -> None:
    shape = shapes.check_run(check, with_suite=True)
    hub.emit("check_run", check.suite.repo, check.suite.app.bot, action=action, check_run=shape)
