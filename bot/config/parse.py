"""Reads `.github/dibs.yml` against the schema, and names the key and line of any mistake.

YAML only supplies the shape. The schema says what each scalar means, so a branch named `1.10` or
`no` stays text.
"""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
import yaml
from msgspec import inspect as kinds

from bot import globs, typed
from bot.config.schema import Config
from bot.config.wording import expected, found, full_key, suggestion
from bot.durations import parse_duration
from bot.yaml_files import ConfigError, compose, line_of

MAX_BYTES = 32 * 1024
MAX_ITEMS = 100
MAX_MISTAKES = 50

_BOOLEANS = yaml.SafeLoader.bool_values
_BRACKETED = re.compile(r"\([^()]*\)|\{[^{}]*\}")


def parse(source: bytes) -> dict[str, Any]:
    return parse_as(Config, source)


def parse_as(schema: type, source: bytes) -> dict[str, Any]:
    """The settings that one file sets, validated, as JSON-able builtins."""
    root = compose(source, MAX_BYTES)
    if root is None or _is_empty(root):
        return {}
    settings: dict[str, Any] = _read(root, kinds.type_info(schema), "")
    return settings


def scalars(source: bytes) -> dict[str, str]:
    """The top-level keys that have plain values, for a format that is not Dibs's own."""
    root = compose(source, MAX_BYTES)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return {
        _fold(key.value): typed.value(value.value)
        for key, value in pairs
        if isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.ScalarNode)
    }


def combine(*layers: Mapping[str, Any]) -> Config:
    """The defaults under parsed files. Later files win, key by key; lists are replaced whole."""
    settings: dict[str, Any] = {}
    for layer in layers:
        settings = _overlay(settings, layer)
    return msgspec.convert(settings, Config)


def _overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    return dict(below) | {
        key: _overlay(below.get(key, {}), value) if isinstance(value, Mapping) else value
        for key, value in above.items()
    }


def bare(kind: kinds.Type) -> kinds.Type:
    return kind.type if isinstance(kind, kinds.Metadata) else kind


def _read(node: yaml.Node, kind: kinds.Type, key: str) -> Any:
    match kind, node:
        case kinds.UnionType(), _:
            (present,) = (each for each in kind.types if not isinstance(each, kinds.NoneType))
            return None if _is_empty(node) else _read(node, present, key)
        case kinds.StructType(), yaml.MappingNode():
            return _read_section(node, kind, key)
        case kinds.StructType(), yaml.ScalarNode() if key and _fold(node.value) in _BOOLEANS:
            return {"enabled": _BOOLEANS[_fold(node.value)]}
        case kinds.DictType(), yaml.MappingNode():
            return _read_names(node, kind, key)
        case kinds.Metadata(extra={"globs": True}), _:
            try:
                return list(globs.parse_all(_read(node, kind.type, key)))
            except ValueError as error:
                raise _mistake(node, key, str(error).rstrip(".")) from error
        case kinds.Metadata(), _:
            return _read(node, kind.type, key)
        case kinds.VarTupleType(), yaml.SequenceNode() if len(node.value) > MAX_ITEMS:
            raise _mistake(node, key, f"a list can have {MAX_ITEMS} items")
        case kinds.VarTupleType(), yaml.SequenceNode():
            return [_read(item, kind.item_type, key) for item in node.value]
        case kinds.VarTupleType(), yaml.ScalarNode() if _may_be_several(node):
            raise _mistake(node, key, "put brackets around a list, or quotes around one value")
        case kinds.VarTupleType(), yaml.ScalarNode():
            return [_read(node, kind.item_type, key)]
        case _, yaml.ScalarNode() if "\N{REPLACEMENT CHARACTER}" in node.value:
            raise _mistake(node, key, "unreadable character; save the file as UTF-8")
        case _, yaml.ScalarNode():
            try:
                value = _read_scalar(typed.value(node.value), kind)
            except ValueError as error:
                raise _mistake(node, key, f"{error}, got {found(node)}") from error
            if value is not None:
                return value
    raise _mistake(node, key, f"expected {expected(kind)}, got {found(node)}")


def _read_section(node: yaml.MappingNode, kind: kinds.StructType, section: str) -> dict[str, Any]:
    fields = {_fold(field.encode_name): field for field in kind.fields}
    whole = kinds.type_info(Config) if section else kind  # Only the config has sections.
    settings: dict[str, Any] = {}
    lines: dict[str, int] = {}

    def read_setting(label: yaml.Node, value: yaml.Node) -> None:
        if not isinstance(label, yaml.ScalarNode):
            raise _mistake(label, section, f"expected a setting's name, got {found(label)}")
        name = _fold(label.value)
        key = full_key(section, label.value)
        if name not in fields:
            raise _mistake(label, key, f"unknown setting; {suggestion(name, kind, section, whole)}")
        if name in lines:
            raise _mistake(label, key, f"already set on line {lines[name]}")
        lines[name] = line_of(label)
        field = fields[name]
        if isinstance(bare(field.type), kinds.UnionType) or not _is_empty(value):
            settings[field.encode_name] = _read(value, field.type, key)

    mistakes: list[ConfigError] = []
    for label, value in node.value:
        try:
            read_setting(label, value)
        except ConfigError as mistake:
            mistakes += [mistake, *mistake.later]
            if len(mistakes) >= MAX_MISTAKES:
                break
    if mistakes:
        mistakes[0].later = mistakes[1:]
        raise mistakes[0]
    return settings


def _read_names(node: yaml.MappingNode, kind: kinds.DictType, section: str) -> dict[str, Any]:
    """Settings under names of the user's own, which like labels have no letter case."""
    settings: dict[str, Any] = {}
    for label, value in node.value:
        name = _read(label, kind.key_type, section).lower()
        if name in settings:
            raise _mistake(label, full_key(section, name), "already set")
        settings[name] = _read(value, kind.value_type, full_key(section, name))
    return settings


def _read_scalar(text: str, kind: kinds.Type) -> Any:
    """The value that `text` stands for, or None if it is not one of this kind."""
    match kind:
        case kinds.BoolType():
            return _BOOLEANS.get(_fold(text))
        case kinds.IntType() if re.fullmatch(r"[+-]?\d{1,18}", text):
            number = int(text)
            too_low = kind.ge is not None and number < kind.ge
            too_high = kind.le is not None and number > kind.le
            return None if too_low or too_high else number
        case kinds.LiteralType():
            return {_fold(str(choice)): choice for choice in kind.values}.get(_fold(text))
        case kinds.TimeDeltaType():
            return msgspec.to_builtins(parse_duration(text))
        case kinds.StrType() if text and text.isprintable():
            return text
    return None


def _fold(name: str) -> str:
    return typed.keyword(name).replace("-", "_").replace(" ", "_")


def _is_empty(node: yaml.Node) -> bool:
    is_plain = isinstance(node, yaml.ScalarNode) and not node.style
    return is_plain and node.value.lower() in {"", "~", "null"}


def _may_be_several(node: yaml.ScalarNode) -> bool:
    """`lint, test` may be two checks, but `test (3.12, linux)` is one."""
    return not node.style and "," in _BRACKETED.sub("", node.value)


def _mistake(node: yaml.Node, key: str, problem: str) -> ConfigError:
    return ConfigError(key or None, line_of(node), problem)
