"""Repositories, their forks and their collaborators."""

from typing import Annotated, Literal

from aiohttp import web
from msgspec import Meta

from bot.sandbox import access, lifecycle
from bot.sandbox.errors import ApiError, found, invalid
from bot.sandbox.git import HEADS
from bot.sandbox.identities import Account
from bot.sandbox.model import Json, Repository
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import accounts

routes = Routes()
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,100}$")]
_ROLES = {
    "pull": "read",
    "triage": "triage",
    "push": "write",
    "maintain": "maintain",
    "admin": "admin",
}


def permissions(repo: Repository, account: Account) -> dict[str, bool]:
    rank = access.ROLES.index(access.role(repo, account))
    return {name: rank >= access.ROLES.index(role) for name, role in _ROLES.items()}


def _full(ask: Ask, repo: Repository) -> Json:
    shape = {**accounts.repository(repo), "network_count": 0, "subscribers_count": 0}
    if repo.parent:
        shape["parent"] = accounts.repository(repo.parent)
    if ask.credential and ask.credential.installation:
        shape["permissions"] = dict.fromkeys(_ROLES, False)
    elif ask.credential:
        shape["permissions"] = permissions(repo, ask.actor)
    return shape


def _collaborator(repo: Repository, account: Account) -> Json:
    standing = {"role_name": access.role(repo, account), "permissions": permissions(repo, account)}
    return {**accounts.user(account), **standing}


@routes("GET", "metadata:read")
def get_repository(ask: Ask) -> Json:
    return _full(ask, ask.repo)


@routes("PATCH", "administration:write", "admin")
def edit_repository(
    ask: Ask,
    name: Name | None = None,
    private: bool | None = None,
    archived: bool | None = None,
    description: str | None = None,
    default_branch: str | None = None,
    allow_merge_commit: bool | None = None,
    allow_squash_merge: bool | None = None,
    allow_rebase_merge: bool | None = None,
    delete_branch_on_merge: bool | None = None,
) -> Json:
    hub, repo = ask.hub, ask.repo
    if repo.archived and archived is not False:
        raise ApiError(403, "Repository was archived so is read-only.")
    methods = {
        "allow_merge_commit": allow_merge_commit,
        "allow_squash_merge": allow_squash_merge,
        "allow_rebase_merge": allow_rebase_merge,
    }
    if not any(getattr(repo, key) if on is None else on for key, on in methods.items()):
        raise invalid("Repository", message="Sorry, you need to allow at least one merge strategy.")
    if default_branch is not None and not repo.git.branch(default_branch):
        raise invalid("Repository", field="default_branch")
    lifecycle.rename(hub, repo, ask.actor, name or repo.name)
    announced = {"description": description, "default_branch": default_branch}
    settings = {**announced, **methods, "delete_branch_on_merge": delete_branch_on_merge}
    changes = {}
    for key, value in settings.items():
        if value not in (None, getattr(repo, key)):
            if key in announced:
                changes[key] = {"from": getattr(repo, key)}
            setattr(repo, key, value)
    repo.git.set_default_branch(repo.default_branch)
    if changes:
        hub.emit("repository", repo, ask.actor, action="edited", changes=changes)
    if private is not None:
        lifecycle.set_private(hub, repo, ask.actor, private)
    if archived is not None:
        lifecycle.set_archived(hub, repo, ask.actor, archived)
    return _full(ask, repo)


@routes("DELETE", "administration:write", "admin")
def delete_repository(ask: Ask) -> None:
    lifecycle.delete(ask.hub, ask.repo, ask.actor)


@routes("POST /transfer", "administration:write", "admin", status=202)
def transfer_repository(ask: Ask, new_owner: str, new_name: Name | None = None) -> Json:
    if not (owner := ask.hub.account(new_owner)):
        raise invalid("Repository", field="new_owner")
    lifecycle.transfer(ask.hub, ask.repo, ask.actor, owner, new_name or ask.repo.name)
    return accounts.minimal_repository(ask.repo)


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
