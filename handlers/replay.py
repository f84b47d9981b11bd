"""`dibs replay`. The detector is imported only when it runs, so that `dibs` starts quickly."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from bot.overlaps.history import Past

PROGRESS_EVERY = 2_000


@click.command()
@click.argument("file", metavar="PULLS.jsonl", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Changes nothing: it always prints JSON.")
def replay(file: Path, as_json: bool) -> None:
    """See which of your past pull requests would have been flagged as duplicates.

    The file has a line for each, in opening order within each repository:

    \b
    {"repo": "acme/shop", "number": 7, "title": "Retry payments", "body": "", "author": "ada",
     "files": ["pay.py"], "created_at": "2026-01-31T09:30:00Z", "closed_at": null}

    It prints a line of JSON for each, with `flagged` and its best five `matches`.
    """
    from bot.overlaps import history

    done = flagged = 0
    try:
        for done, (past, findings) in enumerate(
            history.replay(_checked_for_order(history.read(file))), 1
        ):
            matches = [{"number": int(each.key), "score": each.score} for each in findings.matches]
            answer = {"repo": past.repo, "number": past.number, "flagged": bool(findings.flagged)}
            click.echo(json.dumps(answer | {"matches": matches}))
            flagged += bool(findings.flagged)
            if done % PROGRESS_EVERY == 0:
                click.echo(f"{done:,} replayed so far, {flagged:,} flagged.", err=True)
    except history.HistoryError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Done: {done:,} replayed, {flagged:,} flagged.", err=True)


def _checked_for_order(pulls: Iterable["Past"]) -> Iterator["Past"]:
    """GitHub lists the newest first, and a file in that order would be judged by its future."""
    previous: dict[str, Past] = {}
    warned = False
    for past in pulls:
        before = previous.get(past.repo)
        if before and before.work.opened_at > past.work.opened_at and not warned:
            warned = True
            click.echo(
                f"Warning: {past.repo}#{past.number} opened before #{before.number} but comes "
                "after it. Sort the file by `created_at`, oldest first.",
                err=True,
            )
        previous[past.repo] = past
        yield past
