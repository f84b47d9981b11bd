"""What a login may do in a repository, and who has written a thread's body."""

from msgspec import Struct

from bot.github.errors import NotFound
from bot.github.issues import Edit
from bot.github.remote import ACTOR, Actor, Node, Page, Remote, login_of
from bot.people import Role

_ROLES = {"admin": Role.ADMIN, "write": Role.WRITE, "triage": Role.TRIAGE}
# GitHub keeps 100 edits of a body, and a revision that is deleted keeps its editor.
_EDITS = f"editor {ACTOR} userContentEdits(first: 100) {{ nodes {{ editedAt editor {ACTOR} }} }}"


class _Permission(Struct):
    permission: str  # Maintain and custom roles read as their base here, but triage reads as read.
    role_name: str


class _Visibility(Struct):
    private: bool  # Also true of an enterprise's internal repositories.


class _Edited(Node, frozen=True):
    editor: Actor | None
    user_content_edits: Page[Edit] | None


async def read_role(remote: Remote, login: str) -> Role:
    found = await _permission(remote, login)
    return _ROLES.get(found.permission) or _ROLES.get(found.role_name, Role.READ)


async def is_let_in(remote: Remote, login: str) -> bool:
    """Whether the login may read a private repository."""
    return (await _permission(remote, login)).permission != "none"


async def is_public(remote: Remote) -> bool:
    return not (await remote.get("", _Visibility)).private


async def editors(remote: Remote, number: int) -> list[str]:
    """Everyone who has edited the thread's body, beginning with the last to do so."""
    found = await remote.select_each(
        f"""issueOrPullRequest(number: $each) {{
            ... on Issue {{ {_EDITS} }} ... on PullRequest {{ {_EDITS} }} }}""",
        _Edited,
        ("Int!", [number]),
    )
    if number not in found:
        return []
    last, edits = found[number].editor, found[number].user_content_edits or Page()
    return list(dict.fromkeys(map(login_of, [last, *(edit.editor for edit in edits.items)])))


async def _permission(remote: Remote, login: str) -> _Permission:
    try:
        return await remote.get("/collaborators/{login}/permission", _Permission, login=login)
    except NotFound:
        return _Permission("none", "")
