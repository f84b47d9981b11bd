"""Moving gates when their conditions change, and telling the tasks behind them."""

from collections import defaultdict
from collections.abc import Iterable

from bot import tasks
from bot.change import Change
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
    threads = await show_blocked(change, {task for gate in gates for task in gate.blocks})
    for gate in gates:
        change.log(f"gate.{reading.state}", gate=gate.id, blocks=gate.blocks, detail=reading.detail)
        if reading.state != "pending":
            for thread in {thread for task in gate.blocks for thread in threads[task]}:
                change.say(thread, wording.moved(gate, reading))


async def show_blocked(change: Change, blocked: Iterable[str]) -> dict[str, list[int]]:
    """Refresh all that these tasks' gates bear on.

    Returns where to tell each task's news: on its open pull requests, or else on its own thread.
    """
    own = {task: tasks.number(task) for task in blocked}
    pulls = defaultdict(list)
    for pull in await thread_store.open_pulls_for(change.db, change.repository, own):
        change.show([pull.number])
        for task in pull.work:
            pulls[task].append(pull.number)
    change.show(own.values())
    await hints.wake(change)
    return {task: pulls[task] or ([number] if number else []) for task, number in own.items()}
