"""Merging a pull request, or one branch into another."""

from bot.sandbox import pull_facts, pushes, rules
from bot.sandbox.caller import Caller
from bot.sandbox.errors import ApiError
from bot.sandbox.git import HEADS
from bot.sandbox.hub import Hub
from bot.sandbox.model import Pull, Repository


def merge_pull(
    hub: Hub,
    pull: Pull,
    caller: Caller,
    method: str,
    *,
    sha: str | None = None,
    title: str | None = None,
    message: str | None = None,
) -> str:
    """Land it, and return the base's new tip. `sha` pins the head; nothing pins the base."""
    git, base = pull.repo.git, pull_facts.base_tip(pull)
    tree = git.merged_tree(base, pull.head_sha)
    if pull.state == "open" and sha and sha != pull.head_sha:
        raise ApiError(409, "Head branch was modified. Review and try the merge again.")
    if pull.state != "open" or not tree:
        raise ApiError(405, "Pull Request is not mergeable")
    _check_rules(pull, caller, method)

    if method == "rebase":
        tip = _rebase(hub, pull, caller, base)
    else:
        usual_title, usual_message = _usual_wording(pull, method)
        text = f"{title or usual_title}\n\n{usual_message if message is None else message}".strip()
        parents = [base] if method == "squash" else [base, pull.head_sha]
        author = pull.user if method == "squash" else caller.account
        tip = git.write_commit(tree, parents, text, hub.person(author), hub.person())
    pushes.check_workflows(pull.repo, caller, tip)
    pushes.move_ref(hub, pull.repo, caller.account, HEADS + pull.base_ref, tip, merging=pull)
    if hub.faults.merge_leaves_pull_open:
        hub.faults.merge_leaves_pull_open = False
        raise ApiError(500, "Server Error")
    pushes.finish_merge(hub, pull, caller.account, tip, base)
    return tip


def merge_into_branch(
    hub: Hub, repo: Repository, caller: Caller, branch: str, head: str, message: str
) -> str | None:
    """Return the merge commit, or None when the branch already has `head`."""
    base = repo.git.branch(branch)
    if base is None:
        raise ApiError(404, "Base does not exist")
    if repo.git.contains(base, head):
        return None
    if not (tree := repo.git.merged_tree(base, head)):
        raise ApiError(409, "Merge conflict")
    author = hub.person(caller.account)
    tip = repo.git.write_commit(tree, [base, head], message, author, hub.person())
    pushes.push(hub, repo, caller, HEADS + branch, tip, refusal=409)
    return tip


def _check_rules(pull: Pull, caller: Caller, method: str) -> None:
    if pull.draft:
        raise ApiError(405, "Pull Request is still a draft")
    demands = rules.demands(pull.repo, pull.base_ref, caller, by_pull=True)
    if "required_linear_history" in demands.types:
        demands.merge_methods.discard("merge")
    if method not in demands.merge_methods & rules.merge_methods(pull.repo):
        kind = "Merge commits" if method == "merge" else f"{method.capitalize()} merges"
        raise ApiError(405, f"{kind} are not allowed on this repository.")
    if "merge_queue" in demands.types:
        raise ApiError(405, "Changes must be made through the merge queue")
    if reasons := pull_facts.blockers(pull, demands):
        raise ApiError(405, " ".join(reasons))


def _usual_wording(pull: Pull, method: str) -> tuple[str, str]:
    if method == "merge":
        source = f"{pull.head_repo.owner.login}/{pull.head_ref}"
        return f"Merge pull request #{pull.number} from {source}", pull.title
    commits = pull_facts.commits(pull)
    if len(commits) == 1:
        subject, _, rest = commits[0].message.partition("\n")
        return f"{subject} (#{pull.number})", rest.strip()
    return f"{pull.title} (#{pull.number})", "\n\n".join(f"* {each.message}" for each in commits)


def _rebase(hub: Hub, pull: Pull, caller: Caller, tip: str) -> str:
    git = pull.repo.git
    for commit in pull_facts.commits(pull):
        if len(commit.parents) != 1:
            continue
        if not (tree := git.picked_tree(tip, commit)):
            raise ApiError(405, "This branch can't be rebased")
        if tree != git.commit(tip).tree:
            committer = hub.person(caller.account)
            tip = git.write_commit(tree, [tip], commit.message, commit.author, committer)
    return tip
