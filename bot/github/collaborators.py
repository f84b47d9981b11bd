"""Everyone with a role in a repository, whether through a team, the organization or directly."""

from msgspec import Struct

from bot.github.remote import Remote


class _Permissions(Struct):
    triage: bool = False
    push: bool = False


class _Collaborator(Struct):
    login: str
    permissions: _Permissions


async def triagers(remote: Remote) -> list[str]:
    """Those who have the triage role or more."""
    listed = remote.each("/collaborators", _Collaborator)
    return [who.login async for who in listed if who.permissions.triage or who.permissions.push]
