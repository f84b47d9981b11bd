"""`dibs replay`. The detector is imported only when it runs, so that `dibs` starts quickly."""

import json
from pathlib import Path

import click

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
        for done, (past, findings) in enumerate(history.replay(history.read(file)), 1):
            matches = [{"number": int(each.key), "score": each.score} for each in findings.matches]
            answer = {"repo": past.repo, "number": past.number, "flagged": bool(findings.flagged)}
            click.echo(json.dumps(answer | {"matches": matches}))
            flagged += bool(findings.flagged)
            if done % PROGRESS_EVERY == 0:
                click.echo(f"{done:,} replayed so far, {flagged:,} flagged.", err=True)
    except history.HistoryError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Done: {done:,} replayed, {flagged:,} flagged.", err=True)
