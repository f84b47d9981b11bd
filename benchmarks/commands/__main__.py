from statistics import median

import uvloop

from benchmarks.commands import shop, ways
from benchmarks.commands.timing import WAYS, Sample, Stopwatch, ways_of
from benchmarks.commands.uses import USES
from bot.commands import syntax
from bot.commands.table import COMMANDS

SCALES = (0.1, 10)
ROUNDS = 3

Samples = dict[str, dict[str, list[Sample]]]


async def measure(size: shop.Size) -> Samples:
    async with shop.opened(size) as repository, ways.opened(repository) as ways_in:
        stopwatch = Stopwatch(ways_in)
        for _ in range(ROUNDS):
            for use in USES:
                for way in ways_of(use):
                    await stopwatch.use(use, way)
            await stopwatch.worktree()
        refused = "SELECT data FROM events WHERE kind = 'command.refused'"
        assert not await repository.rig.db.value(refused), "A comment or a label was refused."
        return stopwatch.samples


def milliseconds(samples: list[Sample]) -> float:
    return 1000 * median(sample.seconds for sample in samples)


def report(small: Samples, large: Samples) -> None:
    """The command that loses the most time on the large repository comes first."""

    def gap(name: str) -> float:
        return median(
            milliseconds(large[name][w]) - milliseconds(small[name][w]) for w in large[name]
        )

    def cell(name: str, way: str) -> str:
        if way not in large[name]:
            return ""
        both = small[name][way], large[name][way]
        times = " / ".join(f"{milliseconds(samples):.0f}" for samples in both)
        calls = dict.fromkeys(str(min(each.calls for each in samples)) for samples in both)
        return times if calls.keys() == {"0"} else f"{times} ({' / '.join(calls)})"

    print("Median ms, small / large. In brackets, the calls to GitHub that it waits for.")
    print(f"{'':28}", *(f"{way:>20}" for way in WAYS))
    for name in sorted(large, key=gap, reverse=True):
        print(f"{name:28}", *(f"{cell(name, way):>20}" for way in WAYS))


async def main() -> None:
    assert {syntax.find(use.line.split())[0] for use in USES} == set(COMMANDS.values())
    report(*[await measure(shop.USUAL.times(scale)) for scale in SCALES])


if __name__ == "__main__":
    uvloop.run(main())
