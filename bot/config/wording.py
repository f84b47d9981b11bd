"""What a setting should have been, and what it was."""

from collections.abc import Iterator
from difflib import get_close_matches

import yaml
from msgspec import inspect as kinds

from bot.markdown import code


def expected(kind: kinds.Type) -> str:
    match kind:
        case kinds.BoolType():
            return "`true` or `false`"
        case kinds.IntType():
            bounds = {"from": kind.ge, "to": kind.le}
            words = (f" {word} {bound}" for word, bound in bounds.items() if bound is not None)
            return "a whole number" + "".join(words)
        case kinds.LiteralType():
            return "one of " + ", ".join(f"`{choice}`" for choice in kind.values)
        case kinds.TimeDeltaType():
            return "a duration"
        case kinds.VarTupleType():
            return "a list"
        case kinds.StructType() | kinds.DictType():
            return "`name: value` settings"
    return "one line of text"


def found(node: yaml.Node) -> str:
    if isinstance(node, yaml.ScalarNode):
        return code(node.value) if node.value.strip() else "nothing"
    return "a list" if isinstance(node, yaml.SequenceNode) else "nested settings"


def suggestion(name: str, kind: kinds.StructType, section: str, whole: kinds.Type) -> str:
    """The nearest setting, looking in the `whole` schema too, since indentation is easily lost."""
    here = {field.encode_name: full_key(section, field.encode_name) for field in kind.fields}
    known = dict(_settings(whole, "")) | here
    if nearest := get_close_matches(name, known, n=1):
        return f"did you mean `{known[nearest[0]]}`?"
    return "expected one of " + ", ".join(f"`{each}`" for each in here)


def _settings(kind: kinds.Type, section: str) -> Iterator[tuple[str, str]]:
    """Every setting's name and full key."""
    if isinstance(kind, kinds.StructType):
        for field in kind.fields:
            key = full_key(section, field.encode_name)
            yield field.encode_name, key
            yield from _settings(field.type, key)


def full_key(section: str, name: str) -> str:
    return f"{section}.{name}" if section else name
