"""What a branch demands of a merge: classic protection, rulesets and repository settings as one."""

from msgspec import Struct, field

from bot.github.assembly import MergeMethod
from bot.github.errors import NotFound, Rejected
from bot.github.remote import Node, Remote


class RequiredCheck(Struct, frozen=True):
    name: str
    app: int | None = None  # Only this app's result counts.


class Rules(Struct, frozen=True):
    checks: tuple[RequiredCheck, ...]
    methods: tuple[MergeMethod, ...]  # The one that Dibs prefers first.
    strict: bool  # A pull request must hold the tip. Classic protection may not let on.
    merge_queue: bool
    guarded: bool  # It takes changes only through reviews or checks.


class _Context(Struct):
    context: str
    app_id: int | None = None
    integration_id: int | None = None


class _ClassicChecks(Struct):
    checks: list[_Context] = []
    strict: bool = False


class _Protection(Struct):
    required_status_checks: _ClassicChecks | None = None


class _Branch(Struct):
    protection: _Protection = field(default_factory=_Protection)


class _Parameters(Struct):
    required_status_checks: list[_Context] = []
    strict_required_status_checks_policy: bool = False
    allowed_merge_methods: list[str] | None = None


class _Rule(Struct):
    type: str
    parameters: _Parameters = field(default_factory=_Parameters)


class _UpdateRule(Node, frozen=True):
    requires_linear_history: bool


class _Ref(Node, frozen=True):
    ref_update_rule: _UpdateRule | None


class Settings(Node, frozen=True):
    squash_merge_allowed: bool
    merge_commit_allowed: bool
    rebase_merge_allowed: bool
    ref: _Ref | None


class Demands(Struct, frozen=True):
    """The part of the rules that conditional requests can read, and so costs no quota."""

    rulesets: list[_Rule]
    classic: _ClassicChecks

    @property
    def checks(self) -> tuple[RequiredCheck, ...]:
        ruled = (c for rule in self.rulesets for c in rule.parameters.required_status_checks)
        return tuple(dict.fromkeys(map(_required, [*self.classic.checks, *ruled])))

    @property
    def merge_queue(self) -> bool:
        return any(rule.type == "merge_queue" for rule in self.rulesets)


async def read_demands(remote: Remote, branch: str) -> Demands:
    return Demands(await _ruleset_rules(remote, branch), await _classic_checks(remote, branch))


async def read_settings(remote: Remote, branch: str) -> Settings:
    return await remote.select(
        """squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
           ref(qualifiedName: $ref) { refUpdateRule { requiresLinearHistory } }""",
        Settings,
        ref=("String!", f"refs/heads/{branch}"),
    )


def combine(demands: Demands, settings: Settings) -> Rules:
    rules, checks = demands.rulesets, demands.checks
    ruled_strict = any(rule.parameters.strict_required_status_checks_policy for rule in rules)
    return Rules(
        checks=checks,
        methods=_methods(settings, rules),
        strict=bool(checks) and (demands.classic.strict or ruled_strict),
        merge_queue=demands.merge_queue,
        guarded=bool(checks or (settings.ref and settings.ref.ref_update_rule))
        or any(rule.type == "pull_request" for rule in rules),
    )


def _required(context: _Context) -> RequiredCheck:
    app = context.app_id or context.integration_id
    return RequiredCheck(context.context, None if app == -1 else app)  # -1 stands for any app.


def _methods(settings: Settings, rules: list[_Rule]) -> tuple[MergeMethod, ...]:
    classic = settings.ref and settings.ref.ref_update_rule
    linear = any(rule.type == "required_linear_history" for rule in rules) or (
        classic and classic.requires_linear_history
    )
    enabled: dict[MergeMethod, bool] = {
        "squash": settings.squash_merge_allowed,
        "merge": settings.merge_commit_allowed and not linear,
        "rebase": settings.rebase_merge_allowed,
    }
    limits = [allowed for rule in rules if (allowed := rule.parameters.allowed_merge_methods)]
    return tuple(m for m, on in enabled.items() if on and all(m in allowed for allowed in limits))


async def _classic_checks(remote: Remote, branch: str) -> _ClassicChecks:
    # The branch's summary, since the protection itself needs the administration permission.
    try:
        found = await remote.get("/branches/{branch}", _Branch, branch=branch)
    except NotFound:
        return _ClassicChecks()
    return found.protection.required_status_checks or _ClassicChecks()


async def _ruleset_rules(remote: Remote, branch: str) -> list[_Rule]:
    try:
        return [r async for r in remote.each("/rules/branches/{branch}", _Rule, branch=branch)]
    except Rejected as refusal:
        if refusal.status not in (403, 404):  # A free plan or an older server has no rulesets.
            raise
        return []
