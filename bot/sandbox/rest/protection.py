"""Branches, and their classic protection."""

from typing import NotRequired, TypedDict

from aiohttp import web

from bot.sandbox import rules
from bot.sandbox.errors import found
from bot.sandbox.git import HEADS
from bot.sandbox.model import Json, Repository
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import commits

routes = Routes()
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
    stored = found(repo.protections.get(branch), "Branch not protected")
    url, demands = _protection_url(repo, branch), rules.classic_demands(repo, branch)
    shape: Json = {"url": url, **{name: {"enabled": bool(stored[name])} for name in _SWITCHES}}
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
