"""Drawing worlds: guesses at which faults are real, as frequent as the failures make them likely.

Any real fault fails a build, and so may a flake. Faults that would explain the same failures
cannot be told apart, so they are drawn as one cause first, and shared out afterwards.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.queue.planner.evidence import Fault

Flags = NDArray[np.bool_]
Numbers = NDArray[Any]  # Of floats, in single precision where speed counts.
Places = NDArray[np.intp]

WORLDS = 256  # Tells chances apart to about 3%. More gained nothing in simulation.
SWEEPS = 3
KEEP_ALL = 0.3  # The weight of redrawing none of a failure's causes, against 1 for each cause.
_LUCK_ROWS = 2039  # Keys this far apart share their luck.

# The same luck in every decision makes plans repeatable. Each row covers 0 to 1 evenly, so that
# equal risks come out exactly equal.
_LUCK = np.random.default_rng(0).permuted(
    np.tile((np.arange(WORLDS, dtype=np.float32) + 0.5) / WORLDS, (_LUCK_ROWS, 1)), axis=1
)


def luck(keys: list[int] | Places) -> Numbers:
    """For each key, a number between 0 and 1 in each world."""
    return _LUCK[np.asarray(keys, dtype=np.intp) % len(_LUCK)]


@lru_cache(maxsize=16)  # An arrival changes none of this.
def draw(faults: tuple[Fault, ...], flake_rate: float) -> tuple[list[Fault], Flags]:
    """The faults that are real in some world, and for each of them, in which worlds."""
    faults = tuple(sorted((f for f in faults if f.explains), key=lambda fault: fault.explains))
    if not faults:
        return [], np.zeros((0, WORLDS), dtype=bool)
    random = np.random.default_rng(len(faults))
    explains, starts = np.unique([fault.explains for fault in faults], return_index=True)
    # Each fault is a stretch of a line, so long that a Poisson process hits it with its chance.
    line = np.append(0, np.cumsum(-np.log1p([-fault.chance for fault in faults])))
    bounds = line[[*starts, len(faults)]]
    lengths = np.diff(bounds)
    covers = explains >> np.arange(int(explains[-1]).bit_length())[:, None] & 1
    cause, world = _draw_causes(covers.astype(np.float32), lengths, flake_rate, random).nonzero()

    real = np.zeros((len(faults), WORLDS), dtype=bool)
    hit = bounds[cause] - np.log1p(random.random(len(cause)) * np.expm1(-lengths[cause]))
    while (inside := hit < bounds[cause + 1]).any():
        cause, world, hit = cause[inside], world[inside], hit[inside]
        real[line.searchsorted(hit, side="right") - 1, world] = True
        hit = hit + random.exponential(size=len(hit))
    drawn = np.flatnonzero(real.any(axis=1))
    return [faults[place] for place in drawn], real[drawn]


def _draw_causes(
    covers: Numbers, lengths: NDArray[np.float64], flake_rate: float, random: np.random.Generator
) -> Flags:
    """Gibbs sampling, in all worlds at once. `covers` says which failures each cause explains.

    A step takes one failure, forgets one of its causes, and draws another or none. So blame moves
    straight from one suspect to the next, which flipping one cause at a time would rarely do.
    """
    real = np.zeros((len(lengths), WORLDS), dtype=np.float32)
    explained = np.zeros((len(covers), WORLDS), dtype=np.float32)
    log_odds = np.log(np.expm1(lengths))[:, None]
    options = [row.nonzero()[0] for row in covers if row.any()]
    for sweep in range(SWEEPS):
        # At first, a failure may yet be explained by a cause that has not had its turn.
        otherwise = flake_rate + (sweep == 0) * (1 - flake_rate) * -np.expm1(-covers @ lengths)
        relief = (covers.T * -np.log(otherwise)).astype(np.float32)
        for causes in options:
            before, (forget, choose) = real[causes], random.random((2, WORLDS))
            kept = before - _pick(before, KEEP_ALL, forget)
            reach = covers[:, causes]
            unexplained = explained + reach @ (kept - before) == 0
            weights = np.exp(log_odds[causes] + relief[causes] @ unexplained) * (1 - kept)
            count = kept.sum(axis=0) + KEEP_ALL
            real[causes] = after = kept + _pick(weights, KEEP_ALL * (count + 1) / count, choose)
            explained += reach @ (after - before)
    return real > 0


def _pick(weights: Numbers, none: Numbers | float, dice: NDArray[np.float64]) -> Flags:
    """Marks one row in each column, by weight, or else none."""
    ceilings = weights.cumsum(axis=0)
    marks: Flags = ceilings > dice * (ceilings[-1] + none)
    marks[1:] &= ~marks[:-1]
    return marks
