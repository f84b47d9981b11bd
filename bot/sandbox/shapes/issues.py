"""Issues, with their labels, comments and events."""

from urllib.parse import quote

from bot.sandbox import access
from bot.sandbox.model import Comment, Event, Issue, Json, Label, Pull, Reaction, Repository
from bot.sandbox.shapes.accounts import ids, stamp, user

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket")


def api_url(subject: Issue) -> str:
    return f"{subject.repo.url}/issues/{subject.number}"


def html_url(subject: Issue) -> str:
    kind = "pull" if isinstance(subject, Pull) else "issues"
    return f"{subject.repo.html_url}/{kind}/{subject.number}"


def label(repo: Repository, subject: Label) -> Json:
    return {
        **ids("LA", subject.id),
        "url": f"{repo.url}/labels/{quote(subject.name, safe=':')}",
        "name": subject.name,
        "color": subject.color,
        "description": subject.description,
        "default": False,
    }


def full_label(repo: Repository, subject: Label) -> Json:
    return {**label(repo, subject), "archived_at": None, "archived_by": None}


def conversation(subject: Issue) -> Json:
    """The fields that an issue and a pull request have in common."""
    assignees = [user(account) for account in subject.assignees]
    return {
        "number": subject.number,
        "title": subject.title,
        "body": subject.body,
        "state": subject.state,
        "user": user(subject.user),
        "author_association": access.association(subject.repo, subject.user),
        "labels": [label(subject.repo, each) for each in subject.labels],
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees,
        "milestone": None,
        "locked": False,
        "active_lock_reason": None,
        "html_url": html_url(subject),
        "comments_url": f"{api_url(subject)}/comments",
        "created_at": stamp(subject.created_at),
        "updated_at": stamp(subject.updated_at),
        "closed_at": stamp(subject.closed_at),
    }


def pull_links(subject: Pull) -> Json:
    return {
        "url": f"{subject.repo.url}/pulls/{subject.number}",
        "html_url": html_url(subject),
        "diff_url": f"{html_url(subject)}.diff",
        "patch_url": f"{html_url(subject)}.patch",
        "merged_at": stamp(subject.merged_at),
    }


def issue(subject: Issue) -> Json:
    url = api_url(subject)
    shape = {
        **ids("I", subject.id),
        **conversation(subject),
        "url": url,
        "repository_url": subject.repo.url,
        "labels_url": f"{url}/labels{{/name}}",
        "events_url": f"{url}/events",
        "comments": len(subject.comments),
        "state_reason": subject.state_reason,
        "reactions": _rollup(url, []),
    }
    if isinstance(subject, Pull):
        shape["node_id"] = ids("PR", subject.pull_id)["node_id"]
        shape |= {"draft": subject.draft, "pull_request": pull_links(subject)}
    return shape


def comment(subject: Comment) -> Json:
    url = f"{subject.issue.repo.url}/issues/comments/{subject.id}"
    return {
        **ids("IC", subject.id),
        "url": url,
        "html_url": f"{html_url(subject.issue)}#issuecomment-{subject.id}",
        "issue_url": api_url(subject.issue),
        "user": user(subject.user),
        "author_association": access.association(subject.issue.repo, subject.user),
        "body": subject.body,
        "created_at": stamp(subject.created_at),
        "updated_at": stamp(subject.updated_at),
        "performed_via_github_app": None,
        "reactions": _rollup(url, subject.reactions),
    }


def reaction(subject: Reaction) -> Json:
    return {
        **ids("REA", subject.id),
        "user": user(subject.user),
        "content": subject.content,
        "created_at": stamp(subject.created_at),
    }


def event(subject: Event) -> Json:
    repo = subject.issue.repo
    shape = {
        **ids("E", subject.id),
        "url": f"{repo.url}/issues/events/{subject.id}",
        "event": subject.kind,
        "actor": user(subject.actor),
        "commit_id": subject.commit_id,
        "commit_url": subject.commit_id and f"{repo.url}/commits/{subject.commit_id}",
        "created_at": stamp(subject.created_at),
        "performed_via_github_app": None,
    }
    if subject.label:
        shape["label"] = {"name": subject.label.name, "color": subject.label.color}
    elif subject.subject and subject.kind.endswith("assigned"):
        shape |= {"assignee": user(subject.subject), "assigner": shape["actor"]}
    elif subject.subject:
        shape |= {"requested_reviewer": user(subject.subject), "review_requester": shape["actor"]}
    elif subject.kind == "renamed":
        shape["rename"] = {"from": subject.before, "to": subject.after}
    return shape


def timeline_entry(entry: Event | Comment) -> Json:
    if isinstance(entry, Event):
        return {name: value for name, value in event(entry).items() if name != "assigner"}
    return {**comment(entry), "event": "commented", "actor": user(entry.user)}


def _rollup(url: str, reactions: list[Reaction]) -> Json:
    given = [each.content for each in reactions]
    counts = {content: given.count(content) for content in REACTIONS}
    return {"url": f"{url}/reactions", "total_count": len(given), **counts}
