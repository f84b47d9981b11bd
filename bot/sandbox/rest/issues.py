"""Issues, their assignees and their history."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from aiohttp import web
from msgspec import UNSET, Meta, UnsetType

from bot.sandbox import access, issues, pulls
from bot.sandbox.errors import invalid
from bot.sandbox.identities import Account
from bot.sandbox.model import Issue, Json, Label, Pull
from bot.sandbox.rest.asking import Ask, with_id
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import issues as shapes
from bot.sandbox.shapes.accounts import optional_user

routes = Routes()
READ = "issues:read|pull_requests:read"
WRITE = "issues:write|pull_requests:write"
State = Literal["open", "closed"]
States = Literal["open", "closed", "all"]
Direction = Literal["asc", "desc"]
Moment = Annotated[datetime, Meta(tz=True)]
AnyIssue = TypeVar("AnyIssue", bound=Issue)


def select(items: Iterable[AnyIssue], state: str, sort: str, direction: str) -> list[AnyIssue]:
    return sorted(
        (item for item in items if state in ("all", item.state)),
        key=lambda item: (
            len(item.comments) if sort == "comments" else 0,
            item.updated_at if sort == "updated" else item.created_at,
            item.number,
        ),
        reverse=direction == "desc",
    )


def labels_named(ask: Ask, names: Iterable[str]) -> list[Label]:
    return [issues.ensure_label(ask.hub, ask.repo, name) for name in names]


def _assignable(ask: Ask, logins: list[str]) -> list[Account]:
    accounts = filter(None, map(ask.hub.account, logins))
    return [account for account in accounts if access.association(ask.repo, account) != "NONE"]


def _triage(ask: Ask, issue: Issue, labels: list[str] | None, assignees: list[str] | None) -> None:
    """Set labels and assignees. Those of a caller who may not are dropped without a word."""
    if ask.allows(WRITE, "triage"):
        if labels is not None:
            issues.set_labels(ask.hub, issue, ask.actor, labels_named(ask, labels))
        if assignees is not None:
            issues.set_assignees(ask.hub, issue, ask.actor, _assignable(ask, assignees))


def edit_text(ask: Ask, issue: Issue, title: str | None, body: str | UnsetType | None) -> None:
    if title or body is not UNSET:
        ask.require_role("write", unless=issue.user)
        new_body = issue.body if body is UNSET else body
        issues.edit(ask.hub, issue, ask.actor, title or issue.title, new_body)


@routes("GET /issues", "issues:read")
def list_issues(
    ask: Ask,
    state: States = "open",
    labels: str = "",
    creator: str | None = None,
    since: Moment | None = None,
    sort: Literal["created", "updated", "comments"] = "created",
    direction: Direction = "desc",
) -> web.Response:
    wanted = {name.strip().lower() for name in labels.split(",") if name}
    matching = (
        issue
        for issue in ask.repo.issues.values()
        if wanted <= {label.name.lower() for label in issue.labels}
        and (since is None or issue.updated_at >= since)
        and (creator is None or issue.user is ask.hub.account(creator))
    )
    return ask.page(select(matching, state, sort, direction), shapes.issue)


@routes("POST /issues", "issues:write", "read", status=201)
def create_issue(
    ask: Ask,
    title: str,
    body: str | None = None,
    labels: list[str] | None = None,
    assignees: list[str] | None = None,
) -> Json:
    issue = issues.open_issue(ask.hub, ask.repo, ask.actor, title, body)
    _triage(ask, issue, labels, assignees)
    return shapes.issue(issue)


@routes("GET /issues/{number}", READ)
def get_issue(ask: Ask, number: int) -> Json:
    issue = ask.issue(number)
    return {**shapes.issue(issue), "closed_by": optional_user(issue.closed_by)}


@routes("PATCH /issues/{number}", WRITE, "read")
def edit_issue(
    ask: Ask,
    number: int,
    title: str | None = None,
    body: str | UnsetType | None = UNSET,
    state: State | None = None,
    state_reason: Literal["completed", "not_planned", "duplicate", "reopened"] | None = None,
    labels: list[str] | None = None,
    assignees: list[str] | None = None,
) -> Json:
    issue = ask.issue(number)
    ask.require_role("triage", unless=issue.user)
    edit_text(ask, issue, title, body)
    _triage(ask, issue, labels, assignees)
    if state:
        pulls.set_state(ask.hub, issue, ask.actor, state, state_reason)
    return shapes.issue(issue)


@routes("POST /issues/{number}/assignees", WRITE, "triage", status=201)
def assign(ask: Ask, number: int, assignees: list[str]) -> Json:
    issue = ask.issue(number)
    issues.set_assignees(ask.hub, issue, ask.actor, issue.assignees + _assignable(ask, assignees))
    return shapes.issue(issue)


@routes("DELETE /issues/{number}/assignees", WRITE, "triage")
def unassign(ask: Ask, number: int, assignees: list[str]) -> Json:
    issue = ask.issue(number)
    leaving = [ask.hub.account(login) for login in assignees]
    staying = [account for account in issue.assignees if account not in leaving]
    issues.set_assignees(ask.hub, issue, ask.actor, staying)
    return shapes.issue(issue)


@routes("POST /issues/{number}/dependencies/blocked_by", "issues:write", "triage", status=201)
def add_blocker(ask: Ask, number: int, issue_id: int) -> Json:
    return _link(ask, ask.issue(number), ask.issue(number).blocked_by, issue_id)


@routes("DELETE /issues/{number}/dependencies/blocked_by/{issue_id}", "issues:write", "triage")
def remove_blocker(ask: Ask, number: int, issue_id: int) -> Json:
    return _unlink(ask.issue(number), ask.issue(number).blocked_by, issue_id)


@routes("POST /issues/{number}/sub_issues", "issues:write", "triage", status=201)
def add_sub_issue(ask: Ask, number: int, sub_issue_id: int) -> Json:
    return _link(ask, ask.issue(number), ask.issue(number).sub_issues, sub_issue_id)


@routes("DELETE /issues/{number}/sub_issue", "issues:write", "triage")
def remove_sub_issue(ask: Ask, number: int, sub_issue_id: int) -> Json:
    return _unlink(ask.issue(number), ask.issue(number).sub_issues, sub_issue_id)


def _link(ask: Ask, issue: Issue, links: list[Issue], id: int) -> Json:
    """GitHub announces links in events of their own, which the sandbox does not send."""
    repos = (r for r in ask.hub.repositories.values() if access.allows(ask.credential, r, READ))
    other = with_id((each for repo in repos for each in repo.issues.values()), id)
    if other in (issue, *links) or Pull in (type(issue), type(other)):
        raise invalid("Issue", field="issue_id")
    links.append(other)
    return shapes.issue(issue)


def _unlink(issue: Issue, links: list[Issue], id: int) -> Json:
    links.remove(with_id(links, id))
    return shapes.issue(issue)


@routes("GET /issues/events", READ)
def list_repository_events(ask: Ask) -> web.Response:
    events = (event for issue in ask.repo.issues.values() for event in issue.events)
    return ask.page(
        sorted(events, key=lambda event: -event.id),
        lambda event: {**shapes.event(event), "issue": shapes.issue(event.issue)},
    )


@routes("GET /issues/{number}/events", READ)
def list_events(ask: Ask, number: int) -> web.Response:
    return ask.page(ask.issue(number).events, shapes.event)


@routes("GET /issues/{number}/timeline", READ)
def list_timeline(ask: Ask, number: int) -> web.Response:
    return ask.page(ask.issue(number).timeline, shapes.timeline_entry)
