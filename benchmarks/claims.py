"""Claims over HTTP, through two server processes: `python -m benchmarks.claims`."""

import asyncio
from time import perf_counter

import uvloop

from benchmarks.rig import Rig, running, spread

CLAIMANTS, ROUNDS = 64, 200
SAMPLES = 300
CROWD = 5000


async def race(rig: Rig) -> None:
    start, fair = perf_counter(), 0
    for round in range(ROUNDS):
        answers = await asyncio.gather(
            *(
                rig.command("claim", server=n % 2, task=f"race-{round}", agent=f"racer-{n}")
                for n in range(CLAIMANTS)
            )
        )
        fair += sorted(status for status, _ in answers) == [200] + [409] * (CLAIMANTS - 1)
    rate = CLAIMANTS * ROUNDS / (perf_counter() - start)
    print(f"{CLAIMANTS} claimants: one winner in {fair} of {ROUNDS} rounds, {rate:.0f} answers/s")


async def claims(rig: Rig, label: str, tasks: list[str], with_paths: bool = False) -> None:
    times = []
    for task in tasks:
        paths = [f"src/{task}/**"] if with_paths else []
        start = perf_counter()
        status, answer = await rig.command("claim", task=task, agent=f"for-{task}", path=paths)
        times.append(perf_counter() - start)
        assert status == 200, answer
    print(f"Claim, {label}: {spread(times)}")


async def wakes(rig: Rig) -> None:
    """The waiter is on the other process, and the time runs from before the release is sent."""
    times = []
    await rig.command("slot acquire", agent="0")
    for turn in range(1, SAMPLES // 3):
        waiter = asyncio.create_task(rig.command("slot acquire", 1, agent=str(turn), wait=True))
        await rig.until("SELECT true FROM claims WHERE NOT held")
        await asyncio.sleep(0.02)
        start = perf_counter()
        await rig.command("slot release", agent=str(turn - 1))
        assert (await waiter)[1]["outcome"] == "granted"
        times.append(perf_counter() - start)
    print(f"From a release to the waiter's answer: {spread(times)}")


async def main() -> None:
    async with running(processes=2, patience=900) as rig:
        issues = [str(await rig.writer.open_issue("Work")) for _ in range(SAMPLES)]
        await rig.until("SELECT count(*) = $1 FROM threads", SAMPLES)
        await claims(rig, "an outside id", [f"id-{n}" for n in range(SAMPLES)])
        await claims(rig, "with a path", [f"path-{n}" for n in range(SAMPLES)], with_paths=True)
        await wakes(rig)
        await claims(rig, "an issue", issues)
        await race(rig)
        for n in range(CROWD):
            await rig.command("claim", task=f"crowd-{n}", agent=f"crowd-{n}")
        await claims(rig, f"among {CROWD} more", [f"late-{n}" for n in range(SAMPLES)])


if __name__ == "__main__":
    uvloop.run(main())
