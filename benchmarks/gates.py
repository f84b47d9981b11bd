"""From a merge's webhook to its gates being open in the store: `python -m benchmarks.gates`."""

from time import perf_counter

import uvloop

from benchmarks.rig import Rig, running, spread

MERGES = 100
CROWD, CROWDED_MERGES = 1000, 3


async def gated_pull(rig: Rig, branch: str) -> int:
    pull = await rig.open_pull(branch)
    issue = await rig.writer.open_issue("Follow up")
    await rig.writer.comment(issue, f"/dibs gate add gh:pr {pull}")
    await rig.until("SELECT state = 'pending' FROM gates WHERE target = $1", str(pull))
    return pull


async def crowded_pull(rig: Rig, branch: str, issues: list[int]) -> int:
    """One that has a gate of its own for each issue."""
    pull = await rig.open_pull(branch)
    for issue in issues:
        await rig.command("gate add", kind="gh:pr", target=str(pull), blocks=[str(issue)])
    assert await rig.db.value("SELECT count(*) FROM gates WHERE state = 'pending'") == len(issues)
    return pull


async def time_to_open(rig: Rig, pull: int) -> float:
    async with rig.intercepting() as held:
        await rig.writer.call("PUT", f"/pulls/{pull}/merge")
    start = perf_counter()
    for webhook in held:  # The push and the close, in the sandbox's order.
        await rig.deliver(webhook)
    await rig.until("SELECT NOT EXISTS (SELECT FROM gates WHERE state <> 'open')")
    return perf_counter() - start


async def one_gate() -> list[float]:
    async with running() as rig:
        return [
            await time_to_open(rig, await gated_pull(rig, f"topic-{number}"))
            for number in range(MERGES)
        ]


async def many_gates() -> float:
    async with running() as rig:
        issues = [await rig.writer.open_issue("Follow up") for _ in range(CROWD)]
        await rig.until("SELECT count(*) = $1 FROM threads", CROWD)
        return await time_to_open(rig, await crowded_pull(rig, "topic", issues))


async def main() -> None:
    print(f"{MERGES} merges, webhook to open gate: {spread(await one_gate())}")
    times = [await many_gates() for _ in range(CROWDED_MERGES)]
    print(f"{CROWDED_MERGES} merges, webhook to {CROWD} open gates: {spread(times)}")


if __name__ == "__main__":
    uvloop.run(main())
