"""Renaming, transferring, archiving, hiding and deleting a repository."""

from bot.sandbox.errors import invalid
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.installing import announcing_coverage
from bot.sandbox.model import Repository
from bot.sandbox.shapes import accounts


def rename(hub: Hub, repo: Repository, actor: Account, name: str) -> None:
    if name != repo.name:
        changes = {"repository": {"name": {"from": repo.name}}}
        _move(hub, repo, repo.owner, name)
        hub.emit("repository", repo, actor, action="renamed", changes=changes)


def transfer(hub: Hub, repo: Repository, actor: Account, owner: Account, name: str) -> None:
    """Only an installation on all of the new owner's repositories hears `transferred`."""
    if owner is repo.owner:
        raise invalid("Repository", message="Repositories cannot be transferred to their owner")
    if repo.owner.type == "Organization":
        former = {"organization": accounts.organization(repo.owner)}
    else:
        former = {"user": accounts.user(repo.owner)}
    with announcing_coverage(hub):
        _move(hub, repo, owner, name)
        _deselect(hub, repo)
    hub.emit("repository", repo, actor, action="transferred", changes={"owner": {"from": former}})


def set_archived(hub: Hub, repo: Repository, actor: Account, archived: bool) -> None:
    if archived != repo.archived:
        repo.archived = archived
        hub.emit("repository", repo, actor, action="archived" if archived else "unarchived")


def set_private(hub: Hub, repo: Repository, actor: Account, private: bool) -> None:
    if private != repo.private:
        repo.private = private
        hub.emit("repository", repo, actor, action="privatized" if private else "publicized")


def delete(hub: Hub, repo: Repository, actor: Account) -> None:
    hub.emit("repository", repo, actor, action="deleted")
    with announcing_coverage(hub):
        del hub.repositories[repo.full_name.lower()]
        hub.former_names = {name: r for name, r in hub.former_names.items() if r is not repo}
        _deselect(hub, repo)


def _move(hub: Hub, repo: Repository, owner: Account, name: str) -> None:
    old, new = repo.full_name.lower(), f"{owner.login}/{name}".lower()
    if hub.repositories.get(new, repo) is not repo:
        raise invalid("Repository", field="name", message="name already exists on this account")
    hub.former_names[old] = hub.repositories.pop(old)
    hub.repositories[new] = repo
    repo.owner, repo.name = owner, name


def _deselect(hub: Hub, repo: Repository) -> None:
    for installation in hub.installations.values():
        if installation.repositories and repo in installation.repositories:
            installation.repositories.remove(repo)
