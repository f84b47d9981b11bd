"""Moving a ref, by git or by the API: what may refuse it, and all that follows from it."""

from bot.sandbox import issues, pull_facts, pulls, rules
from bot.sandbox.caller import Caller
from bot.sandbox.errors import ApiError
from bot.sandbox.git import HEADS, ZERO, is_ref_name
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Pull, Repository
from bot.sandbox.shapes.commits import pushed_commit

WORKFLOWS = ".github/workflows/"
_MOST_COMMITS_LISTED = 2048


def push(
    hub: Hub, repo: Repository, caller: Caller, ref: str, new: str | None, *, refusal: int = 422
) -> None:
    """Point `ref` at `new`, or delete it. A protected branch refuses with status `refusal`."""
    check_push(repo, caller, ref, new, refusal=refusal)
    move_ref(hub, repo, caller.account, ref, new)


def check_push(
    repo: Repository, caller: Caller, ref: str, new: str | None, *, refusal: int = 422
) -> None:
    if ref.startswith("refs/pull/"):
        raise ApiError(422, "deny updating a hidden ref")
    if not is_ref_name(ref) or ref.count("/") < 2:
        raise ApiError(422, f"{ref} is not a valid ref name.")
    if new is None and ref == HEADS + repo.default_branch:
        raise ApiError(422, "Cannot delete the default branch")
    if new and not repo.git.ref(ref):
        for other in repo.git.refs():
            if other.startswith(f"{ref}/") or ref.startswith(f"{other}/"):
                raise ApiError(422, f"cannot lock ref '{ref}': '{other}' exists")
    if not ref.startswith(HEADS):
        return
    if new:
        if repo.git.kind(new) != "commit":
            raise ApiError(422, "Object does not exist")
        check_workflows(repo, caller, new)
    if reasons := _violations(repo, caller, ref.removeprefix(HEADS), new):
        raise ApiError(refusal, f"Protected branch update failed for {ref}. {' '.join(reasons)}")


def check_workflows(repo: Repository, caller: Caller, new: str) -> None:
    """An app needs the `workflows` permission for a workflow that no branch has yet."""
    granted = caller.app_permissions(repo)
    if granted is None or granted.get("workflows") == "write":
        return
    git = repo.git
    tips = git.refs(HEADS).values()
    for path, entry in git.entries(new, recursive=True):
        if path.startswith(WORKFLOWS) and all(git.entry(tip, path) != entry for tip in tips):
            raise ApiError(
                403,
                f"refusing to allow a GitHub App to create or update workflow `{path}` "
                "without `workflows` permission",
            )


def _violations(repo: Repository, caller: Caller, branch: str, new: str | None) -> list[str]:
    demands = rules.demands(repo, branch, caller)
    old = repo.git.branch(branch)
    if not demands.types or old == new:
        return []
    if new is None:
        return ["Cannot delete this branch."] if "deletion" in demands.types else []
    if old is None:
        return ["Cannot create this ref."] if "creation" in demands.types else []
    broken = {
        "update": "Cannot update this protected ref.",
        "pull_request": "Changes must be made through a pull request.",
        "merge_queue": "Changes must be made through the merge queue.",
    }
    if not repo.git.contains(new, old):
        broken["non_fast_forward"] = "Cannot force-push to this branch."
    if any(len(commit.parents) > 1 for commit in repo.git.log(new, old)):
        broken["required_linear_history"] = "This branch must not contain merge commits."
    reasons = [reason for rule, reason in broken.items() if rule in demands.types]
    return reasons + pull_facts.unmet_checks(repo, new, demands)


def move_ref(
    hub: Hub,
    repo: Repository,
    actor: Account,
    ref: str,
    new: str | None,
    *,
    merging: Pull | None = None,
) -> None:
    """Move a ref unchecked. The pull request that is `merging` is left for the caller to close."""
    old = repo.git.ref(ref)
    if old == new:
        return
    repo.git.set_ref(ref, new)
    _announce(hub, repo, actor, ref, old, new)
    if not ref.startswith(HEADS):
        return
    branch = ref.removeprefix(HEADS)
    if new is None:
        _after_deletion(hub, repo, actor, branch)
    elif old:
        for pull in pulls.open_pulls_from(hub, repo, branch):
            pulls.synchronize(hub, pull, actor)
        gained = repo.git.log(new, old)
        for pull in pulls.open_pulls_into(repo, branch):
            if pull is not merging and any(commit.sha == pull.head_sha for commit in gained):
                _merge_indirectly(hub, pull, actor, old, new)
        if branch == repo.default_branch:
            for commit in gained:
                for issue in pull_facts.issues_closed_by(hub, repo, commit.message):
                    issues.close(hub, issue, actor, commit_id=commit.sha)


def finish_merge(hub: Hub, pull: Pull, actor: Account, sha: str, base_before: str) -> None:
    repo = pull.repo
    pulls.mark_merged(hub, pull, actor, sha, base_before)
    if (
        repo.delete_branch_on_merge
        and pull.head_repo is repo
        and pull.head_ref != repo.default_branch
        and "deletion" not in rules.demands(repo, pull.head_ref).types
        and not pulls.open_pulls_from(hub, repo, pull.head_ref)
    ):
        move_ref(hub, repo, actor, HEADS + pull.head_ref, None)


def _merge_indirectly(hub: Hub, pull: Pull, actor: Account, old: str, new: str) -> None:
    """Credit the first commit of the base's own line that has the head."""
    git, landed = pull.repo.git, new
    while (parents := git.commit(landed).parents) and git.contains(parents[0], pull.head_sha):
        landed = parents[0]
    finish_merge(hub, pull, actor, landed, old)


def _after_deletion(hub: Hub, repo: Repository, actor: Account, branch: str) -> None:
    for pull in pulls.open_pulls_from(hub, repo, branch):
        issues.close(hub, pull, actor)
        issues.record(hub, pull, "head_ref_deleted", actor)
    merged_into = [
        pull.base_ref
        for pull in repo.pulls
        if pull.merged_at and pull.head_repo is repo and pull.head_ref == branch
    ]
    for pull in pulls.open_pulls_into(repo, branch):
        if merged_into and repo.git.branch(merged_into[-1]):
            pulls.retarget(hub, pull, actor, merged_into[-1])
        else:
            issues.close(hub, pull, actor)


def _announce(
    hub: Hub, repo: Repository, actor: Account, ref: str, old: str | None, new: str | None
) -> None:
    git = repo.git
    tip = git.resolve(new) if new else None
    known = [old] if old else [sha for name, sha in git.refs(HEADS).items() if name != ref]
    commits = git.log(tip, *known)[-_MOST_COMMITS_LISTED:] if tip else []
    hub.emit(
        "push",
        repo,
        actor,
        ref=ref,
        before=old or ZERO,
        after=new or ZERO,
        created=old is None,
        deleted=new is None,
        forced=bool(old and tip and ref.startswith(HEADS) and not git.contains(tip, old)),
        base_ref=None,
        compare=f"{repo.html_url}/compare/{old or ZERO}...{new or ZERO}",
        commits=[pushed_commit(repo, commit) for commit in commits],
        head_commit=pushed_commit(repo, git.commit(tip)) if tip else None,
        pusher={"name": actor.login, "email": None},
    )
