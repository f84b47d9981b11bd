"""`dibs simulate`. The simulator is imported only when it runs, so that `dibs` starts quickly."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from bot.queue.simulation import Workload
    from bot.queue.simulation.comparison import Outcome

FILE = click.Path(dir_okay=False, path_type=Path)


def rate(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        return float(number) / (100 if "%" in text else 1)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a rate. Write it as 0.05 or 5%.") from None


@click.command(context_settings={"show_default": True})
@click.argument("file", metavar="[WORKLOAD.json]", type=FILE, required=False)
@click.option("--prs-per-hour", default=24.0, help="How fast pull requests are queued.")
@click.option("--ci-minutes", default=20.0, help="The median time of a build.")
@click.option("--slots", default=5, help="How many builds may run at once.")
@click.option("--bad-rate", type=rate, default="5%", help="The share of PRs that break the base.")
@click.option("--flake-rate", type=rate, default="3%", help="The share of builds that flake.")
@click.option("--pulls", default=500, help="How many pull requests to queue.")
@click.option("--seeds", type=click.IntRange(1, 1000), default=4, help="How many runs to average.")
@click.option("--compare", is_flag=True, help="Also run models of GitHub's and Trunk's queues.")
@click.option("--chart", "chart_file", type=FILE, help="Write an SVG chart to this file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
def simulate(
    file: Path | None,
    seeds: int,
    compare: bool,
    chart_file: Path | None,
    as_json: bool,
    **figures: Any,
) -> None:
    """See how the merge queue would cope with your load.

    Give your figures as options (rates as 0.05 or 5%), or a workload file, whose CI you can
    change with --ci-minutes, --slots and --flake-rate. A workload has up to 5,000 pull requests,
    100 slots and builds of a day. Its times are in seconds:

    \b
    {"ci": {"slots": 5, "median_seconds": 1200, "sigma": 0.2, "flake_rate": 0.03},
     "pulls": [{"number": 1, "queued_at": 0},
               {"number": 2, "queued_at": 90, "broken": true},
               {"number": 3, "queued_at": 200, "clashes_with": [1]}]}
    """
    from bot.queue.simulation import PolicyError, WorkloadError
    from bot.queue.simulation.chart import chart

    if chart_file and chart_file.suffix.lower() != ".svg":
        raise click.UsageError("The chart is an SVG, so --chart needs a name that ends in .svg.")
    if chart_file and not chart_file.parent.is_dir():
        raise click.UsageError(f"There is no folder {chart_file.parent} for the chart.")
    try:
        outcome = run(workload_from(file, figures), seeds, compare)
        if as_json:
            click.echo(to_json(outcome))
        else:
            print_table(outcome)
        if chart_file:
            chart_file.write_text(chart([outcome]), encoding="utf-8")
            click.echo(f"The chart is in {chart_file}.", err=True)
    except (WorkloadError, PolicyError, OSError) as error:
        raise click.ClickException(str(error)) from None


def workload_from(file: Path | None, figures: dict[str, Any]) -> "Workload":
    from msgspec.structs import replace

    from bot.queue.simulation.workload import FIGURE_RANGES, generate, load

    source = click.get_current_context().get_parameter_source
    given = {name: figures[name] for name in figures if source(name) != ParameterSource.DEFAULT}
    for name, value in given.items():
        option, (low, high) = f"--{name.replace('_', '-')}", FIGURE_RANGES[name]
        if file and name in {"prs_per_hour", "bad_rate", "pulls"}:
            raise click.UsageError(f"{option} cannot change the pull requests that {file} lists.")
        if not low <= value <= high:
            hint = " Write a rate as 0.05 or 5%." if name.endswith("rate") else ""
            raise click.UsageError(f"{option} must be from {low} to {high}, not {value:g}.{hint}")
    if not file:
        return generate(**figures, name=f"{100 * figures['bad_rate']:g}% bad PRs")
    if "ci_minutes" in given:
        given["median_seconds"] = given.pop("ci_minutes") * 60
    workload = load(file)
    return replace(workload, ci=replace(workload.ci, **given))


def run(workload: "Workload", seeds: int, compare: bool) -> "Outcome":
    """Shows progress on one line of a terminal, and line by line in a log."""
    from rich.console import Console
    from rich.live import Live

    from bot.queue.simulation.comparison import measure

    console = Console(stderr=True)
    if not console.is_terminal:
        return measure(workload, seeds, compare=compare, progress=console.print)
    with Live(console=console, transient=True, auto_refresh=False) as line:
        return measure(
            workload, seeds, compare=compare, progress=lambda step: line.update(step, refresh=True)
        )


def to_json(outcome: "Outcome") -> str:
    from bot.queue.simulation.figures import HEADINGS

    return json.dumps(
        {
            queue: {name: round(getattr(figures, name), 3) for name in HEADINGS}
            for queue, figures in outcome.figures.items()
        }
    )


def print_table(outcome: "Outcome") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from bot.queue.simulation.comparison import QUEUES
    from bot.queue.simulation.figures import HEADINGS, shown

    table = Table("Queue", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading, unit in HEADINGS.values():
        table.add_column(f"{heading}\n{unit}", justify="right")
    for queue, figures in outcome.figures.items():
        table.add_row(QUEUES[queue], *(shown(getattr(figures, name)) for name in HEADINGS))
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{outcome.workload.name}: {'; '.join(outcome.workload.summary())}")
    console.print(table)
    runs = f"The mean of {outcome.seeds} runs" if outcome.seeds > 1 else "One run"
    console.print(f"{runs}. A wait is from queued to merged.")
    if outcome.trunk:
        console.print(
            "GitHub and Trunk are models of their published policies, not the products. "
            f"Trunk's is tuned for this load: {outcome.trunk}."
        )
