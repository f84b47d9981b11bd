"""The `dibs` command. Each subcommand imports what it needs, so that the others start quickly."""

import json
from pathlib import Path

import click

from handlers.replay import replay
from handlers.shell import commands
from handlers.shell.program import Program, shared_options
from handlers.shell.session import Session
from handlers.shell.worktrees import commands as worktrees
from handlers.simulate import simulate

PROBABILITY = click.FloatRange(0, 1)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


@click.group(
    "dibs",
    cls=Program,
    params=shared_options(),
    context_settings={"help_option_names": ["-h", "--help"], "token_normalize_func": str.lower},
)
@click.version_option(package_name="dibs")
@click.pass_context
def main(context: click.Context) -> None:
    """Lets many coding agents and people work on one repository without colliding.

    Set DIBS_URL to your server's address. Then, in a clone, `dibs start` claims a task and makes
    its worktree, and `dibs finish --queue` lands the work.
    """
    if context.obj.as_json:
        context.default_map = {name: {"as_json": True} for name in main.commands}


commands.add_to(main)
for command in (worktrees.start, worktrees.push, worktrees.finish, worktrees.gc, simulate, replay):
    main.add_command(command)


@main.command(params=shared_options(json=False))
@click.pass_obj
def mcp(session: Session) -> None:
    """Offer the commands to an agent as MCP tools, over stdio.

    It makes up a name for the agent if it has none.
    """
    from handlers.shell.mcp import serve

    serve(session.named_client())


@main.command()
@click.option("--only", type=click.Choice(["web", "worker"]), help="Run one part, and not both.")
def serve(only: str | None) -> None:
    """Run the app. The first time, it prints a link that registers it with GitHub.

    It listens on HOST and PORT. Without DATABASE_URL it starts a PostgreSQL of its own.
    """
    from handlers import process

    process.run(process.serve(only), log_level="INFO")


@main.command()
@as_json
def credentials(as_json: bool) -> None:
    """Print the registered app's secrets as environment variables, for a host."""
    from handlers import process

    if variables := process.run(process.credentials()):
        lines = (f"{name}={value}" for name, value in variables.items())
        click.echo(json.dumps(variables) if as_json else "\n".join(lines))


@main.command()
@as_json
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
def backup(file: Path, as_json: bool) -> None:
    """Save the database to FILE, which only you can read. The server may be running."""
    from handlers import backups

    backups.save(file)
    click.echo(json.dumps({"file": str(file)}) if as_json else f"Saved the database to {file}.")


@main.command()
@as_json
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--move", is_flag=True, help="Dibs has not run since the backup, so nothing is lost.")
def restore(file: Path, move: bool, as_json: bool) -> None:
    """Load a backup into an empty database.

    What was asked since the backup is not obeyed again, and queues that hold anything are paused.
    """
    from handlers import backups

    backups.load(file, rewinds=not move)
    check = "" if move else " Check each paused queue before you resume it."
    done = f"Restored {file}. Start Dibs.{check}"
    click.echo(json.dumps({"file": str(file)}) if as_json else done)


@main.command()
@as_json
@click.option("--lose-deliveries", type=PROBABILITY, default=0, help="The share that is lost.")
@click.option("--repeat-deliveries", type=PROBABILITY, default=0, help="The share sent twice.")
@click.option("--reorder-deliveries", type=PROBABILITY, default=0, help="The share sent late.")
@click.option("--server-errors", type=PROBABILITY, default=0, help="The share of calls that fail.")
@click.option("--latency", type=click.FloatRange(0, 60), default=0, help="Seconds for each call.")
@click.option(
    "--rate-limits", is_flag=True, help="Enforce GitHub's limits, and pace Dibs's writes."
)
def sandbox(as_json: bool, **faults: float) -> None:
    """Run the app against a local stand-in for GitHub, until stopped."""
    import asyncio

    from handlers import process
    from handlers.playground import playground

    async def run() -> None:
        async with playground(faults=faults) as running:
            click.echo(json.dumps(running.addresses(), indent=None if as_json else 2))
            if not as_json:
                click.echo("The sandbox is ready. Ctrl-C stops it and deletes it.", err=True)
            await asyncio.Future()

    process.run(run())


@main.command()
@as_json
@click.option("--dashboard", is_flag=True, help="Show it on the dashboard too, until stopped.")
def demo(as_json: bool, dashboard: bool) -> None:
    """Watch eight agents work on one repository through Dibs. It needs no account."""
    from handlers import process
    from handlers.demo import run_demo, run_with_dashboard

    if dashboard and as_json:
        raise click.UsageError("--dashboard stays open, so it has no summary for --json.")
    if dashboard:
        process.run(run_with_dashboard())
        return
    summary = process.run(run_demo(narrate_on_stderr=as_json))
    if summary and as_json:
        click.echo(json.dumps(summary))
    raise SystemExit(0 if summary and summary["ok"] else 1)
