"""Runs Dibs's planner and the models of its peers over one workload, on every core."""

import os
import signal
from collections.abc import Callable
from functools import cache, partial
from multiprocessing import Pool

from msgspec import Struct
from msgspec.structs import replace

from bot.queue.planner import plan
from bot.queue.simulation.engine import simulate
from bot.queue.simulation.figures import Figures, average
from bot.queue.simulation.peers import GITHUB, Settings, Train
from bot.queue.simulation.workload import Workload

QUEUES = {"dibs": "Dibs", "trunk": "Trunk (model)", "github": "GitHub (model)"}
TUNING_SEEDS = 4
CHOICES: dict[str, tuple[float, ...]] = {
    "depth": (0, 1, 2),
    "batch": (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64),
    "wait": (0, 120, 300),
    "skip": (False, True),
    "main": (0.6, 0.8, 1.0),
    "side": (0.4, 0.6, 1.0),
}


class Outcome(Struct, frozen=True):
    workload: Workload
    seeds: int
    figures: dict[str, Figures]  # By the keys of QUEUES; each is the mean over the seeds.
    trunk: Settings | None = None


def measure(
    workload: Workload, seeds: int, *, compare: bool, progress: Callable[[str], object]
) -> Outcome:
    # Ctrl-C is for the parent alone, which then ends the workers.
    cores = min(seeds, os.cpu_count() or 1)
    with Pool(cores, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:

        def run(queue: str, peer: Settings | None) -> Figures:
            progress(f"{QUEUES[queue]}: 0 of {seeds} runs")
            runs = []
            for figures in pool.imap(partial(play, workload, peer), range(seeds)):
                runs.append(figures)
                progress(f"{QUEUES[queue]}: {len(runs)} of {seeds} runs")
            return average(runs)

        @cache
        def mean_wait(peer: Settings) -> float:
            progress(f"{QUEUES['trunk']}: trying setting {mean_wait.cache_info().misses}")
            runs = pool.map(partial(play, workload, peer), range(min(seeds, TUNING_SEEDS)))
            return average(runs).mean_wait_minutes

        figures = {"dibs": run("dibs", None)}
        if not compare:
            return Outcome(workload, seeds, figures)
        trunk = tune(mean_wait)
        figures |= {"trunk": run("trunk", trunk), "github": run("github", GITHUB)}
        return Outcome(workload, seeds, figures, trunk)


def play(workload: Workload, peer: Settings | None, seed: int) -> Figures:
    return simulate(workload, Train(peer) if peer else plan, seed)


def tune(cost: Callable[[Settings], float]) -> Settings:
    """Moves one setting at a time to a nearby choice, until no such move lowers the cost."""
    best, settled = Settings(), None
    while best != settled:
        settled = best
        for name in CHOICES:
            while (nearby := min(around(best, name), key=cost)) != best:
                best = nearby
    return best


def around(settings: Settings, name: str) -> list[Settings]:
    """These settings first, so that they win a tie, then those a step away in one of them."""
    choices = CHOICES[name]
    place = choices.index(getattr(settings, name))
    steps = choices[max(0, place - 1) : place] + choices[place + 1 : place + 2]
    return [settings, *(replace(settings, **{name: choice}) for choice in steps)]
