"""Changing issues, and the side of a pull request that is an issue."""

from typing import Any

from bot.sandbox.errors import invalid
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Comment, Event, Issue, Json, Label, Pull, Repository
from bot.sandbox.shapes import issues as shapes
from bot.sandbox.shapes import pulls as pull_shapes
from bot.sandbox.shapes.accounts import user

LONGEST_BODY = 65_536
LONGEST_LABEL = 50


def announce(hub: Hub, issue: Issue, action: str, actor: Account, **extra: Any) -> None:
    issue.updated_at = hub.now()
    if isinstance(issue, Pull):
        shape = pull_shapes.in_webhook(issue, pull_shapes.pull(issue, computed=False))
        extra |= {"number": issue.number, "pull_request": shape}
        hub.emit("pull_request", issue.repo, actor, action=action, **extra)
    else:
        hub.emit("issues", issue.repo, actor, action=action, issue=shapes.issue(issue), **extra)


def record(hub: Hub, issue: Issue, kind: str, actor: Account, **details: Any) -> None:
    issue.updated_at = hub.now()
    issue.timeline.append(Event(hub.next_id(), issue, kind, actor, hub.now(), **details))


def check_body(resource: str, body: str | None) -> None:
    if body and len(body) > LONGEST_BODY:
        message = f"body is too long (maximum is {LONGEST_BODY} characters)"
        raise invalid(resource, "custom", field="body", message=message)


def new_fields(hub: Hub, repo: Repository, author: Account, title: str, body: str | None) -> Json:
    """What a new issue and a new pull request both start with."""
    if not title.strip():
        raise invalid("Issue", "missing_field", field="title")
    check_body("Issue", body)
    return {
        "id": hub.next_id(),
        "repo": repo,
        "number": len(repo.issues) + 1,
        "user": author,
        "title": title,
        "body": body or None,
        "created_at": hub.now(),
        "updated_at": hub.now(),
    }


def open_issue(hub: Hub, repo: Repository, author: Account, title: str, body: str | None) -> Issue:
    issue = Issue(**new_fields(hub, repo, author, title, body))
    repo.issues[issue.number] = issue
    announce(hub, issue, "opened", author)
    return issue


def edit(hub: Hub, issue: Issue, actor: Account, title: str, body: str | None) -> None:
    check_body("Issue", body)
    changes = {}
    if title != issue.title:
        record(hub, issue, "renamed", actor, before=issue.title, after=title)
        changes["title"] = {"from": issue.title}
    if (body or None) != issue.body:
        changes["body"] = {"from": issue.body or ""}
    issue.title, issue.body = title, body or None
    if changes:
        announce(hub, issue, "edited", actor, changes=changes)


def close(
    hub: Hub, issue: Issue, actor: Account, reason: str = "completed", commit_id: str | None = None
) -> None:
    if issue.state == "open":
        issue.state, issue.closed_at, issue.closed_by = "closed", hub.now(), actor
        issue.state_reason = None if isinstance(issue, Pull) else reason
        record(hub, issue, "closed", actor, commit_id=commit_id)
        announce(hub, issue, "closed", actor)


def reopen(hub: Hub, issue: Issue, actor: Account) -> None:
    issue.state, issue.closed_at, issue.closed_by = "open", None, None
    issue.state_reason = None if isinstance(issue, Pull) else "reopened"
    record(hub, issue, "reopened", actor)
    announce(hub, issue, "reopened", actor)


def find_label(repo: Repository, name: str) -> Label | None:
    return next((label for label in repo.labels if label.name.lower() == name.lower()), None)


def check_label_name(repo: Repository, name: str, renaming: Label | None = None) -> None:
    if not name.strip() or len(name) > LONGEST_LABEL:
        raise invalid("Label", field="name")
    if find_label(repo, name) not in (None, renaming):
        raise invalid("Label", "already_exists", field="name")


def ensure_label(hub: Hub, repo: Repository, name: str) -> Label:
    if not (label := find_label(repo, name)):
        check_label_name(repo, name)
        label = Label(hub.next_id(), name)
        repo.labels.append(label)
    return label


def set_labels(hub: Hub, issue: Issue, actor: Account, wanted: list[Label]) -> None:
    for label in dict.fromkeys([*issue.labels, *wanted]):
        if action := _toggle(issue.labels, label, label in wanted, "labeled"):
            record(hub, issue, action, actor, label=label)
            announce(hub, issue, action, actor, label=shapes.label(issue.repo, label))


def set_assignees(hub: Hub, issue: Issue, actor: Account, wanted: list[Account]) -> None:
    for account in dict.fromkeys([*issue.assignees, *wanted]):
        if action := _toggle(issue.assignees, account, account in wanted, "assigned"):
            record(hub, issue, action, actor, subject=account)
            announce(hub, issue, action, actor, assignee=user(account))


def _toggle(present: list[Any], item: object, wanted: bool, action: str) -> str | None:
    if wanted == (item in present):
        return None
    if wanted:
        present.append(item)
        return action
    present.remove(item)
    return f"un{action}"


def add_comment(hub: Hub, issue: Issue, author: Account, body: str) -> Comment:
    _check_comment(body)
    comment = Comment(hub.next_id(), issue, author, body, hub.now())
    issue.timeline.append(comment)
    _announce_comment(hub, comment, "created", author)
    return comment


def edit_comment(hub: Hub, comment: Comment, editor: Account, body: str) -> None:
    _check_comment(body)
    if body != comment.body:
        changes = {"body": {"from": comment.body}}
        comment.body, comment.edited_at, comment.editor = body, hub.now(), editor
        _announce_comment(hub, comment, "edited", editor, changes=changes)


def delete_comment(hub: Hub, comment: Comment, actor: Account) -> None:
    comment.issue.timeline.remove(comment)
    _announce_comment(hub, comment, "deleted", actor)


def _check_comment(body: str) -> None:
    if not body.strip():
        raise invalid("IssueComment", "unprocessable", field="data", message="Body cannot be blank")
    check_body("IssueComment", body)


def _announce_comment(hub: Hub, comment: Comment, action: str, by: Account, **extra: Any) -> None:
    comment.issue.updated_at = hub.now()
    extra |= {"issue": shapes.issue(comment.issue), "comment": shapes.comment(comment)}
    hub.emit("issue_comment", comment.issue.repo, by, action=action, **extra)
