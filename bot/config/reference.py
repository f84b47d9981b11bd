"""The config's JSON Schema and its reference. `python -m bot.config.reference` rewrites both."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from msgspec import inspect as kinds

from bot.config.parse import bare
from bot.config.schema import Config
from bot.config.wording import expected
from bot.durations import describe_duration

_TABLE = re.compile(r"^\| Key \|.*\n(?:\|.*\n)+", re.MULTILINE)


def json_schema() -> dict[str, Any]:
    """msgspec's own would describe the parsed values, and not what may be written."""
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": ".github/dibs.yml"}
    return head | _schema(kinds.type_info(Config)) | {"type": ["object", "null"]}


def _schema(kind: kinds.Type) -> dict[str, Any]:
    match kind:
        case kinds.Metadata():
            return _schema(kind.type) | (kind.extra_json_schema or {})
        case kinds.StructType():
            return {
                "type": ["object", "boolean", "null"],
                "properties": {field.name: _schema(field.type) for field in kind.fields},
                "additionalProperties": False,
            }
        case kinds.DictType():
            return {"type": "object", "additionalProperties": _schema(kind.value_type)}
        case kinds.VarTupleType():
            return {"type": ["array", "string"], "items": {"type": "string"}}
        case kinds.UnionType():
            return {"anyOf": [_schema(kind.types[0]), {"type": "null"}]}
        case kinds.LiteralType():
            return {"enum": list(kind.values)}
        case kinds.IntType():
            return {"type": "integer", "minimum": kind.ge, "maximum": kind.le}
        case kinds.BoolType():
            return {"type": "boolean"}
    return {"type": "string"}


def table() -> str:
    rows = "".join(f"| {' | '.join(row)} |\n" for row in _rows(kinds.type_info(Config), ""))
    return f"| Key | Value | Default | Meaning |\n|---|---|---|---|\n{rows}"


def _rows(section: kinds.Type, prefix: str) -> Iterator[tuple[str, ...]]:
    assert isinstance(section, kinds.StructType)
    for field in section.fields:
        kind = bare(field.type)
        if isinstance(kind, kinds.StructType):
            yield from _rows(kind, f"{field.name}.")
        else:
            value = expected(kind.types[0] if isinstance(kind, kinds.UnionType) else kind)
            meaning = _schema(field.type)["description"]
            yield f"`{prefix}{field.name}`", value, _default(field.default), meaning


def _default(value: object) -> str:
    if isinstance(value, timedelta):
        return f"`{describe_duration(value)}`"
    return f"`{str(value).lower()}`" if isinstance(value, int | str) else "none"


if __name__ == "__main__":
    Path("docs/dibs.schema.json").write_text(json.dumps(json_schema(), indent=2) + "\n")
    page = Path("docs/config.md")
    page.write_text(_TABLE.sub(lambda _: table(), page.read_text("utf-8"), count=1), "utf-8")
