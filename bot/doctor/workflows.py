"""The little that the doctor reads of an Actions workflow."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from yaml.constructor import BaseConstructor, ConstructorError

from bot.yaml_files import ConfigError, compose

MAX_BYTES = 128 * 1024
MAX_FILTERS, MAX_FILTER_LENGTH = 50, 256

_ABOUT_THE_PULL = re.compile(
    r"\b(?:title|semantic|conventional|commitlint|cla|dco|labels?|labeler|sign(?:ed)?.off)\b",
    re.IGNORECASE,
)
_DEPLOYS = re.compile(r"\b(?:deploy|publish|release)", re.IGNORECASE)


@dataclass(frozen=True)
class Workflow:
    name: str
    triggers: dict[str, Any]
    jobs: dict[str, dict[str, Any]]  # By the name of the check that each makes.
    has_concurrency: bool

    def runs_on_push(self, branch: str) -> bool:
        if "push" not in self.triggers:
            return False
        filters = _mapping(self.triggers["push"])
        if "branches" in filters:
            return _selects(filters["branches"], branch)
        if "branches-ignore" in filters:
            return not _selects(filters["branches-ignore"], branch)
        return filters.keys().isdisjoint({"tags", "tags-ignore"})

    @property
    def runs_on_pulls(self) -> bool:
        return not self.triggers.keys().isdisjoint({"pull_request", "pull_request_target"})

    @property
    def deploys(self) -> bool:
        named = any(_DEPLOYS.search(name) for name in (self.name, *self.jobs))
        return named or any("environment" in job for job in self.jobs.values())


def is_about_the_pull(check: str) -> bool:
    """Whether, by its name, it judges a pull request's title, author or labels and not its code."""
    return bool(_ABOUT_THE_PULL.search(check.replace("_", " ")))


def read(path: str, text: str) -> Workflow | None:
    try:
        node = compose(text.encode(), MAX_BYTES)
        root = _mapping(node and BaseConstructor().construct_document(node))
    except (ConfigError, ConstructorError):
        return None
    on = root.get("on")
    jobs = {key: _mapping(job) for key, job in _mapping(root.get("jobs")).items()}
    return Workflow(
        _text(root.get("name")) or path,
        _mapping(on) or dict.fromkeys(_texts(on)),
        {_text(job.get("name")) or key: job for key, job in jobs.items()},
        any("concurrency" in each for each in (root, *jobs.values())),
    )


def _selects(patterns: object, branch: str) -> bool:
    """The last pattern that matches decides. Only `**` crosses a slash."""
    selected = False
    for pattern in _texts(patterns)[:MAX_FILTERS]:
        plain = pattern.removeprefix("!")
        same_depth = "**" in plain or plain.count("/") == branch.count("/")
        if same_depth and len(plain) <= MAX_FILTER_LENGTH and fnmatchcase(branch, plain):
            selected = plain == pattern
    return selected


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _texts(value: object) -> list[str]:
    return list(filter(None, map(_text, value if isinstance(value, list) else [value])))
