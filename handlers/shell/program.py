"""What all of `dibs` shares: two options, examples in its help, and how a run ends."""

import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, NoReturn

import click

from bot.commands.results import ErrorKind, Failure
from bot.commands.table import COMMANDS
from bot.commands.words import from_shell
from bot.markdown import code
from handlers.shell.failed import Failed
from handlers.shell.session import Session

# As a shell reports a program that SIGINT or SIGPIPE has ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


class Program(click.Group):
    def main(  # type: ignore[override]
        self, args: Sequence[str] | None = None, prog_name: str | None = None, **extra: Any
    ) -> NoReturn:
        words = from_shell(list(sys.argv[1:] if args is None else args))
        # Known before parsing, so that wrong usage is answered in JSON too.
        session = Session(as_json="--json" in map(str.lower, takewhile("--".__ne__, words)))
        try:
            exit_code = super().main(words, "dibs", standalone_mode=False, obj=session, **extra)
        except click.Abort:
            exit_code = INTERRUPTED
        except click.ClickException as error:
            error.show()
            exit_code = error.exit_code
            if session.as_json:
                kind: ErrorKind = "usage" if isinstance(error, click.UsageError) else "refused"
                session.answer(Failure(kind, message=error.format_message()))
        sys.exit(exit_code or 0)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            # A name of two words may come as one argument.
            return super().resolve_command(ctx, [*args[0].split(" ", 1), *args[1:]])
        except click.NoSuchCommand as error:  # Click would not look inside the groups.
            nearest = get_close_matches(error.command_name, {*self.commands, *COMMANDS}, n=1)
            raise click.NoSuchCommand(error.command_name, possibilities=nearest, ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return self._invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # For the last flush.
            return PIPE_CLOSED

    def _invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Failed as error:
            failed = error
        except BrokenPipeError:
            raise
        except UnicodeEncodeError:
            failed = Failed.because("usage", "An argument is not valid UTF-8.")
        except OSError as error:
            failed = Failed.because("refused", f"{code(error, limit=500)}.")
        ctx.obj.answer(failed.failure, err=True)
        return failed.exit_code


def shared_options(*, json: bool = True) -> list[click.Parameter]:
    """They are taken before or after a command's name."""
    name = click.Option(
        ["--as"], metavar="NAME", expose_value=False, callback=_act_as, help="The agent to act as."
    )
    as_json = click.Option(
        ["--json"], is_flag=True, expose_value=False, help="Print JSON and nothing else."
    )
    return [name, as_json] if json else [name]


def examples(lines: Sequence[str]) -> str:
    """An epilog. `\\b` keeps click from wrapping it."""
    return "\n".join(["\b", "Examples:", *(f"  dibs {line}" for line in lines)])


def _act_as(context: click.Context, option: click.Parameter, name: str | None) -> None:
    if name and context.obj:
        context.obj.given_name = name
