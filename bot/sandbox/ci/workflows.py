"""Reading workflow files, and deciding which events start them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

import msgspec
import yaml

from bot.sandbox.ci.expressions import WorkflowError
from bot.sandbox.git import HEADS
from bot.sandbox.hub import Hub
from bot.sandbox.model import Repository, Workflow

_FOLDER = ".github/workflows"
_SKIP = re.compile(
    r"\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true$",
    re.IGNORECASE | re.MULTILINE,
)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
Names = str | list[str] | None


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else names or []


class Step(msgspec.Struct, rename="kebab"):
    run: Any = None
    env: dict[str, Any] = {}
    working_directory: str = "."
    continue_on_error: bool = False
    condition: Any = msgspec.field(default=None, name="if")


class JobSpec(msgspec.Struct):
    name: str | None = None
    needs: Names = None
    env: dict[str, Any] = {}
    steps: list[Step] = []
    condition: Any = msgspec.field(default=None, name="if")

    @property
    def prerequisites(self) -> list[str]:
        return _listed(self.needs)


class Filters(msgspec.Struct, rename="kebab"):
    types: Names = None
    branches: Names = None
    branches_ignore: Names = None
    tags: Names = None
    tags_ignore: Names = None
    paths: Names = None
    paths_ignore: Names = None

    def admit(self, ref: str, paths: Iterable[str], action: str | None) -> bool:
        """`ref` is the one pushed, or a pull request's base."""
        if action and action not in (_listed(self.types) or ("opened", "synchronize", "reopened")):
            return False
        branches, tags = (self.branches, self.branches_ignore), (self.tags, self.tags_ignore)
        is_branch = ref.startswith(HEADS)
        own, other = (branches, tags) if is_branch else (tags, branches)
        if (any(other) and not any(own)) or not _passes(ref.split("/", 2)[2], *own):
            return False
        if is_branch and (self.paths or self.paths_ignore):
            return any(_passes(path, self.paths, self.paths_ignore) for path in paths)
        return True


class WorkflowSpec(msgspec.Struct):
    on: str | list[str] | dict[str, Any]
    jobs: dict[str, JobSpec]
    name: str | None = None
    env: dict[str, Any] = {}

    def filters(self, event: str) -> Filters | None:
        events = self.on if isinstance(self.on, dict) else dict.fromkeys(_listed(self.on))
        return msgspec.convert(events[event] or {}, Filters) if event in events else None


@lru_cache(maxsize=128)
def parse(source: str) -> WorkflowSpec:
    """Read a workflow, and put its jobs in an order that honours `needs`."""
    try:
        document = yaml.safe_load(source)
        if isinstance(document, dict) and True in document:
            document["on"] = document.pop(True)  # YAML 1.1 reads a bare `on` as true.
        spec = msgspec.convert(document, WorkflowSpec)
        spec.filters("push")
        spec.filters("pull_request")
        graph = {key: job.prerequisites for key, job in spec.jobs.items()}
        spec.jobs = {key: spec.jobs[key] for key in TopologicalSorter(graph).static_order()}
    except (yaml.YAMLError, msgspec.ValidationError, CycleError, KeyError) as error:
        raise WorkflowError(f"Invalid workflow file: {error}") from None
    return spec


def workflows_at(hub: Hub, repo: Repository, sha: str) -> dict[Workflow, WorkflowSpec | None]:
    """A commit's workflows, each with what it says, or with None if it is invalid."""
    folder = repo.git.entry(sha, _FOLDER)
    if not folder or repo.git.kind(folder.sha) != "tree":
        return {}
    result = {}
    for name, _ in repo.git.entries(folder.sha):
        if name.endswith((".yml", ".yaml")):
            path = f"{_FOLDER}/{name}"
            try:
                spec = parse(repo.git.text(sha, path) or "")
            except WorkflowError:
                spec = None
            new = Workflow(hub.next_id(), (spec and spec.name) or path, path, hub.now())
            result[repo.workflows.setdefault(path, new)] = spec
    return result


def asks_to_skip(message: str) -> bool:
    return _SKIP.search(message) is not None


def _passes(name: str, only: Names, ignored: Names) -> bool:
    return _selected(name, only) if only else not _selected(name, ignored)


def _selected(name: str, patterns: Names) -> bool:
    """The last pattern that matches decides. Actions' `?` and `+` repeat, unlike a glob's."""
    for pattern in reversed(_listed(patterns)):
        parts = re.findall(r"\*\*/?|\[[\w-]+\]|.", pattern.removeprefix("!"))
        expression = "".join(
            _WILDCARDS.get(part) or (part if len(part) > 1 else re.escape(part)) for part in parts
        )
        if re.fullmatch(expression.lstrip("?+"), name):
            return not pattern.startswith("!")
    return False
