"""Rulesets, and the rules that they put on a branch."""

from typing import Literal, NotRequired, TypedDict

from aiohttp import web

from bot.sandbox import rules
from bot.sandbox.errors import found
from bot.sandbox.model import Json, Ruleset
from bot.sandbox.rest.asking import Ask, given
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes.accounts import ids, stamp

routes = Routes()
Enforcement = Literal["disabled", "active", "evaluate"]


class Rule(TypedDict):
    type: str
    parameters: NotRequired[Json]


class BypassActor(TypedDict):
    actor_type: str
    actor_id: NotRequired[int | None]
    bypass_mode: NotRequired[Literal["always", "pull_request", "exempt"]]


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
