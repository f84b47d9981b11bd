"""Three Dibs processes and a swarm of agents, under every fault at once. See docs/faults.md."""

import gc
import logging
import signal
import sys
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import uvloop

from tests.postgres import in_memory
from tests.soak.run import Terms, soak
from tests.soak.safeguards import SAFEGUARDS

VIOLATIONS_SHOWN = 10


def span(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


@click.command(help=__doc__)
@click.option("--seeds", "--seed", type=span, default="1", help="One, or a range such as 1-20.")
@click.option("--pulls", type=click.IntRange(1), default=Terms.pulls)
@click.option("--agents", type=click.IntRange(2), default=Terms.agents)
@click.option("--pace", type=click.FloatRange(0, 1), default=Terms.pace, help="Of the strikes.")
@click.option("--break", "broken", type=click.Choice(list(SAFEGUARDS)), help="Take this away.")
@click.option("--keep", type=click.Path(path_type=Path), help="Leave each seed's data here.")
def main(seeds: range, keep: Path | None, **terms) -> None:
    logging.disable(logging.WARNING)  # The database is meant to crash.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job has none.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)  # The sandbox keeps all that it has seen.
    failed = False
    for seed in seeds:
        started = time.monotonic()
        scratch = partial(TemporaryDirectory, prefix="dibs-", dir=in_memory())
        with nullcontext(keep / str(seed)) if keep else scratch() as folder:
            record = uvloop.run(soak(Terms(seed, **terms), Path(folder)))
        print(f"seed {seed}, {time.monotonic() - started:.0f} s; {record.summary}", flush=True)
        for violation in record.violations[:VIOLATIONS_SHOWN]:
            print(f"  {violation.check}: {violation.detail}", flush=True)
        failed |= bool(record.violations)
    sys.exit(failed)


if __name__ == "__main__":
    main()
