"""A command's declared arguments as click's parameters, and a command from their values."""

from functools import cache
from typing import Any

import click
import msgspec
from msgspec import inspect

from bot import typed
from bot.commands.declare import Command, Way


@cache
def fields(command: type[Command], way: Way) -> tuple[inspect.Field, ...]:
    """The arguments that the command takes on this way in."""
    info = inspect.type_info(command)
    assert isinstance(info, inspect.StructType)
    return tuple(field for field in info.fields if way in _notes(field).get("ways", Way.ALL))


@cache
def parser(command: type[Command], way: Way = Way.COMMENT) -> click.Command:
    return click.Command(
        command.name,
        params=[_parameter(field) for field in fields(command, way)],
        help=command.__doc__,
        add_help_option=False,
        context_settings={
            "token_normalize_func": str.lower,
            "ignore_unknown_options": bool(free_text(command)),
        },
    )


def build(command: type[Command], values: dict[str, Any]) -> Command:
    """In JSON, a task is as often given as `12` as it is as `"12"`."""
    numeric = {field.encode_name for field in fields(command, Way.HTTP) if _is_number(field)}
    given = {
        name: value if name in numeric else _as_text(value)
        for name, value in values.items()
        if value is not None
    }
    if (rest := free_text(command)) and isinstance(given.get(rest), tuple):
        given[rest] = " ".join(values[rest]).strip()
    try:
        return msgspec.json.decode(msgspec.json.encode(given), type=command)
    except UnicodeError:  # A lone surrogate.
        raise msgspec.ValidationError("An argument is not valid UTF-8") from None


def free_text(command: type[Command]) -> str | None:
    """The name of the argument that takes the rest of the line, if one does."""
    return next((f.encode_name for f in fields(command, Way.HTTP) if _notes(f).get("rest")), None)


def _is_number(field: inspect.Field) -> bool:
    return isinstance(_kind(field), inspect.IntType)


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return [str(item) if type(item) is int else item for item in value]
    return str(value) if type(value) is int else value


def _kind(field: inspect.Field) -> inspect.Type:
    assert isinstance(field.type, inspect.Metadata)
    kind = field.type.type
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind  # The other is None.


def _notes(field: inspect.Field) -> dict[str, Any]:
    assert isinstance(field.type, inspect.Metadata)
    return (field.type.extra or {}) | (field.type.extra_json_schema or {})


def _parameter(field: inspect.Field) -> click.Parameter:
    kind, notes, name = _kind(field), _notes(field), field.encode_name
    many = isinstance(kind, inspect.VarTupleType)
    value_type: Any = integer if _is_number(field) else str
    metavar = notes.get("placeholder") or name.upper()
    if isinstance(kind, inspect.LiteralType):
        value_type = click.Choice(kind.values, case_sensitive=False)
        metavar = "|".join(map(str, kind.values))
    if notes.get("positional"):
        nargs = -1 if many or notes.get("rest") else 1
        return click.Argument(
            [name], type=value_type, required=field.required, nargs=nargs, metavar=metavar
        )
    flag, help = f"--{name.replace('_', '-')}", notes["description"]
    if isinstance(kind, inspect.BoolType):
        return click.Option([flag], is_flag=True, help=help)
    return click.Option([flag], type=value_type, multiple=many, metavar=metavar, help=help)


def integer(text: str) -> int:
    """Gates and decisions are shown as `#3`."""
    try:
        return int(typed.keyword(text).removeprefix("#"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a whole number.") from None
