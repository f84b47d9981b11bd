"""An SVG chart of outcomes: a row for each workload, and a column for each figure."""

from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from bot.queue.simulation.comparison import QUEUES, Outcome
from bot.queue.simulation.figures import HEADINGS, shown

TOWERING = 3  # A bar is cut short at this many times the next longest, to keep the rest legible.


class Bar(NamedTuple):
    queue: str
    label: str
    length: float  # From 0 to 1.
    cut: bool


def bars(outcome: Outcome, figure: str) -> list[Bar]:
    values = {queue: getattr(figures, figure) for queue, figures in outcome.figures.items()}
    longest, runner_up, *_ = [*sorted(values.values(), reverse=True), 0]
    scale = min(longest, TOWERING * runner_up) or longest or 1
    return [
        Bar(queue, shown(value), min(1, value / scale), cut=value > scale)
        for queue, value in values.items()
    ]


def chart(outcomes: Sequence[Outcome]) -> str:
    """The outcomes must be of the same queues and number of seeds."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files(__package__).joinpath("chart.svg.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        rows=[(each.workload, [bars(each, figure) for figure in HEADINGS]) for each in outcomes],
        queues={queue: QUEUES[queue] for queue in outcomes[0].figures},
        headings=HEADINGS.values(),
        seeds=outcomes[0].seeds,
    )
