"""Whether the app, its installation and its machine are as Dibs needs them."""

from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import timedelta

from bot.commands.results import Finding
from bot.github import grants, hooks
from bot.github.errors import GitHubError
from bot.github.git_process import require_recent_git
from bot.markdown import code, moment, series
from bot.repo import Repo

# As in app.yml, which a test holds these to.
PERMISSIONS = {
    **dict.fromkeys(("actions", "checks", "contents", "issues", "pull_requests"), "write"),
    "metadata": "read",
    "statuses": "read",
    "workflows": "write",
}
EVENTS = (
    *("check_run", "issue_comment", "issues", "pull_request", "pull_request_review"),
    *("push", "repository", "status", "workflow_run"),
)
KEY_REJECTED = Finding(
    "key",
    "GitHub rejects the app's credentials.",
    "Check `APP_ID` and the server's clock, or make a new private key in the app's settings.",
)
BACKLOG_AFTER = timedelta(minutes=2)

_LEVELS = ("none", "read", "write", "admin")


async def findings(repo: Repo) -> AsyncIterator[Finding]:
    client = repo.app.github.client
    asked = await grants.of_app(client)
    approved = await grants.of_installation(client, repo.record.installation_id)
    for finding in _grants(asked, approved, () if repo.app.polls else EVENTS):
        yield finding
    for check in (_deliveries, _database, _git):
        if found := await check(repo):
            yield found


def _grants(
    asked: grants.Grants, approved: grants.Grants, events: Sequence[str]
) -> Iterator[Finding]:
    if lacking := _lacking(asked, events):
        fix = "Add that under Permissions & events in the app's settings, then approve it."
        yield Finding("permissions", f"The app lacks {series(lacking, 20)}.", fix)
    if unapproved := [each for each in _lacking(approved, events) if each not in lacking]:
        fix = "Have the owner accept the app's request, in the installation's settings."
        yield Finding("permissions", f"This installation lacks {series(unapproved, 20)}.", fix)


def _lacking(granted: grants.Grants, events: Sequence[str]) -> list[str]:
    permissions = [
        f"the permission `{name}: {level}`"
        for name, level in PERMISSIONS.items()
        if _LEVELS.index(granted.permissions.get(name, "none")) < _LEVELS.index(level)
    ]
    return permissions + [f"the event `{name}`" for name in events if name not in granted.events]


async def _deliveries(repo: Repo) -> Finding | None:
    """Those of the app's latest 100 that were about this repository, and never got through."""
    recent = [] if repo.app.polls else await hooks.latest_attempts(repo.app.github.client)
    own = [delivery for delivery in recent if delivery.repository_id == repo.id]
    arrived = {delivery.guid for delivery in own if delivery.succeeded}
    failed = [delivery for delivery in own if delivery.guid not in arrived]
    if not failed:
        return None
    latest, count = failed[0], len({delivery.guid for delivery in failed})
    fix = "Check that the app's webhook address is this server's `/webhook`, and can be reached."
    if latest.status_code == 401:
        fix = "Give `WEBHOOK_SECRET` and the webhook secret in the app's settings the same value."
    problem = (
        f"Recent webhook deliveries that failed: {count}. The last, at "
        f"{moment(latest.delivered_at)}, ended in {code(latest.status)}."
    )
    return Finding("deliveries", problem, fix)


async def _database(repo: Repo) -> Finding | None:
    due = await repo.db.value("SELECT min(due_at) FROM jobs WHERE runner IS NULL")
    if due and due < repo.now - BACKLOG_AFTER:
        problem = f"Work has been waiting in the database since {moment(due)}."
        return Finding("database", problem, "Start a worker process, or add another.")
    if "off" in (await repo.db.value("SHOW fsync"), await repo.db.value("SHOW synchronous_commit")):
        problem = "The database could lose acknowledged work in a power cut."
        return Finding("database", problem, "Switch `fsync` and `synchronous_commit` on.")
    return None


async def _git(repo: Repo) -> Finding | None:
    try:
        require_recent_git()
    except GitHubError as error:
        return Finding("git", f"{error}.", "Install a newer git on the server.")
    return None
