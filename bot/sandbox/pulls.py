"""The life of a pull request, short of reviewing and merging it."""

from bot.sandbox import issues, pull_facts, reviews, rules
from bot.sandbox.errors import ApiError, invalid
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Issue, Pull, Repository


def open_pull(hub: Hub, pull: Pull) -> None:
    _check_branches(pull, pull.base_ref)
    pull.repo.issues[pull.number] = pull
    _follow_head(hub, pull)
    issues.announce(hub, pull, "opened", pull.user)
    reviews.request_code_owners(hub, pull, pull.user)


def open_pulls_from(hub: Hub, repo: Repository, branch: str) -> list[Pull]:
    return [
        pull
        for home in hub.repositories.values()
        for pull in home.pulls
        if pull.state == "open" and pull.head_repo is repo and pull.head_ref == branch
    ]


def open_pulls_into(repo: Repository, branch: str) -> list[Pull]:
    return [pull for pull in repo.pulls if pull.state == "open" and pull.base_ref == branch]


def set_draft(hub: Hub, pull: Pull, actor: Account, draft: bool) -> None:
    if pull.draft != draft:
        pull.draft = draft
        issues.record(hub, pull, "convert_to_draft" if draft else "ready_for_review", actor)
        issues.announce(hub, pull, "converted_to_draft" if draft else "ready_for_review", actor)
        reviews.request_code_owners(hub, pull, actor)


def set_state(hub: Hub, issue: Issue, actor: Account, state: str, reason: str | None) -> None:
    """Close or reopen an issue or a pull request."""
    if state == "closed":
        issues.close(hub, issue, actor, reason or "completed")
    elif issue.state == "closed":
        if isinstance(issue, Pull):
            if issue.merged_at:
                raise _refusal("state cannot be changed. The pull request has been merged.")
            _check_branches(issue, issue.base_ref)
            _follow_head(hub, issue)
        issues.reopen(hub, issue, actor)


def change_base(hub: Hub, pull: Pull, actor: Account, base: str) -> None:
    if base != pull.base_ref:
        if pull.state != "open":
            raise _refusal("Cannot change the base branch of a closed pull request.")
        _check_branches(pull, base)
        retarget(hub, pull, actor, base)


def retarget(hub: Hub, pull: Pull, actor: Account, base: str) -> None:
    changes = {"base": {"ref": {"from": pull.base_ref}, "sha": {"from": pull.base_sha}}}
    issues.record(hub, pull, "base_ref_changed", actor, before=pull.base_ref, after=base)
    pull.base_ref = base
    _follow_head(hub, pull)
    issues.announce(hub, pull, "edited", actor, changes=changes)


def synchronize(hub: Hub, pull: Pull, actor: Account) -> None:
    """Catch up with a push to the head branch."""
    before = pull.head_sha
    _follow_head(hub, pull)
    after = pull.head_sha
    if not pull.repo.git.contains(after, before):
        kind = "head_ref_force_pushed"
        issues.record(hub, pull, kind, actor, commit_id=after, before=before, after=after)
    issues.announce(hub, pull, "synchronize", actor, before=before, after=after)
    if rules.demands(pull.repo, pull.base_ref).dismiss_stale_reviews:
        for review in pull.reviews:
            if review.state == "APPROVED":
                reviews.dismiss(hub, pull, review, actor)
    reviews.request_code_owners(hub, pull, actor)


def refresh_test_merge(hub: Hub, pull: Pull) -> None:
    """As on GitHub, a move of the base leaves it stale until it is needed."""
    git = pull.repo.git
    base = git.branch(pull.base_ref) or pull.base_sha
    if pull.merge_commit_sha and git.commit(pull.merge_commit_sha).parents == (base, pull.head_sha):
        return
    pull.merge_commit_sha = None
    if tree := git.merged_tree(base, pull.head_sha):
        message = f"Merge {pull.head_sha} into {base}"
        pull.merge_commit_sha = git.write_commit(
            tree, [base, pull.head_sha], message, hub.person(pull.user), hub.person()
        )
    git.set_ref(f"refs/pull/{pull.number}/merge", pull.merge_commit_sha)


def mark_merged(hub: Hub, pull: Pull, actor: Account, sha: str, base_before: str) -> None:
    pull.merged_at, pull.merged_by = hub.now(), actor
    pull.merge_commit_sha, pull.base_sha = sha, base_before
    pull.repo.git.set_ref(f"refs/pull/{pull.number}/merge", None)
    issues.record(hub, pull, "merged", actor, commit_id=sha)
    issues.close(hub, pull, actor)
    for issue in pull_facts.closing_issues(hub, pull):
        issues.close(hub, issue, actor)


def _follow_head(hub: Hub, pull: Pull) -> None:
    pull.head_sha = pull.head_repo.git.branch(pull.head_ref) or pull.head_sha
    pull.base_sha = pull.repo.git.branch(pull.base_ref) or pull.base_sha
    pull.repo.git.set_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
    refresh_test_merge(hub, pull)


def _check_branches(pull: Pull, base: str) -> None:
    """Refuse to open, reopen or retarget where GitHub would."""
    git = pull.repo.git
    base_sha, head_sha = git.branch(base), pull.head_repo.git.branch(pull.head_ref)
    if not base_sha or not head_sha:
        raise invalid("PullRequest", field="head" if base_sha else "base")
    if not git.merge_base(base_sha, head_sha):
        raise _refusal(f"The {pull.head_ref} branch has no history in common with {base}")
    if git.contains(base_sha, head_sha):
        raise _refusal(f"No commits between {base} and {pull.head_ref}")
    for other in open_pulls_into(pull.repo, base):
        if (other.head_repo, other.head_ref) == (pull.head_repo, pull.head_ref):
            label = f"{pull.head_repo.owner.login}:{pull.head_ref}"
            raise _refusal(f"A pull request already exists for {label}.")


def _refusal(message: str) -> ApiError:
    return invalid("PullRequest", "custom", message=message)
