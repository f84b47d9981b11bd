"""Moving gates when their conditions change, and telling the tasks behind them."""

from collections.abc import Collection

from bot import tasks
from bot.change import Change
from bot.claims import store as claim_store
from bot.claims.model import Resource
from bot.gates import kinds, store, wording
from bot.gates.model import Condition, Gate, Reading
from bot.queue import hints
from bot.repo import Repo
from bot.threads import store as thread_store


async def check(repo: Repo, condition: Condition) -> None:
    """Read a condition from GitHub, if any gate is waiting for it."""
    if await store.watching(repo.db, repo.id, condition):
        kind = kinds.KINDS[condition.kind]
        reading = await kind.read(repo, condition.target)
        async with repo.change() as change:
            gone = Reading("failed", f"{kind.noun} {condition.target} no longer exists")
            await settle(change, condition, reading or gone)


async def follow_pull(change: Change, number: int, state: str) -> None:
    await settle(change, Condition(kinds.PULL, str(number)), kinds.pull_reading(number, state))


async def settle(change: Change, condition: Condition, reading: Reading) -> None:
    gates = await store.watching(change.db, change.repository, condition)
    await move(change, [gate for gate in gates if gate.state != reading.state], reading)


async def move(change: Change, gates: list[Gate], reading: Reading) -> None:
    if not gates:
        return
    await store.move(change, gates, reading)
    await show_blocked(change, {task for gate in gates for task in gate.blocks})
    for gate in gates:
        change.log(f"gate.{reading.state}", gate=gate.id, blocks=gate.blocks, detail=reading.detail)
        if reading.state != "pending":
            for thread in await _audience(change, gate):
                change.say(thread, wording.moved(gate, reading))


async def show_blocked(change: Change, blocked: Collection[str]) -> None:
    """Refresh all that these tasks' gates bear on."""
    pulls = await thread_store.open_pulls_for(change.db, change.repository, blocked)
    change.show([*map(tasks.number, blocked), *(pull.number for pull in pulls)])
    await claim_store.renew_work(change, (pull.number for pull in pulls), blocked)
    await hints.wake(change)


async def _audience(change: Change, gate: Gate) -> set[int]:
    """Each task's open pull requests, and its own thread unless one of those speaks for it."""
    db, repository = change.db, change.repository
    pulls = {pull.number for pull in await thread_store.open_pulls_for(db, repository, gate.blocks)}
    claims = await claim_store.on(db, repository, map(Resource.of_task, gate.blocks))
    spoken_for = {claim.resource.thread for claim in claims if claim.held and claim.thread in pulls}
    own = set(filter(None, map(tasks.number, gate.blocks))) - spoken_for
    known = await thread_store.many(db, repository, own)
    return pulls | own - {number for number, thread in known.items() if not thread.is_open}
