"""Who may point a gate at another repository, and whose words a thread's body is."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec import Struct

from bot.github.errors import Rejected
from bot.github.remote import ACTOR, Actor, Node, login_of
from bot.people import is_bot
from bot.repo import ROLES_KEPT_FOR, Repo

if TYPE_CHECKING:
    from bot.commands.call import Bearer


class _Visibility(Struct):
    private: bool  # Also true of an enterprise's internal repositories.


class _Permission(Struct):
    permission: str


class _Edited(Node, frozen=True):
    editor: Actor | None


async def is_public(repo: Repo) -> bool:
    """Never remembered: a repository can turn private at any time."""
    return not (await repo.github.get("", _Visibility)).private


async def may_read(repo: Repo, logins: Collection[str], bearer: "Bearer | None" = None) -> bool:
    """Whether all of the logins may, and the token too if there is one."""
    try:
        if bearer and not await bearer.may_read(repo):
            return False
        if await is_public(repo):
            return True
        # GitHub tells no app what another may read, so only a bot's own token can show it.
        return all(
            [bool(bearer) if is_bot(login) else await _is_let_in(repo, login) for login in logins]
        )
    except Rejected:
        return False


async def _is_let_in(repo: Repo, login: str) -> bool:
    async def ask() -> bool:
        path = "/collaborators/{login}/permission"
        return (await repo.github.get(path, _Permission, login=login)).permission != "none"

    return await repo.app.recall((repo.id, "reader", login), ask, ROLES_KEPT_FOR)


async def last_editor(repo: Repo, number: int) -> str | None:
    found = await repo.github.select_each(
        f"""issueOrPullRequest(number: $each) {{
            ... on Issue {{ editor {ACTOR} }} ... on PullRequest {{ editor {ACTOR} }} }}""",
        _Edited,
        ("Int!", [number]),
    )
    editor = found[number].editor if found else None
    return login_of(editor) if editor else None
