"""Pull requests and reviews."""

from bot.sandbox import access, pull_facts
from bot.sandbox.model import Json, Pull, Repository, Review
from bot.sandbox.shapes import issues
from bot.sandbox.shapes.accounts import ids, optional_user, repository, stamp, user


def listed_pull(subject: Pull) -> Json:
    """As lists give it: with no mergeability, no counts and no `merged`."""
    shape = {**issues.conversation(subject), **issues.pull_links(subject)}
    shape |= {
        **ids("PR", subject.pull_id),
        "draft": subject.draft,
        # Here alone, GitHub describes a label's description as never null.
        "labels": [
            {**issues.full_label(subject.repo, each), "description": each.description or ""}
            for each in subject.labels
        ],
        "head": _side(subject.head_repo, subject.head_ref, subject.head_sha),
        "base": _side(subject.repo, subject.base_ref, subject.base_sha),
        "merge_commit_sha": subject.merge_commit_sha,
        "auto_merge": None,
        "requested_reviewers": [user(account) for account in subject.requested_reviewers],
        "requested_teams": [],
        "issue_url": issues.api_url(subject),
        "commits_url": f"{shape['url']}/commits",
        "review_comments_url": f"{shape['url']}/comments",
        "review_comment_url": f"{subject.repo.url}/pulls/comments{{/number}}",
        "statuses_url": f"{subject.repo.url}/statuses/{subject.head_sha}",
    }
    names = "html", "issue", "comments", "commits", "statuses", "review_comments", "review_comment"
    links = {name: {"href": shape[f"{name}_url"]} for name in names}
    return {**shape, "_links": {"self": {"href": shape["url"]}, **links}}


def pull(subject: Pull, *, computed: bool = True) -> Json:
    """In full. Unless `computed`, mergeability is still unknown, as in most real webhooks."""
    files = pull_facts.changed_files(subject)
    return {
        **listed_pull(subject),
        "merged": subject.merged_at is not None,
        "merged_by": optional_user(subject.merged_by),
        "mergeable": pull_facts.mergeable(subject) if computed else None,
        "mergeable_state": pull_facts.merge_state(subject) if computed else "unknown",
        "maintainer_can_modify": subject.maintainer_can_modify,
        "comments": len(subject.comments),
        "review_comments": 0,
        "commits": len(pull_facts.commits(subject)),
        "additions": sum(change.additions for change in files),
        "deletions": sum(change.deletions for change in files),
        "changed_files": len(files),
    }


def in_webhook(subject: Pull, shape: Json) -> Json:
    """Webhooks say less about a label than REST does."""
    return {**shape, "labels": [issues.label(subject.repo, each) for each in subject.labels]}


def pulls_at(repo: Repository, sha: str) -> list[Json]:
    """The open pull requests that a check or run names. Those from forks are left out."""
    home = {"id": repo.id, "url": repo.url, "name": repo.name}
    return [
        {
            "id": each.pull_id,
            "number": each.number,
            "url": issues.pull_links(each)["url"],
            "head": {"ref": each.head_ref, "sha": each.head_sha, "repo": home},
            "base": {"ref": each.base_ref, "sha": each.base_sha, "repo": home},
        }
        for each in repo.pulls
        if each.head_sha == sha and each.state == "open" and each.head_repo is repo
    ]


def review(reviewed: Pull, subject: Review) -> Json:
    page = f"{issues.html_url(reviewed)}#pullrequestreview-{subject.id}"
    pull_url = issues.pull_links(reviewed)["url"]
    return {
        **ids("PRR", subject.id),
        "user": user(subject.user),
        "author_association": access.association(reviewed.repo, subject.user),
        "state": subject.state,
        "body": subject.body,
        "commit_id": subject.commit_id,
        "submitted_at": stamp(subject.submitted_at),
        "html_url": page,
        "pull_request_url": pull_url,
        "_links": {"html": {"href": page}, "pull_request": {"href": pull_url}},
    }


def _side(repo: Repository, branch: str, sha: str) -> Json:
    return {
        "label": f"{repo.owner.login}:{branch}",
        "ref": branch,
        "sha": sha,
        "user": user(repo.owner),
        "repo": repository(repo),
    }
