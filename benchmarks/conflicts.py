"""From a push to its conflicts being in the store: `python -m benchmarks.conflicts`."""

from base64 import b64encode
from time import perf_counter

import uvloop

from benchmarks.rig import Rig, running, spread

PULLS, PUSHES = 100, 6


def text(line: int, content: str) -> str:
    return "".join(f"{content if n == line else n}\n" for n in range(4 * PULLS))


async def write(rig: Rig, branch: str, content: str) -> None:
    call = rig.writer.call
    listing = await call("GET", f"/contents/?ref={branch}")
    old = next(({"sha": file["sha"]} for file in listing if file["path"] == "hub.py"), {})
    encoded = b64encode(content.encode()).decode()
    await call("PUT", "/contents/hub.py", branch=branch, message="Edit", content=encoded, **old)


async def idle(rig: Rig) -> None:
    """Unlike `rig.idle`, it does not wait for the paced edits of 100 status comments."""
    await rig.github.idle()
    await rig.until(
        """SELECT NOT EXISTS (SELECT FROM jobs
           WHERE kind IN ('inbox', 'thread', 'overlaps', 'conflicts'))"""
    )


async def main() -> None:
    """Every pull request changes one file, so every pair is tried."""
    async with running(patience=900) as rig:
        await write(rig, "main", text(-1, ""))
        tip = (await rig.writer.call("GET", "/git/ref/heads/main"))["object"]["sha"]
        for n in range(PULLS + 1):
            await rig.writer.call("POST", "/git/refs", ref=f"refs/heads/topic-{n}", sha=tip)
            await write(rig, f"topic-{n}", text(4 * n, f"change {n}"))
            await rig.writer.open_pull(f"topic-{n}", "Update")
        await idle(rig)
        cases = {"1 conflicts": (text(0, "other"), 1), "all conflict": ("rewritten\n", PULLS)}
        times: dict[str, list[float]] = {name: [] for name in cases}
        for _ in range(PUSHES):
            for name, (content, expected) in cases.items():
                start = perf_counter()
                await write(rig, f"topic-{PULLS}", content)
                await rig.until("SELECT count(*) = $1 FROM conflicts", expected)
                times[name].append(perf_counter() - start)
                await idle(rig)
    for name, seconds in times.items():
        print(f"One push among {PULLS} on the same file, {name}: {spread(seconds)}")


if __name__ == "__main__":
    uvloop.run(main())
