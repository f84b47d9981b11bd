"""Branches, their classic protection, and rulesets."""

from typing import Literal, NotRequired, TypedDict

from aiohttp import web

from bot.sandbox import rules
from bot.sandbox.errors import found
from bot.sandbox.git import HEADS
from bot.sandbox.model import Json, Repository, Ruleset
from bot.sandbox.rest.routing import Ask, Routes, given
from bot.sandbox.shapes import commits
from bot.sandbox.shapes.accounts import ids, stamp

routes = Routes()
Enforcement = Literal["disabled", "active", "evaluate"]
_SWITCHES = "enforce_admins", "required_linear_history", "allow_force_pushes", "allow_deletions"


class NamedCheck(TypedDict):
    context: str
    app_id: NotRequired[int | None]


class RequiredChecks(TypedDict):
    strict: bool
    contexts: NotRequired[list[str]]
    checks: NotRequired[list[NamedCheck]]


class RequiredReviews(TypedDict, total=False):
    required_approving_review_count: int
    require_code_owner_reviews: bool
    dismiss_stale_reviews: bool


class Rule(TypedDict):
    type: str
    parameters: NotRequired[Json]


class BypassActor(TypedDict):
    actor_type: str
    actor_id: NotRequired[int | None]
    bypass_mode: NotRequired[Literal["always", "pull_request", "exempt"]]


def _protection_url(repo: Repository, branch: str) -> str:
    return f"{repo.url}/branches/{branch}/protection"


def _required_checks(demands: rules.Demands) -> Json:
    return {
        "contexts": [check.context for check in demands.checks],
        "checks": [{"context": check.context, "app_id": check.app_id} for check in demands.checks],
    }


def _branch(repo: Repository, name: str) -> Json:
    classic, level = rules.classic_demands(repo, name), "off"
    if "required_status_checks" in classic.types:
        level = "everyone" if repo.protections[name]["enforce_admins"] else "non_admins"
    return {
        "name": name,
        "commit": commits.pointer(repo, found(repo.git.branch(name), "Branch not found")),
        "protected": bool(rules.demands(repo, name).types),
        "protection": {
            "enabled": name in repo.protections,
            "required_status_checks": {"enforcement_level": level, **_required_checks(classic)},
        },
        "protection_url": _protection_url(repo, name),
    }


def _protection(repo: Repository, branch: str) -> Json:
    given = found(repo.protections.get(branch), "Branch not protected")
    url, demands = _protection_url(repo, branch), rules.classic_demands(repo, branch)
    shape: Json = {"url": url, **{name: {"enabled": bool(given[name])} for name in _SWITCHES}}
    shape["enforce_admins"]["url"] = f"{url}/enforce_admins"
    if "required_status_checks" in demands.types:
        shape["required_status_checks"] = {
            "url": f"{url}/required_status_checks",
            "contexts_url": f"{url}/required_status_checks/contexts",
            "strict": demands.strict,
            **_required_checks(demands),
        }
    if "pull_request" in demands.types:
        shape["required_pull_request_reviews"] = {
            "url": f"{url}/required_pull_request_reviews",
            "required_approving_review_count": demands.approvals,
            "require_code_owner_reviews": demands.code_owner_review,
            "dismiss_stale_reviews": demands.dismiss_stale_reviews,
        }
    return shape


@routes("GET /branches/{branch*}/protection", "administration:read", "admin")
def get_protection(ask: Ask, branch: str) -> Json:
    return _protection(ask.repo, branch)


@routes("PUT /branches/{branch*}/protection", "administration:write", "admin")
def protect(
    ask: Ask,
    branch: str,
    required_status_checks: RequiredChecks | None,
    required_pull_request_reviews: RequiredReviews | None,
    enforce_admins: bool | None,
    required_linear_history: bool = False,
    allow_force_pushes: bool | None = False,
    allow_deletions: bool = False,
) -> Json:
    found(ask.repo.git.branch(branch), "Branch not found")
    switches = enforce_admins, required_linear_history, allow_force_pushes, allow_deletions
    ask.repo.protections[branch] = {
        "required_status_checks": required_status_checks,
        "required_pull_request_reviews": required_pull_request_reviews,
        **dict(zip(_SWITCHES, switches, strict=True)),
    }
    return _protection(ask.repo, branch)


@routes("DELETE /branches/{branch*}/protection", "administration:write", "admin")
def unprotect(ask: Ask, branch: str) -> None:
    found(ask.repo.protections.pop(branch, None), "Branch not protected")


@routes("GET /branches", "contents:read")
def list_branches(ask: Ask) -> web.Response:
    names = (ref.removeprefix(HEADS) for ref in ask.repo.git.refs(HEADS))
    return ask.page(names, lambda name: _branch(ask.repo, name))


@routes("GET /branches/{branch*}", "contents:read")
def get_branch(ask: Ask, branch: str) -> Json:
    repo = ask.repo
    shape = _branch(repo, branch)
    return {
        **shape,
        "commit": commits.commit(ask.hub, repo, repo.git.commit(shape["commit"]["sha"])),
        "_links": {
            "self": f"{repo.url}/branches/{branch}",
            "html": f"{repo.html_url}/tree/{branch}",
        },
    }


def _ruleset(ask: Ask, ruleset: Ruleset, *, without: tuple[str, ...] = ()) -> Json:
    mode = rules.bypass_mode(ask.repo, ruleset, ask.credential) or "never"
    return {
        **ids("RRS", ruleset.id),
        **{name: value for name, value in ruleset.settings.items() if name not in without},
        "source_type": "Repository",
        "source": ask.repo.full_name,
        "current_user_can_bypass": "pull_requests_only" if mode == "pull_request" else mode,
        "created_at": stamp(ruleset.created_at),
    }


@routes("GET /rulesets", "metadata:read")
def list_rulesets(ask: Ask) -> web.Response:
    details = "rules", "conditions", "bypass_actors"
    return ask.page(ask.repo.rulesets.values(), lambda each: _ruleset(ask, each, without=details))


@routes("GET /rulesets/{id}", "metadata:read")
def get_ruleset(ask: Ask, id: int) -> Json:
    hidden = () if ask.allows("administration:write", "admin") else ("bypass_actors",)
    return _ruleset(ask, found(ask.repo.rulesets.get(id)), without=hidden)


@routes("POST /rulesets", "administration:write", "admin", status=201)
def create_ruleset(
    ask: Ask,
    name: str,
    enforcement: Enforcement,
    target: Literal["branch", "tag", "push"] = "branch",
    conditions: dict[str, dict[str, list[str]]] | None = None,
    rules: list[Rule] | None = None,
    bypass_actors: list[BypassActor] | None = None,
) -> Json:
    settings = {"name": name, "enforcement": enforcement, "target": target}
    details = {
        "conditions": conditions or {},
        "rules": rules or [],
        "bypass_actors": bypass_actors or [],
    }
    ruleset = Ruleset(ask.hub.next_id(), ask.hub.now(), {**settings, **details})
    ask.repo.rulesets[ruleset.id] = ruleset
    return _ruleset(ask, ruleset)


@routes("PUT /rulesets/{id}", "administration:write", "admin")
def edit_ruleset(
    ask: Ask,
    id: int,
    name: str | None = None,
    enforcement: Enforcement | None = None,
    conditions: dict[str, dict[str, list[str]]] | None = None,
    rules: list[Rule] | None = None,
    bypass_actors: list[BypassActor] | None = None,
) -> Json:
    ruleset = found(ask.repo.rulesets.get(id))
    ruleset.settings |= given(
        name=name,
        enforcement=enforcement,
        conditions=conditions,
        rules=rules,
        bypass_actors=bypass_actors,
    )
    return _ruleset(ask, ruleset)


@routes("DELETE /rulesets/{id}", "administration:write", "admin")
def delete_ruleset(ask: Ask, id: int) -> None:
    found(ask.repo.rulesets.pop(id, None))


@routes("GET /rules/branches/{branch*}", "metadata:read")
def list_branch_rules(ask: Ask, branch: str) -> web.Response:
    source = {"ruleset_source_type": "Repository", "ruleset_source": ask.repo.full_name}
    active = (
        {**rule, **source, "ruleset_id": ruleset.id}
        for ruleset in rules.rulesets_on(ask.repo, branch)
        for rule in ruleset.settings["rules"]
    )
    return ask.page(active, dict)
