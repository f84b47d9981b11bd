"""How gates follow what happens to issues and pull requests."""

from bot.change import Change
from bot.gates import settle, store
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads.model import Sighting, Thread


async def follow(repo: Repo, change: Change, before: Thread | None, seen: Sighting) -> None:
    if seen.thread.pull:
        await settle.follow_pull(change, seen.thread.number, seen.thread.state)


async def follow_merge(repo: Repo, change: Change, number: int) -> None:
    await settle.follow_pull(change, number, "merged")


async def deliveries_may_be_lost(change: Change) -> None:
    for condition in await store.unannounced(change.db, change.repository):
        change.request(Kind.GATE, condition)
