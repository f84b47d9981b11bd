"""What the worst inputs known cost each parser: `python -m benchmarks.hostile`.

Each is read in a process of its own, so that no cache is warm and no peak is another's.
"""

import json
import resource
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from bot import globs
from bot.briefing import documents, remarks
from bot.commands import syntax
from bot.config.parse import parse as config
from bot.doctor import workflows
from bot.durations import parse_duration
from bot.gates.references import declared
from bot.overlaps import history
from bot.overlaps.work import describe
from bot.queue.simulation.workload import load
from bot.refusal import Refused
from bot.threads.store import MAX_PATH_CHARACTERS
from bot.yaml_files import ConfigError

CAP_SECONDS, CAP_MEGABYTES = 1.0, 100
BODY = 65_536  # The most characters that GitHub allows.
HAN = 0x4E00  # Where enough different letters start.


def body(text: str) -> None:
    """Everything that reads a comment or a description."""
    remarks.find(text)
    declared(text, "acme/shop")
    describe(opened_at=datetime.now(UTC), title=text, body=text)
    refusals = []
    for line in syntax.command_lines(text):
        try:
            syntax.parse(line)
        except Refused as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def filled(unit: str, start: str = "") -> str:
    return f"/dibs claim\nDecision: this\nDepends on {start}{unit * BODY}"[:BODY]


def rule(text: str) -> None:
    if problem := documents.read(f"{documents.RULES}/a.md", text, None).problem:
        raise ValueError(problem)


def workflow(text: str) -> None:
    if (found := workflows.read("ci.yml", text)) is None:
        raise ValueError
    found.runs_on_push("main")


def compare(*patterns: str) -> Callable[[], object]:
    """Two agents' lists: each pattern is numbered as often as the limits allow."""
    ours, theirs = map(longest_list, patterns)
    return lambda: [globs.overlap(a, b) for a in ours for b in theirs]


def match(pattern: str, path: str) -> Callable[[], object]:
    """One list, and as many paths as Dibs keeps of a pull request."""
    patterns, paths = longest_list(pattern), [path] * (MAX_PATH_CHARACTERS // len(path))
    return lambda: [globs.matching(each, paths) for each in patterns]


def longest_list(pattern: str) -> tuple[str, ...]:
    found: tuple[str, ...] = ()
    try:
        for n in range(100):
            found = globs.parse_all([*found, pattern.replace("N", chr(HAN + n))])
    except ValueError:
        assert found
    return found


def given(read: Callable[[Any], object], source: object) -> Callable[[], object]:
    return lambda: read(source)


def saved(read: Callable[[Path], object], text: str) -> Callable[[], object]:
    def run() -> None:
        with TemporaryDirectory() as folder:
            (file := Path(folder, "input")).write_text(text, "utf-8")
            read(file)

    return run


def replay(file: Path) -> None:
    deque(history.replay(history.read(file)), 0)


def past(**fields: object) -> str:
    record = {"repo": "acme/shop", "number": 1, "title": "", "created_at": "2026-01-31"}
    return json.dumps(record | fields)


BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99))
SHARED = f"components:\n  a: &a [{'a,' * 100}]\n" + "".join(f"  {n}: *a\n" for n in range(2000))
BRACES = "components:\n" + "".join(f"  {n}: '{'{a,b}' * 5}'\n" for n in range(850))
FILTERS = json.dumps({"on": {"push": {"branches": [f"{'[' * 250}{n}" for n in range(400)]}}})
OPEN_QUOTES = "/dibs note" + " 'a" * 660 + "\n"
CLASS = f"[{''.join(chr(HAN + 500 + 2 * n) for n in range(240))}N]"

CASES: dict[str, Callable[[], Callable[[], object]]] = {
    "Config: aliases that double 99 times": lambda: given(config, BOMB.encode()),
    "Config: 2,000 aliases of 100 globs": lambda: given(config, SHARED.encode()),
    "Config: 32,000 open brackets": lambda: given(config, b"[" * 32_000),
    "Config: 4,000 unknown keys": lambda: given(config, b"a: b\n" * 4000),
    "Config: 850 globs of 32 alternatives": lambda: given(config, BRACES.encode()),
    "Rule: front matter that never ends": lambda: given(rule, "---\na:\n" + "--- a\n" * 10_000),
    "Workflow: 40,000 keys": lambda: given(workflow, "a:\n" * 40_000),
    "Workflow: 400 filters of open brackets": lambda: given(workflow, FILTERS),
    "Comment: 5,000 commands": lambda: given(body, filled("\n/dibs claim")),
    "Comment: 20 commands of open quotes": lambda: given(body, OPEN_QUOTES * 20),
    "Comment: 32,000 lines": lambda: given(body, filled("\n|")),
    "Comment: quotes and lists 16,000 deep": lambda: given(body, filled("> - ", "\n")),
    "Comment: 16,000 code spans": lambda: given(body, filled("`:")),
    "Comment: 13,000 open HTML comments": lambda: given(body, filled("<!--a")),
    "Description: 21,000 dependencies": lambda: given(body, filled("#1,")),
    "Duration: a million digits": lambda: given(parse_duration, "9" * 1_000_000 + "d"),
    "Globs: braces that double 50 times": lambda: given(globs.parse, "{a,b}" * 50),
    "Globs: 100 of 32 alternatives": lambda: given(
        globs.parse_all, [f"{n}{'{a,b}' * 5}" for n in range(100)]
    ),
    "Globs: two lists of near misses": lambda: compare(f"*{'a' * 120}N*", f"{'a' * 250}?N"),
    "Globs: two lists of folders": lambda: compare(f"**/{'a/' * 60}N/**", f"{'a/' * 120}??N"),
    "Globs: two lists of alternatives": lambda: compare("*[ab]{c,d}N*", "[ab]aaaaaaaaa{e,f}N"),
    "Globs: two lists of large classes": lambda: compare(CLASS, CLASS.replace("[", "[!")),
    "Globs: stars, on a pull request": lambda: match(f"{'*a' * 120}*N*", "a" * 250),
    "Globs: near misses, on a pull request": lambda: match(f"*{'a' * 120}N*", "a" * 250),
    "Globs: wide ranges, on a pull request": lambda: match("[ -\uffee]" * 50 + "N", "a" * 100),
    "Globs: folders, on a pull request": lambda: match(f"**/{'*a/' * 80}N/**", "a/" * 2000),
    "Workload: 2 million open brackets": lambda: saved(load, "[" * 2_000_000),
    "Workload: a million empty lists": lambda: saved(load, f"[{'[],' * 999_999}0]"),
    "Replay: a line of 10 MB": lambda: saved(replay, past(body="a" * 10_000_000)),
    "Replay: 300,000 files": lambda: saved(replay, past(files=list(map(str, range(300_000))))),
    "Diff: a long path with 100,000 hunks": lambda: saved(
        replay, past(diff=f"+++ {'a/' * 250_000}" + "\n@@" * 100_000)
    ),
    "Diff: 100,000 changed lines": lambda: saved(
        replay, past(diff="@@" + "".join(f"\n+{n:08}" for n in range(100_000)))
    ),
}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB.


def measure(name: str) -> tuple[str, float, float]:
    run, outcome = CASES[name](), "read"
    start, before = process_time(), peak_megabytes()
    try:
        run()
    except (Refused, ConfigError, history.HistoryError, ValueError):
        outcome = "refused"
    return outcome, process_time() - start, peak_megabytes() - before


def main() -> None:
    body(filled("", "#1"))  # Imports are no part of the cost.
    print("| Input | Outcome | CPU time | Added memory |\n|---|---|---|---|")
    over = []
    for name in CASES:
        with ProcessPoolExecutor(1, get_context("fork")) as process:
            outcome, seconds, megabytes = process.submit(measure, name).result()
        print(f"| {name} | {outcome} | {seconds * 1000:,.0f} ms | {megabytes:.0f} MB |", flush=True)
        if seconds > CAP_SECONDS or megabytes > CAP_MEGABYTES:
            over.append(name)
    if over:
        raise SystemExit(f"Over {CAP_SECONDS:g} s or {CAP_MEGABYTES} MB: {'; '.join(over)}")


if __name__ == "__main__":
    main()
