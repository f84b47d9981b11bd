"""What GitHub works out about a pull request. Nothing here changes anything."""

import re

from wcmatch import glob

from bot.sandbox import access, checks, rules
from bot.sandbox.git import Change, Commit
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Issue, Pull, Repository, Review

MOST_FILES, MOST_COMMITS = 3000, 250  # As many of a pull request's as either API lists.

_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)"
    r"(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|<!--.*?-->", re.DOTALL)
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")


def base_tip(pull: Pull) -> str:
    """The base's live tip while the pull request is open; afterwards, the last one it saw."""
    return (pull.state == "open" and pull.repo.git.branch(pull.base_ref)) or pull.base_sha


def commits(pull: Pull) -> list[Commit]:
    return pull.repo.git.log(pull.head_sha, base_tip(pull))


def changed_files(pull: Pull) -> list[Change]:
    git = pull.repo.git
    return git.changes(git.merge_base(base_tip(pull), pull.head_sha), pull.head_sha)


def mergeable(pull: Pull) -> bool | None:
    """Whether it merges without conflict; None once it is closed."""
    if pull.state != "open":
        return None
    return pull.repo.git.merged_tree(base_tip(pull), pull.head_sha) is not None


def _must_catch_up(pull: Pull, demands: rules.Demands) -> bool:
    """Strictness counts only where some check is required."""
    strict = demands.strict and bool(demands.checks)
    return strict and not pull.repo.git.contains(pull.head_sha, base_tip(pull))


def issues_closed_by(hub: Hub, repo: Repository, text: str) -> list[Issue]:
    """The issues that closing keywords in `text` name."""
    named = []
    for match in _CLOSING.finditer(_NOT_PROSE.sub(" ", text)):
        home = hub.repository(match["repo"] or match["linked"] or repo.full_name)
        issue = home.issues.get(int(match["number"])) if home else None
        if issue and not isinstance(issue, Pull) and issue not in named:
            named.append(issue)
    return named


def closing_issues(hub: Hub, pull: Pull) -> list[Issue]:
    if pull.base_ref != pull.repo.default_branch:
        return []
    return issues_closed_by(hub, pull.repo, pull.body or "")


def code_owners(pull: Pull) -> list[list[Account]]:
    """The owners of each changed file that has any, by the base's CODEOWNERS."""
    texts = (pull.repo.git.text(base_tip(pull), path) for path in _CODEOWNERS)
    lines = (line.partition("#")[0].split() for line in next(filter(None, texts), "").splitlines())
    last_first = [line for line in lines if line][::-1]
    writers = {
        f"@{account.login.lower()}": account
        for account in (pull.repo.owner, *pull.repo.roles)
        if access.has_role(pull.repo, account, "write")
    }
    owners = []
    for change in changed_files(pull):
        names = next((line[1:] for line in last_first if _owns(line[0], change.path)), [])
        owners.append([writers[name] for name in map(str.lower, names) if name in writers])
    return [group for group in owners if group]


def _owns(pattern: str, path: str) -> bool:
    stem = pattern.strip("/") if "/" in pattern.rstrip("/") else "**/" + pattern.rstrip("/")
    patterns = [] if pattern.endswith("/") else [stem]
    if not pattern.endswith("/*"):
        patterns.append(f"{stem}/**/*")
    return glob.globmatch(path, patterns, flags=glob.GLOBSTAR | glob.DOTGLOB)


def standing_reviews(pull: Pull, *, writers_only: bool = True) -> list[Review]:
    """Each reviewer's latest approval or request for changes, unless it was dismissed."""
    latest = {review.user: review for review in pull.reviews if review.state != "COMMENTED"}
    return [
        review
        for review in latest.values()
        if review.state != "DISMISSED"
        and (not writers_only or access.has_role(pull.repo, review.user, "write"))
    ]


def review_decision(pull: Pull, demands: rules.Demands | None = None) -> str | None:
    """APPROVED, CHANGES_REQUESTED or REVIEW_REQUIRED; None when no review is required."""
    demands = demands or rules.demands(pull.repo, pull.base_ref)
    if "pull_request" not in demands.types:
        return None
    reviews = standing_reviews(pull)
    if any(review.state == "CHANGES_REQUESTED" for review in reviews):
        return "CHANGES_REQUESTED"
    approvers = {review.user for review in reviews}
    owners = code_owners(pull) if demands.code_owner_review else []
    if len(approvers) < demands.approvals or any(
        group != [pull.user] and approvers.isdisjoint(group) for group in owners
    ):
        return "REVIEW_REQUIRED"
    return "APPROVED" if demands.approvals or owners else None


def unmet_checks(repo: Repository, sha: str, demands: rules.Demands) -> list[str]:
    words = {"expected": "expected", "pending": "in progress", "failure": "failing"}
    return [
        f'Required status check "{check.context}" is {words[state]}.'
        for check in demands.checks
        if (state := checks.context_state(repo, sha, check.context, check.app_id)) != "success"
    ]


def blockers(pull: Pull, demands: rules.Demands) -> list[str]:
    """Why protection refuses to merge it."""
    reasons = unmet_checks(pull.repo, pull.head_sha, demands)
    if _must_catch_up(pull, demands):
        reasons.append("The head branch is not up to date with the base branch.")
    decision = review_decision(pull, demands)
    if decision == "CHANGES_REQUESTED":
        reasons.append("1 review requesting changes by reviewers with write access.")
    elif decision == "REVIEW_REQUIRED":
        reasons.append(
            f"At least {demands.approvals or 1} approving review is required by reviewers with "
            "write access."
        )
    if "update" in demands.types:
        reasons.append("Cannot update this protected ref.")
    return reasons


def merge_state(pull: Pull) -> str:
    """REST's `mergeable_state`. GraphQL's `mergeStateStatus` is the same word in capitals."""
    if not mergeable(pull):
        return "dirty" if pull.state == "open" else "unknown"
    if pull.draft:
        return "draft"
    demands = rules.demands(pull.repo, pull.base_ref)
    if _must_catch_up(pull, demands):
        return "behind"
    if blockers(pull, demands):
        return "blocked"
    states = {checks.check_state(c) for c in checks.counted_check_runs(pull.repo, pull.head_sha)}
    states |= {status.state for status in checks.statuses_on(pull.repo, pull.head_sha)}
    return "clean" if states <= {"success"} else "unstable"
