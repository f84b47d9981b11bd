"""The core of Actions' expression language: contexts, literals, logic, equality and functions."""

import json
import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!]=|\S")
_EMBEDDED = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_STATUS_TEST = re.compile(r"\b(?:always|success|failure|cancelled)\(")
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


class WorkflowError(Exception):
    """A workflow that is wrong, or that asks for more than the sandbox can do."""


def text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _contains(whole: object, part: object) -> bool:
    if isinstance(whole, list):
        return any(_equal(item, part) for item in whole)
    return text(part).lower() in text(whole).lower()


_FUNCTIONS: dict[str, Callable[..., bool]] = {
    "always": lambda: True,
    "cancelled": lambda: False,  # A cancelled run starts nothing more.
    "contains": _contains,
    "startswith": lambda whole, part: text(whole).lower().startswith(text(part).lower()),
    "endswith": lambda whole, part: text(whole).lower().endswith(text(part).lower()),
}


def holds(condition: object, context: Mapping[str, Any], earlier: list[str | None]) -> bool:
    """Decide an `if`, given the conclusions of the jobs or steps that come before it."""
    source = _EMBEDDED.sub(r"\1", text(condition)) or "true"
    if not _STATUS_TEST.search(source):
        source = f"success() && ({source})"
    status = {
        "success": lambda: all(result == "success" for result in earlier),
        "failure": lambda: "failure" in earlier,
    }
    return bool(_Parser(source, context, {**_FUNCTIONS, **status}).evaluate())


def interpolate(value: object, context: Mapping[str, Any]) -> str:
    return _EMBEDDED.sub(
        lambda match: text(_Parser(match[1], context, _FUNCTIONS).evaluate()), text(value)
    )


def _equal(left: object, right: object) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    return left is right or _number(left) == _number(right)


def _number(value: Any) -> float:
    """What Actions compares values of unlike types by, so that `'1' == 1`."""
    try:
        return 0 if value in (None, "") else float(value)
    except (TypeError, ValueError):
        return math.nan


def _look_up(value: Any, path: list[str]) -> Any:
    if not path:
        return value
    if path[0] == "*":
        items = value.values() if isinstance(value, Mapping) else value or []
        return [_look_up(item, path[1:]) for item in items]
    return _look_up(value.get(path[0]), path[1:]) if isinstance(value, Mapping) else None


class _Parser:
    def __init__(
        self, source: str, context: Mapping[str, Any], functions: Mapping[str, Callable[..., bool]]
    ) -> None:
        self._tokens = deque(_TOKEN.findall(source))
        self._context = context
        self._functions = functions
        self._error = WorkflowError(f"Cannot evaluate `{source.strip()}`")

    def evaluate(self) -> Any:
        value = self._either()
        if self._tokens:
            raise self._error
        return value

    def _take(self, token: str) -> bool:
        if not self._tokens or self._tokens[0] != token:
            return False
        self._tokens.popleft()
        return True

    def _either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value or other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = value and other
        return value

    def _comparison(self) -> Any:
        value = self._operand()
        if self._take("=="):
            return _equal(value, self._operand())
        return not _equal(value, self._operand()) if self._take("!=") else value

    def _operand(self) -> Any:
        if self._take("!"):
            return not self._operand()
        if self._take("("):
            value = self._either()
            self._expect(")")
            return value
        token = self._tokens.popleft() if self._tokens else ""
        if len(token) > 1 and token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if _LITERAL.fullmatch(token):
            return json.loads(token)
        if not token[:1].isalpha():
            raise self._error
        return self._call(token) if self._take("(") else _look_up(self._context, token.split("."))

    def _call(self, name: str) -> bool:
        arguments = []
        if not self._take(")"):
            arguments.append(self._either())
            while self._take(","):
                arguments.append(self._either())
            self._expect(")")
        try:
            return self._functions[name.lower()](*arguments)
        except (KeyError, TypeError):
            raise self._error from None

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._error
