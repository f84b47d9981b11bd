"""From the words that people type to a command of the table."""

import difflib
import re
from itertools import takewhile

import click
import msgspec

from bot import typed
from bot.commands.declare import Command, Way
from bot.commands.parameters import build, free_text, parser
from bot.commands.table import COMMANDS, Help
from bot.commands.words import Word, split, without_asides
from bot.markdown import code, own_lines
from bot.refusal import Misused

MAX_COMMANDS = 20
MAX_LINE = 2000

_PREFIX = re.compile(r"/dibs(?:\s+|[:,]\s*|$)", re.IGNORECASE)
# Only a whole line: one that merely starts in bold is more likely to be explaining the command.
_EMPHASIZED = re.compile(r"(?P<marks>\*{1,3}|_{1,3})(?P<line>/.*)(?P=marks)[.!]?")
_IN_A_CLONE = ("start", "push", "finish", "gc")
_LONGEST_GUESSED = 40
_TOO_LONG = "…\n"  # Stands for all the commands of a comment that is past a limit.


def command_lines(comment: str) -> list[str]:
    """What follows each `/dibs` that starts a line. One past a limit is kept, to be refused."""
    if "dibs" not in comment.lower():
        return []
    lines = map(_without_emphasis, own_lines(comment, ticks=True))
    found = [line[prefix.end() :] for line in lines if (prefix := _PREFIX.match(line))]
    if len(found) > MAX_COMMANDS or _is_cut_short(comment):
        return [_TOO_LONG]
    return [line[: MAX_LINE + 1] for line in found]


def _without_emphasis(line: str) -> str:
    return found["line"] if (found := _EMPHASIZED.fullmatch(line)) else line


def _is_cut_short(comment: str) -> bool:
    """Whether what looks like a command lies past the lines that are read."""
    unread = comment.splitlines()[typed.MAX_LINES :]
    return any(_PREFIX.match(_without_emphasis(line)) for line in unread)


def parse(line: str) -> Command:
    if line == _TOO_LONG:
        limit = f"{MAX_COMMANDS} commands, in its first {typed.MAX_LINES:,} lines"
        raise Misused(f"A comment can hold {limit}.", "Split it up.")
    if len(line) > MAX_LINE:
        raise Misused(f"A command can have {MAX_LINE} characters.", "Shorten it.")
    words = split(line)
    if not words:
        return Help()
    if (name := typed.keyword(words[0].text)) in _IN_A_CLONE:
        raise Misused(f"`{name}` works on a clone.", f"Run `dibs {name}` in a shell there.")
    command, arguments = find([word.text for word in words])
    if Way.COMMENT not in command.ways:
        raise Misused(
            f"A comment cannot wait for an answer, as `{command.name}` does.",
            f"Run `dibs {command.name}` in a shell.",
        )
    arguments = (
        _with_text(command, line, words) if free_text(command) else without_asides(arguments)
    )
    if "--help" in takewhile("--".__ne__, arguments):
        return Help(tuple(command.name.split()))
    try:
        with parser(command).make_context(command.name, arguments) as context:
            return build(command, context.params)
    except (click.UsageError, msgspec.ValidationError) as error:
        problem = error.format_message() if isinstance(error, click.UsageError) else error
        raise Misused(code(problem), f"Usage: `/dibs {usage(command)}`.") from None


def _with_text(command: type[Command], line: str, spans: list[Word]) -> list[str]:
    """The arguments of one that takes free text. Its options count only before or after that."""
    words = [word.text for word in spans]
    parameters = parser(command).params
    flags = {flag for each in parameters for flag in _flags(each)}
    before_text = sum(isinstance(each, click.Argument) for each in parameters) - 1

    def option_size(word: str) -> int:
        """How many words the option has that starts with this one, if any does."""
        flag, equals, _ = word.partition("=")
        return 0 if flag not in flags else 1 if equals else 2

    options: list[str] = []
    positional: list[str] = []
    start, end = len(command.name.split()), len(words)
    while start < end:
        if 0 < (size := option_size(words[start])) <= end - start:
            options += words[start : start + size]
        elif len(positional) < before_text:
            positional.append(words[start])
        else:
            break
        start += size or 1
    while sizes := [n for n in (1, 2) if n <= end - start and option_size(words[end - n]) == n]:
        end -= sizes[0]
    if end - start == 1 and spans[start].is_quoted:  # Quotes around all of it are no part of it.
        positional.append(words[start])
    elif start < end:
        positional.append(line[spans[start].start : spans[end - 1].end])
    if " ".join(positional).lower() == "--help":
        return positional
    return [*options, *words[end:], "--", *positional]


def find(words: list[str]) -> tuple[type[Command], list[str]]:
    """The command that these words start with, and the rest of them."""
    lowered = [typed.keyword(word[:_LONGEST_GUESSED]) for word in words[:2]]
    for length in (2, 1):
        if command := COMMANDS.get(" ".join(lowered[:length])):
            return command, words[length:]
    spellings = (" ".join(lowered), lowered[0])
    likeness, nearest = max(
        (difflib.SequenceMatcher(None, spelling, name).ratio(), name)
        for spelling in spellings
        for name in COMMANDS
    )
    group = any(name.startswith(f"{lowered[0]} ") for name in COMMANDS)
    guess = f"Did you mean `/dibs {nearest}`? " if likeness >= 0.5 else ""
    raise Misused(
        f"There is no command {code(spellings[0 if group else 1])}.",
        f"{guess}`/dibs help` lists them all.",
    )


def usage(command: type[Command], way: Way = Way.COMMENT) -> str:
    parts = [command.name]
    for parameter in parser(command, way).params:
        if parameter.name != "as":
            text = " ".join(filter(None, [*_flags(parameter), parameter.metavar]))
            repeats = "…" if parameter.multiple else ""
            parts.append(text if parameter.required else f"[{text}]{repeats}")
    return " ".join(parts)


def _flags(parameter: click.Parameter) -> list[str]:
    return parameter.opts if isinstance(parameter, click.Option) else []
