"""Repositories, their forks and their collaborators."""

from typing import Literal

from aiohttp import web

from bot.sandbox import access
from bot.sandbox.errors import ApiError, found, invalid
from bot.sandbox.git import HEADS
from bot.sandbox.model import Account, Json, Repository
from bot.sandbox.rest.routing import Ask, Routes
from bot.sandbox.shapes import accounts

routes = Routes()
_ROLES = {
    "pull": "read",
    "triage": "triage",
    "push": "write",
    "maintain": "maintain",
    "admin": "admin",
}


def _permissions(repo: Repository, account: Account) -> dict[str, bool]:
    rank = access.ROLES.index(access.role(repo, account))
    return {name: rank >= access.ROLES.index(role) for name, role in _ROLES.items()}


def _full(ask: Ask, repo: Repository) -> Json:
    shape = {**accounts.repository(repo), "network_count": 0, "subscribers_count": 0}
    if repo.parent:
        shape["parent"] = accounts.repository(repo.parent)
    if ask.credential and ask.credential.installation:
        shape["permissions"] = dict.fromkeys(_ROLES, False)
    elif ask.credential:
        shape["permissions"] = _permissions(repo, ask.actor)
    return shape


def _collaborator(repo: Repository, account: Account) -> Json:
    standing = {"role_name": access.role(repo, account), "permissions": _permissions(repo, account)}
    return {**accounts.user(account), **standing}


@routes("GET", "metadata:read")
def get_repository(ask: Ask) -> Json:
    return _full(ask, ask.repo)


@routes("PATCH", "administration:write", "admin")
def edit_repository(
    ask: Ask,
    description: str | None = None,
    default_branch: str | None = None,
    allow_merge_commit: bool | None = None,
    allow_squash_merge: bool | None = None,
    allow_rebase_merge: bool | None = None,
    delete_branch_on_merge: bool | None = None,
) -> Json:
    repo = ask.repo
    methods = {
        "allow_merge_commit": allow_merge_commit,
        "allow_squash_merge": allow_squash_merge,
        "allow_rebase_merge": allow_rebase_merge,
    }
    if not any(getattr(repo, name) if on is None else on for name, on in methods.items()):
        raise invalid("Repository", message="Sorry, you need to allow at least one merge strategy.")
    if default_branch is not None and not repo.git.branch(default_branch):
        raise invalid("Repository", field="default_branch")
    announced = {"description": description, "default_branch": default_branch}
    settings = {**announced, **methods, "delete_branch_on_merge": delete_branch_on_merge}
    changes = {}
    for name, value in settings.items():
        if value not in (None, getattr(repo, name)):
            if name in announced:
                changes[name] = {"from": getattr(repo, name)}
            setattr(repo, name, value)
    repo.git.set_default_branch(repo.default_branch)
    if changes:
        ask.hub.emit("repository", repo, ask.actor, action="edited", changes=changes)
    return _full(ask, repo)


@routes("POST /forks", "administration:write", "read", status=202)
def create_fork(ask: Ask) -> Json:
    hub, parent = ask.hub, ask.repo
    fork = hub.repository(f"{ask.actor.login}/{parent.name}")
    if fork is None:
        fork = hub.create_repository(ask.actor, parent.name, private=parent.private, parent=parent)
        fork.default_branch = parent.default_branch
        fork.git.set_default_branch(parent.default_branch)
        for ref, sha in parent.git.refs(HEADS).items():
            fork.git.set_ref(ref, sha)
    elif fork.parent is not parent:
        raise ApiError(403, "Name already exists on this account")
    return _full(ask, fork)


@routes("GET /forks", "metadata:read")
def list_forks(ask: Ask) -> web.Response:
    forks = (repo for repo in ask.hub.repositories.values() if repo.parent is ask.repo)
    return ask.page(forks, accounts.minimal_repository)


@routes("GET /collaborators", "metadata:read", "write")
def list_collaborators(ask: Ask) -> web.Response:
    return ask.page(ask.repo.roles, lambda account: _collaborator(ask.repo, account))


@routes("GET /collaborators/{login}", "metadata:read", "write")
def check_collaborator(ask: Ask, login: str) -> None:
    if access.association(ask.repo, found(ask.hub.account(login))) == "NONE":
        raise ApiError(404, "Not Found")


@routes("PUT /collaborators/{login}", "administration:write", "admin")
def add_collaborator(
    ask: Ask,
    login: str,
    permission: Literal["pull", "triage", "push", "maintain", "admin"] = "push",
) -> None:
    ask.repo.roles[found(ask.hub.account(login))] = _ROLES[permission]


@routes("DELETE /collaborators/{login}", "administration:write", "admin")
def remove_collaborator(ask: Ask, login: str) -> None:
    ask.repo.roles.pop(found(ask.hub.account(login)), None)


@routes("GET /collaborators/{login}/permission", "metadata:read")
def get_permission(ask: Ask, login: str) -> Json:
    account = found(ask.hub.account(login), f"{login} is not a user")
    role = access.role(ask.repo, account)
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": role,
        "user": _collaborator(ask.repo, account),
    }
