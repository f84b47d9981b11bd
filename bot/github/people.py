"""What a login may do in a repository."""

from msgspec import Struct

from bot.github.errors import NotFound
from bot.github.remote import Remote
from bot.people import Role

_ROLES = {"admin": Role.ADMIN, "write": Role.WRITE, "triage": Role.TRIAGE}


class _Permission(Struct):
    permission: str  # Maintain and custom roles read as their base here, but triage reads as read.
    role_name: str


async def read_role(remote: Remote, login: str) -> Role:
    try:
        found = await remote.get("/collaborators/{login}/permission", _Permission, login=login)
    except NotFound:
        return Role.READ
    return _ROLES.get(found.permission) or _ROLES.get(found.role_name, Role.READ)
