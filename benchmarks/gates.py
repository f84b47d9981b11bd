"""From a merge's webhook to its gate being open in the store: `python -m benchmarks.gates`."""

from time import perf_counter

import uvloop

from benchmarks.rig import Rig, running, spread

MERGES = 100


async def gated_pull(rig: Rig, branch: str) -> int:
    pull = await rig.open_pull(branch)
    issue = await rig.writer.open_issue("Follow up")
    await rig.writer.comment(issue, f"/dibs gate add gh:pr {pull}")
    await rig.until("SELECT state = 'pending' FROM gates WHERE target = $1", str(pull))
    return pull


async def time_to_open(rig: Rig, pull: int) -> float:
    async with rig.intercepting() as held:
        await rig.writer.call("PUT", f"/pulls/{pull}/merge")
    start = perf_counter()
    for webhook in held:  # The push and the close, in the sandbox's order.
        await rig.deliver(webhook)
    await rig.until("SELECT state = 'open' FROM gates WHERE target = $1", str(pull))
    return perf_counter() - start


async def main() -> None:
    async with running() as rig:
        times = [
            await time_to_open(rig, await gated_pull(rig, f"topic-{number}"))
            for number in range(MERGES)
        ]
    print(f"{MERGES} merges, webhook to open gate: {spread(times)}")


if __name__ == "__main__":
    uvloop.run(main())
