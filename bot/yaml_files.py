"""YAML from a repository, within limits, and mistakes in it that name their line."""

from collections.abc import Iterable
from math import inf

import yaml

from bot.markdown import code

MAX_DEPTH = 20
MAX_VALUES = 10_000


class ConfigError(Exception):
    def __init__(self, key: str | None, line: int, problem: str) -> None:
        super().__init__(key, line, problem)
        self.key, self.line, self.problem = key, line, problem
        self.later: list[ConfigError] = []  # The other mistakes in the file.

    def __str__(self) -> str:
        key = f", {code(self.key)}" if self.key else ""
        return f"line {self.line}{key}: {self.problem}"


def compose(source: bytes, max_bytes: int) -> yaml.Node | None:
    """The file's shape. Every scalar is left as text."""
    if len(source) > max_bytes:
        raise ConfigError(None, 1, f"the file is over the limit of {max_bytes // 1024} KiB")
    source = source.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # Pasted from a web page.
    try:
        _measure(yaml.parse(source, yaml.CBaseLoader), max_bytes)
        root: yaml.Node | None = yaml.compose(source, yaml.CBaseLoader)
    except yaml.reader.ReaderError as error:
        line = source.count(b"\n", 0, error.position) + 1
        raise ConfigError(None, line, "unreadable character; save the file as UTF-8") from error
    except UnicodeDecodeError as error:
        raise ConfigError(None, 1, "a tag's `%` escapes spell no character") from error
    except yaml.MarkedYAMLError as error:
        raise _explained(error, source) from error
    return root


def line_of(part: yaml.Node | yaml.Event) -> int:
    return part.start_mark.line + 1 if part.start_mark else 1


def _measure(events: Iterable[yaml.Event], max_bytes: int) -> None:
    """An alias counts as what it stands for. One inside its own anchor has no end."""
    values, size = 0, 0.0
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    for event in events:
        match event:
            case yaml.ScalarEvent():
                sizes[event.anchor] = len(event.value) or 1
                size += sizes[event.anchor]
            case yaml.AliasEvent():
                size += sizes.get(event.anchor, 0)
            case yaml.CollectionStartEvent():
                opened.append((event.anchor, size))
                sizes[event.anchor] = inf
                size += 1
            case yaml.CollectionEndEvent():
                anchor, before = opened.pop()
                sizes[anchor] = size - before
        values += isinstance(event, yaml.NodeEvent)
        if values > MAX_VALUES:
            raise ConfigError(None, line_of(event), f"over {MAX_VALUES:,} keys and values")
        if len(opened) > MAX_DEPTH:
            raise ConfigError(None, line_of(event), f"nested more than {MAX_DEPTH} levels deep")
        if size > max_bytes:
            problem = f"with its aliases written out, the file is over {max_bytes // 1024} KiB"
            raise ConfigError(None, line_of(event), problem)


def _explained(error: yaml.MarkedYAMLError, source: bytes) -> ConfigError:
    detail = ", ".join(filter(None, [error.context, error.problem]))
    # An unclosed quote or a missing colon is noticed lines after the place where it begins.
    begins_earlier = isinstance(error, yaml.scanner.ScannerError) and "tab" not in detail
    mark = (begins_earlier and error.context_mark) or error.problem_mark
    assert mark
    found = source.decode("utf-8-sig", "replace")[mark.index :][:3]
    if found.startswith("\t") or "a tab" in detail:
        problem = "YAML does not allow a tab here; use spaces"
    elif found == "```":
        problem = "this is a Markdown code fence; remove it"
    elif found.startswith(("*", "@", "`")):
        problem = f"a value that starts with {code(found[0])} needs quotes around it"
    else:
        problem = f"not valid YAML: {code(detail)}"
    return ConfigError(None, mark.line + 1, problem)
