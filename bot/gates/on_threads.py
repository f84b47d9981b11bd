"""Gates that wait for a pull request or an issue, here or in another repository."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from bot.gates import access
from bot.gates.model import ISSUE, PULL, Aim, Condition, Reading
from bot.gates.references import Reference
from bot.github import people
from bot.github.errors import NotFound
from bot.refusal import Refused
from bot.repo import Repo
from bot.threads import sighting
from bot.threads.model import Thread

if TYPE_CHECKING:
    from bot.commands.call import Bearer

NOUNS = {PULL: "pull request", ISSUE: "issue", None: "issue or pull request"}
_UNNAMED = {PULL: "a pull request elsewhere", ISSUE: "an issue elsewhere"}


def condition_on(source: int, thread: Thread) -> Condition:
    return Condition(source, PULL if thread.pull else ISSUE, str(thread.number))


def aim_here(condition: Condition, state: str | None) -> Aim:
    return Aim(condition, condition.key, _reading(condition.kind, f"#{condition.key}", state))


async def aim_from_afar(source: Repo | None, condition: Condition, state: str | None) -> Aim:
    """As other repositories show it. Their readers may not be a private source's."""
    public = source and state and await people.is_public(source.github)
    target = f"{source.record.full_name}#{condition.key}" if source and public else ""
    name = target or _UNNAMED[condition.kind]
    return Aim(condition, target, _reading(condition.kind, name, state))


def _reading(kind: str, name: str, state: str | None) -> Reading:
    match state:
        case None:
            return Reading("failed", f"{name} can no longer be found")
        case "merged":
            return Reading("open", f"{name} has merged")
        case "closed" if kind == PULL:
            return Reading("failed", f"{name} was closed without merging")
        case "closed":
            return Reading("open", f"{name} is closed")
    return Reading("pending", f"{name} has to {'merge' if kind == PULL else 'be closed'}")


async def read(source: Repo | None, number: int) -> Thread | None:
    try:
        seen = await sighting.read(source, number) if source else None
    except NotFound:
        return None
    return seen.thread if seen else None


async def find(
    repo: Repo,
    reference: Reference,
    kind: str | None,
    askers: Collection[str],
    bearer: "Bearer | None" = None,
) -> Aim:
    """What the askers may not read is refused in the very words of what does not exist."""
    source = await Repo.named(repo.app, reference.repository) if reference.repository else repo
    allowed = source and (source is repo or await access.may_read(source, askers, bearer))
    thread = await read(source, reference.number) if allowed else None
    if source is None or thread is None:
        raise _missing(reference, kind)
    condition = condition_on(source.id, thread)
    if kind not in (None, condition.kind):
        raise Refused(
            f"That is no {NOUNS[kind]}.",
            f"Use `{condition.kind}` for this {NOUNS[condition.kind]}.",
        )
    if source is repo:
        return aim_here(condition, thread.state)
    return await aim_from_afar(source, condition, thread.state)


def _missing(reference: Reference, kind: str | None) -> Refused:
    if reference.repository:
        return Refused(
            f"No such {NOUNS[kind]} was found.",
            "Check the address, that Dibs is installed there, and that you may read it.",
        )
    return Refused(f"There is no {NOUNS[kind]} {reference} here.", "Check the number.")
