"""The merge queue against models of its peers: `python -m benchmarks.queue [WORKLOAD.json]...`."""

from math import exp
from pathlib import Path
from statistics import NormalDist

import click

from bot.queue.simulation import Workload, WorkloadError, generate, load
from bot.queue.simulation.chart import chart
from bot.queue.simulation.comparison import Outcome, measure
from bot.queue.simulation.figures import shown

# Unless they say otherwise: 500 pull requests, 5% bad; 5 slots of 20-minute CI, 3% flaky.
WORKLOADS = (
    generate(name="calm", prs_per_hour=3, ci_minutes=10, seed=1),
    generate(name="one slot", prs_per_hour=5, ci_minutes=15, slots=1, seed=2),
    generate(name="steady", prs_per_hour=12, seed=3),
    generate(name="busy", prs_per_hour=24, seed=4),
    generate(name="flaky CI", prs_per_hour=16, flake_rate=0.15, seed=5),
    generate(name="one in eight bad", prs_per_hour=14, bad_rate=0.125, seed=6),
    generate(name="50 at once", prs_per_hour=2, at_once=50, seed=7),
    generate(name="flood", prs_per_hour=40, seed=8),
)
COLUMNS = (
    "Workload",
    "Dibs",
    "Trunk (model)",
    "GitHub (model)",
    "Wait ÷ best peer's",
    "Delay ÷ best peer's",
    "CI time ÷ GitHub's",
    "Wrong ejections in 100",
)
LEGEND = (
    "Pairs are mean / 95th percentile; waits are minutes from queued to merged. Delay is the wait "
    "beyond one CI run, and has no ratio where the best peer's is under a minute."
)


def one_ci_run(workload: Workload) -> tuple[float, float]:
    """The mean and the 95th percentile of a build's minutes."""
    median, sigma = workload.ci.median_seconds / 60, workload.ci.sigma
    return median * exp(sigma**2 / 2), median * exp(sigma * NormalDist().inv_cdf(0.95))


def row(outcome: Outcome) -> list[str]:
    figures = outcome.figures
    dibs, trunk, github = waits = [
        (figures[queue].mean_wait_minutes, figures[queue].p95_wait_minutes)
        for queue in ("dibs", "trunk", "github")
    ]
    # For the mean and then the 95th percentile: our wait, the best peer's, and one CI run.
    measures = list(zip(dibs, map(min, trunk, github), one_ci_run(outcome.workload), strict=True))
    return [
        outcome.workload.name,
        *(" / ".join(map(shown, wait)) for wait in waits),
        " / ".join(f"{ours / best:.2f}" for ours, best, _ in measures),
        " / ".join(
            f"{(ours - run) / (best - run):.2f}" if best - run >= 1 else "-"
            for ours, best, run in measures
        ),
        f"{figures['dibs'].ci_minutes_per_merge / figures['github'].ci_minutes_per_merge:.2f}",
        f"{figures['dibs'].wrong_ejections_per_100:.2f}",
    ]


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=10, show_default=True)
@click.option("--chart", "chart_file", type=click.Path(path_type=Path), help="An SVG to write.")
def main(files: tuple[Path, ...], seeds: int, chart_file: Path | None) -> None:
    """Prints a Markdown table, a row at a time, for the files or else for generated workloads."""
    try:
        workloads = tuple(map(load, files)) or WORKLOADS
    except WorkloadError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"| {' | '.join(COLUMNS)} |\n|---|{'--:|' * (len(COLUMNS) - 1)}")
    outcomes = []
    for workload in workloads:
        outcomes.append(measure(workload, seeds, compare=True, progress=lambda _: None))
        click.echo(f"| {' | '.join(row(outcomes[-1]))} |")
    click.echo(f"\n{LEGEND}")
    if chart_file:
        chart_file.write_text(chart(outcomes), encoding="utf-8")


if __name__ == "__main__":
    main()
