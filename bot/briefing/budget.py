"""Fitting a brief into its size."""

from collections.abc import Sequence
from dataclasses import dataclass

_BLANK_LINE, _HEADING_MARK = len("\n\n"), len("## ")


@dataclass(frozen=True)
class Section:
    title: str
    share: float  # Of the budget, which it gets before any other section gets more than its own.
    texts: Sequence[str]  # The most important first.


def fit(sections: Sequence[Section], budget: int) -> list[list[int]]:
    """For each section, the places of the texts that go in. None is ever cut short."""
    chosen: list[set[int]] = [set() for _ in sections]
    left = budget
    for by_share in (True, False):
        for section, taken in zip(sections, chosen, strict=True):
            room = min(left, int(section.share * budget)) if by_share else left
            heading = _HEADING_MARK + len(section.title) + _BLANK_LINE
            for place, text in enumerate(section.texts):
                cost = len(text) + _BLANK_LINE + (0 if taken else heading)
                if place not in taken and cost <= room:
                    taken.add(place)
                    room -= cost
                    left -= cost
    return [sorted(taken) for taken in chosen]
