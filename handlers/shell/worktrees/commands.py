"""The worktree commands. Each imports its work when it runs, so that `dibs` starts quickly."""

from collections.abc import Callable
from typing import Any

import click

from handlers.shell.program import examples, shared_options
from handlers.shell.session import Session


def _command(*shown: str) -> Callable[[Callable[..., None]], click.Command]:
    def declare(function: Callable[..., None]) -> click.Command:
        command = click.command(epilog=examples(shown))(click.pass_obj(function))
        command.params += shared_options()
        return command

    return declare


@_command("start --as ada --label bug", "start 412 --path 'src/auth/**'", "start 412 --here")
@click.argument("task", required=False)
@click.option("--here", is_flag=True, help="Adopt this worktree instead of making one.")
@click.option("--path", multiple=True, metavar="GLOB", help="Claim these files too.")
@click.option("--ttl", metavar="TIME", help="How long the lease lasts unrenewed, such as 2h.")
@click.option("--label", multiple=True, metavar="LABEL", help="Only tasks that have this label.")
@click.option("--without", multiple=True, metavar="LABEL", help="Only tasks that lack this label.")
@click.option("--role", metavar="NAME", help="What the agent is there for, such as reviewer.")
def start(session: Session, here: bool, **wish: Any) -> None:
    """Claim a task and make its worktree.

    With no TASK it takes the next one. It makes up a name for the agent if it has none. Only the
    worktree's path goes to standard output, so `cd "$(dibs start)"` takes you there.
    """
    from handlers.shell.worktrees import starting

    if wish["task"] is not None and (wish["label"] or wish["without"]):
        raise click.UsageError("--label and --without choose a task, so name none with them.")
    started = starting.start(session, starting.Wish(**wish), here=here)
    session.answer(started, err=True)
    if not session.as_json:
        click.echo(started.path)


@_command("push")
def push(session: Session) -> None:
    """Push this worktree's commits.

    The first time, it opens a draft pull request.
    """
    from handlers.shell.worktrees.work import Work

    session.answer(Work.here(session).push())


@_command("finish", "finish --queue", "finish --abandon")
@click.option("--queue", is_flag=True, help="Also queue it.")
@click.option("--abandon", is_flag=True, help="Close it, and give the task back.")
def finish(session: Session, queue: bool, abandon: bool) -> None:
    """Push, and mark the pull request ready for review."""
    from handlers.shell.worktrees.work import Work

    if queue and abandon:
        raise click.UsageError("Give --queue or --abandon, not both.")
    work = Work.here(session)
    session.answer(work.abandon() if abandon else work.finish(queue=queue))


@_command("gc", "gc --dry-run")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
def gc(session: Session, dry_run: bool) -> None:
    """Remove finished and orphaned worktrees and branches.

    It keeps whatever has uncommitted, untracked or unpushed work, and says so.
    """
    from handlers.shell.worktrees.sweeping import collect

    session.answer(collect(session, dry_run=dry_run))
