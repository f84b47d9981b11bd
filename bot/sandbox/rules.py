"""What classic branch protection and rulesets demand of a branch. Both apply together."""

from dataclasses import dataclass, field

from wcmatch import glob

from bot.sandbox import access
from bot.sandbox.caller import Caller
from bot.sandbox.git import HEADS
from bot.sandbox.model import Json, Repository, Ruleset

MERGE_METHODS = ("merge", "squash", "rebase")
_ROLE_IDS = {2: "maintain", 4: "write", 5: "admin"}


@dataclass(frozen=True)
class RequiredCheck:
    context: str
    app_id: int | None


@dataclass
class Demands:
    """The strictest reading of some rules. `types` holds rule types, such as `pull_request`."""

    types: set[str] = field(default_factory=set)
    checks: list[RequiredCheck] = field(default_factory=list)
    strict: bool = False
    approvals: int = 0
    code_owner_review: bool = False
    dismiss_stale_reviews: bool = False
    merge_methods: set[str] = field(default_factory=lambda: set(MERGE_METHODS))

    def add(self, rule: Json) -> None:
        self.types.add(rule["type"])
        given = rule.get("parameters", {})
        for check in given.get("required_status_checks", []):
            required = RequiredCheck(check["context"], check.get("integration_id"))
            if required not in self.checks:
                self.checks.append(required)
        self.strict |= given.get("strict_required_status_checks_policy", False)
        self.approvals = max(self.approvals, given.get("required_approving_review_count", 0))
        self.code_owner_review |= given.get("require_code_owner_review", False)
        self.dismiss_stale_reviews |= given.get("dismiss_stale_reviews_on_push", False)
        self.merge_methods &= set(given.get("allowed_merge_methods", MERGE_METHODS))


def demands(
    repo: Repository, branch: str, caller: Caller | None = None, *, by_pull: bool = False
) -> Demands:
    """Everything demanded of a branch, less what `caller` may bypass."""
    result = classic_demands(repo, branch, caller)
    for ruleset in rulesets_on(repo, branch):
        mode = bypass_mode(repo, ruleset, caller)
        if mode is None or (mode == "pull_request" and not by_pull):
            for rule in ruleset.settings["rules"]:
                result.add(rule)
    return result


def classic_demands(repo: Repository, branch: str, caller: Caller | None = None) -> Demands:
    protection = repo.protections.get(branch)
    if protection is None:
        return Demands()
    switches = {
        "non_fast_forward": not protection.get("allow_force_pushes"),
        "deletion": not protection.get("allow_deletions"),
    }
    result = Demands({rule for rule, on in switches.items() if on})
    if caller and access.role(repo, caller.account) == "admin" and not protection["enforce_admins"]:
        return result
    if protection.get("required_linear_history"):
        result.types.add("required_linear_history")
    if (required := protection["required_status_checks"]) is not None:
        result.types.add("required_status_checks")
        result.strict = required.get("strict", False)
        checks = required.get("checks") or [{"context": c} for c in required.get("contexts", [])]
        result.checks = [
            RequiredCheck(
                check["context"], None if check.get("app_id") == -1 else check.get("app_id")
            )
            for check in checks
        ]
    if (reviews := protection["required_pull_request_reviews"]) is not None:
        result.types.add("pull_request")
        result.approvals = reviews.get("required_approving_review_count", 1)
        result.code_owner_review = reviews.get("require_code_owner_reviews", False)
        result.dismiss_stale_reviews = reviews.get("dismiss_stale_reviews", False)
    return result


def rulesets_on(repo: Repository, branch: str) -> list[Ruleset]:
    aliases = {"~ALL": "**", "~DEFAULT_BRANCH": glob.escape(HEADS + repo.default_branch)}

    def listed(ruleset: Ruleset, side: str) -> bool:
        names = ruleset.settings["conditions"].get("ref_name", {}).get(side, [])
        patterns = [aliases.get(name, name) for name in names]
        return glob.globmatch(HEADS + branch, patterns, flags=glob.GLOBSTAR)

    return [
        ruleset
        for ruleset in repo.rulesets.values()
        if (ruleset.settings["enforcement"], ruleset.settings["target"]) == ("active", "branch")
        and listed(ruleset, "include")
        and not listed(ruleset, "exclude")
    ]


def bypass_mode(repo: Repository, ruleset: Ruleset, caller: Caller | None) -> str | None:
    if caller is None:
        return None
    for actor in ruleset.settings["bypass_actors"]:
        kind, actor_id = actor["actor_type"], actor.get("actor_id")
        if caller.installation:
            matches = kind == "Integration" and actor_id == caller.installation.app.id
        else:
            least = _ROLE_IDS.get(actor_id) if kind == "RepositoryRole" else None
            matches = least is not None and access.has_role(repo, caller.account, least)
        if matches:
            return str(actor.get("bypass_mode", "always"))
    return None


def merge_methods(repo: Repository) -> set[str]:
    """The methods that the repository's own settings allow."""
    allowed = (repo.allow_merge_commit, repo.allow_squash_merge, repo.allow_rebase_merge)
    return {method for method, on in zip(MERGE_METHODS, allowed, strict=True) if on}
