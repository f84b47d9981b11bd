"""The command table, as subcommands of `dibs`."""

import re
import threading
import time
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from bot.commands import parameters, table
from bot.commands.declare import Command, Way
from bot.commands.results import Result
from handlers.shell import terminal
from handlers.shell.client import blocks, deadline_of, with_deadline
from handlers.shell.failed import Failed
from handlers.shell.program import examples, shared_options
from handlers.shell.session import Session

NOTICE_AFTER_SECONDS = 1

_SENTENCE = re.compile(r"-[^\s=]*\s")


def add_to(program: click.Group) -> None:
    groups: dict[str, click.Group] = {"": program}
    for kind in table.COMMANDS.values():
        if Way.HTTP in kind.ways:
            group, _, name = kind.name.rpartition(" ")
            if group not in groups:
                groups[group] = click.Group(group, params=shared_options())
                program.add_command(groups[group])
            groups[group].add_command(Subcommand(name, kind))
    for group in filter(None, groups):
        groups[group].help = f"The {group} commands: {', '.join(groups[group].commands)}."


class Subcommand(click.Command):
    def __init__(self, name: str, kind: type[Command]) -> None:
        summary = kind.__doc__
        super().__init__(name, help=summary, short_help=summary, epilog=examples(kind.examples))
        self.kind = kind

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """Worked out only for the command that runs."""
        if not self.params:
            own = parameters.parser(self.kind, Way.HTTP).params
            self.params = [each for each in own if each.name != "as"] + shared_options()
        return super().get_params(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A quoted sentence is text even if it starts with a dash. The space is stripped again."""
        return super().parse_args(ctx, [f" {a}" if _SENTENCE.match(a) else a for a in args])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        arguments = self._arguments(ctx)
        return [
            "[OPTIONS]",
            *(f"{a.metavar}" if a.required else f"[{a.metavar}]" for a in arguments),
        ]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        described = msgspec.json.schema(self.kind)["$defs"][self.kind.__name__]["properties"]
        if arguments := self._arguments(ctx):
            with formatter.section("Arguments"):
                formatter.write_dl(
                    [(a.name.upper(), described[a.name]["description"]) for a in arguments]
                )
        super().format_options(ctx, formatter)

    def _arguments(self, ctx: click.Context) -> list[click.Argument]:
        return [each for each in self.get_params(ctx) if isinstance(each, click.Argument)]

    def invoke(self, ctx: click.Context) -> int:
        session: Session = ctx.obj
        if self.kind is table.Help:  # It needs no server.
            return _help(session, ctx.find_root(), ctx.params["command"])
        try:
            command = parameters.build(self.kind, ctx.params | self._defaults(ctx))
        except msgspec.ValidationError as error:
            raise click.UsageError(str(error).replace("`$.", "`"), ctx) from None
        if isinstance(command, table.Watch):
            return _watch(session, command)
        result = _call(session, command)
        if isinstance(command, table.Doctor):
            from handlers.shell.worktrees.orphans import add_findings

            result = add_findings(session, result)
        session.answer(result)
        return 1 if getattr(result, "outcome", None) == "nothing_ready" else 0

    def _defaults(self, ctx: click.Context) -> dict[str, Any]:
        """In a worktree, what is left out is its task or its pull request."""
        session, given, manifest = ctx.obj, ctx.params, ctx.obj.manifest
        if manifest is None or given.get("component") or given.get("branch"):
            return {}
        positional = [each.name for each in self._arguments(ctx)]
        defaults: dict[str, Any] = {}
        if "task" in positional and given["task"] is None:
            defaults["task"] = manifest.task
        if "pr" in positional and given["pr"] is None:
            from handlers.shell.worktrees.work import Work

            defaults["pr"] = str(manifest.pull or Work.here(session).require_pull().number)
        if given.get("blocks") == ():
            defaults["blocks"] = (manifest.task,)
        return defaults


def _call(session: Session, command: Command) -> Any:
    client = session.client
    notice = threading.Timer(NOTICE_AFTER_SECONDS, session.notice, ["Waiting. Ctrl-C stops."])
    if blocks(command):
        notice.start()
    try:
        return client.call(command, session.meanwhile)
    finally:
        notice.cancel()


def _watch(session: Session, command: table.Watch) -> int:
    """It is meant to last until its timeout, so that is no failure."""
    deadline = deadline_of(command)
    try:
        found = session.client.call(command)
        while True:
            session.notice("")  # Passes on the news, and lets the next outage be announced.
            if session.as_json:
                for event in found.events:
                    click.echo(terminal.as_json(event))
            else:
                terminal.show(found.message)
            if time.monotonic() >= deadline:
                return 0
            onward = with_deadline(replace(command, after=found.cursor), deadline)
            found = session.client.wait(onward, deadline, session.meanwhile)
    except Failed as failed:
        if failed.failure.error != "timed_out":
            raise
        return 0


def _help(session: Session, context: click.Context, words: tuple[str, ...]) -> int:
    for word in " ".join(words).split():
        if isinstance(context.command, click.Group):
            name, command, _ = context.command.resolve_command(context, [word])
            assert command
            context = click.Context(command, context, name)
    if session.as_json:
        session.answer(Result(message=context.get_help()))
    else:
        click.echo(context.get_help())
    return 0
