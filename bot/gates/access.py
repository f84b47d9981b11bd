"""Who may point a gate at another repository."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from bot.github import people
from bot.github.errors import Rejected
from bot.people import is_bot
from bot.repo import ROLES_KEPT_FOR, Repo

if TYPE_CHECKING:
    from bot.commands.call import Bearer


async def may_read(repo: Repo, logins: Collection[str], bearer: "Bearer | None" = None) -> bool:
    """Whether all of the logins may, and the token too if there is one."""
    try:
        if bearer and not await bearer.may_read(repo):
            return False
        if await people.is_public(repo.github):  # Never remembered: it can turn private at once.
            return True
        # GitHub tells no app what another may read, so only a bot's own token can show it.
        return all(
            [bool(bearer) if is_bot(login) else await _is_let_in(repo, login) for login in logins]
        )
    except Rejected:
        return False


async def _is_let_in(repo: Repo, login: str) -> bool:
    ask = partial(people.is_let_in, repo.github, login)
    return await repo.app.recall((repo.id, "reader", login), ask, ROLES_KEPT_FOR)
