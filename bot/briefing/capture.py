"""Taking decisions from comments, reviews and merged pull requests, and taking them back."""

from datetime import datetime, timedelta

from bot.briefing import decisions, directives, remarks
from bot.change import Change
from bot.commands.results import Decision, DecisionState
from bot.github import comments
from bot.people import Agent
from bot.refusal import Refused
from bot.repo import Repo
from bot.store.database import Queries
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Act, Sighting, Thread

RECHECKED_AT_ONCE = 5
RETRACTIONS_KEPT_FOR = timedelta(days=7)  # Longer than GitHub will redeliver.

_ANCHORS = {"comment": "#issuecomment-", "review": "#pullrequestreview-"}


def acts(thread: int, source: str, login: str, body: str, at: datetime) -> list[Act]:
    """As acts, they are counted once and wait for their author's role to be read."""
    return [
        Act(
            f"{source}.r{n}",
            thread,
            "decided" if found.explicit else "remarked",
            login,
            found.text,
            at,
        )
        for n, found in enumerate(remarks.find(body))
    ]


async def overhear(change: Change, thread: int, source: str, login: str, body: str) -> None:
    heard = acts(thread, source, login, body, change.now)
    known = await thread_store.known_acts(change.db, change.repository, heard) if heard else ()
    if len(known) < len(heard):
        await thread_store.record_acts(change.db, change.repository, heard)
        change.request(Kind.THREAD, thread)


async def keep(repo: Repo, change: Change, seen: Sighting, act: Act, author: Agent) -> None:
    """For an act by someone with the write role."""
    if not await _is_retracted(change, act.source):
        state: DecisionState = "kept" if act.kind == "decided" else "candidate"
        paths = () if _is_outside(seen.thread) else seen.files[: decisions.MAX_PATHS]
        where = link(repo, seen.thread, act.source)
        await decisions.add(
            change, Decision(0, state, act.text, author, act.at, where, paths), act.source
        )


def _is_outside(thread: Thread) -> bool:
    """Whether its files' names may be a stranger's words, which no brief may hold."""
    return bool(thread.pull and thread.pull.fork and thread.state != "merged")


def link(repo: Repo, thread: Thread, source: str | None) -> str:
    kind, _, id = (source or "").partition(" ")
    page = f"{'pull' if thread.pull else 'issues'}/{thread.number}"
    anchor = _ANCHORS[kind] + id if kind in _ANCHORS else ""
    return f"{repo.record.clone_url.removesuffix('.git')}/{page}{anchor}"


async def require_standing(change: Change, source: str | None) -> None:
    if await _is_retracted(change, source):
        raise Refused("That comment has been edited or deleted since.", "Post a new one.")


async def _is_retracted(change: Change, source: str | None) -> bool:
    sql = "SELECT true FROM retractions WHERE repository = $1 AND source = $2"
    return bool(source and await change.db.value(sql, change.repository, source))


async def retract(change: Change, source: str) -> None:
    """It was edited or deleted, so its words are no longer sure to be its author's."""
    await change.db.run(
        "INSERT INTO retractions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        *(change.repository, source, change.now),
    )
    for decision in await decisions.standing_from(change.db, change.repository, source):
        await decisions.move(change, decision, "withdrawn", by=None)
    await directives.withdraw_from(change, source)


async def recheck(repo: Repo) -> None:
    """No listing shows a deletion whose webhook was lost, so the sources are read in turn."""
    for source in await decisions.to_recheck(repo.db, repo.id, repo.now, RECHECKED_AT_ONCE):
        comment = await comments.read(repo.github, int(source.removeprefix("comment ")))
        if comment is None or comment.updated_at != comment.created_at:
            async with repo.change() as change:
                await retract(change, source)


async def prune(db: Queries, now: datetime) -> None:
    await db.run("DELETE FROM retractions WHERE at < $1", now - RETRACTIONS_KEPT_FOR)
