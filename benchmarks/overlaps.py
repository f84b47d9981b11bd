"""The time of a lookup among 5,000 open pull requests: `python -m benchmarks.overlaps`."""

import tracemalloc
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random
from statistics import quantiles
from time import perf_counter

import msgspec

from bot.overlaps.index import Index
from bot.overlaps.work import Work, describe

OPEN, LOOKUPS = 5_000, 200
NOW = datetime(2026, 1, 31, tzinfo=UTC)

dice = Random(0)
WORDS = ["".join(dice.choices("bcdfgklmnprtvz", k=7)) for _ in range(20_000)]
FILES = [f"src/{WORDS[n % 200]}/{WORDS[n]}.py" for n in range(10_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def some(items: list[str], count: int) -> list[str]:
    """A few are everywhere and most are rare, as with real words and files."""
    return dice.choices(items, cum_weights=ZIPF[: len(items)], k=count)


def text(words: int) -> str:
    return " ".join(some(WORDS, words))


def pull(number: int, words: int = 100, files: int = 6, lines: int = 60) -> Callable[[], Work]:
    """The input is made now, so that only describing it is timed."""
    title, body = text(6), text(words)
    paths = some(FILES, files) if files < 100 else dice.sample(FILES, files)
    diff = "@@ -0,0 +1 @@\n" + "".join(f"+{text(4)}\n" for _ in range(lines))
    opened_at = NOW - timedelta(days=dice.uniform(0, 90))
    return lambda: describe(
        str(number), opened_at=opened_at, title=title, body=body, files=paths, diff=diff
    )


def question(title: str, pattern: str) -> Callable[[], Work]:
    return lambda: describe(opened_at=NOW, title=title, patterns=[pattern])


def report(name: str, index: Index, lookups: list[Callable[[], Work]]) -> None:
    times = []
    for work in lookups:
        start = perf_counter()
        index.search(work(), NOW)
        times.append(1_000 * (perf_counter() - start))
    tracemalloc.start()
    index.search(lookups[0](), NOW)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    cuts = quantiles(times, n=20, method="inclusive")
    print(f"| {name} | {cuts[9]:.1f} ms | {cuts[18]:.1f} ms | {megabytes:.1f} MB |")


def main() -> None:
    stored = msgspec.json.encode([pull(number)() for number in range(OPEN)])
    start = perf_counter()
    index = Index(msgspec.json.decode(stored, type=list[Work]))
    print(f"Loaded {OPEN:,} from {len(stored) / 1e6:.0f} MB in {perf_counter() - start:.1f} s.\n")
    print("| Lookup | p50 | p95 | Memory |\n|---|---|---|---|")
    report("A new pull request", index, [pull(OPEN + n) for n in range(LOOKUPS)])
    report("An edited one", index, [pull(n) for n in range(0, OPEN, OPEN // LOOKUPS)])
    folders = [f"src/{word}/**" for word in WORDS[:LOOKUPS]]
    report("Words and a path", index, [question(text(4), folder) for folder in folders])
    report("A path that matches nothing", index, [question("", "**/nowhere/**")] * 20)
    huge = [pull(OPEN, words=8_125, files=3_000, lines=30_000) for _ in range(5)]
    report("3,000 files, a 65,000-character body and a 1 MB diff", index, huge)


if __name__ == "__main__":
    main()
