"""The kinds of gate: how each names its target, and how it reads its condition."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot import tasks
from bot.gates.model import Reading
from bot.github import runs
from bot.github.errors import NotFound
from bot.markdown import code, link
from bot.repo import Repo
from bot.threads import sighting

PULL = "gh:pr"
RUN = "gh:run"

_RUN = re.compile(r"(?:https?://[^/]+/([^/]+/[^/]+)/actions/runs/)?([0-9]{1,18})(?:[/?#]\S*)?")


@dataclass(frozen=True)
class GateKind:
    noun: str
    example: str
    parse: Callable[[str, str], str]  # From what was typed and the repository, or ValueError.
    read: Callable[[Repo, str], Awaitable[Reading | None]]  # None: there is no such target.


def pull_reading(number: int, state: str) -> Reading:
    match state:
        case "merged":
            return Reading("open", f"#{number} has merged")
        case "closed":
            return Reading("failed", f"#{number} was closed without merging")
    return Reading("pending", f"#{number} has to merge")


def run_reading(run: runs.Run) -> Reading:
    name = link(f"run {run.id}", run.html_url) + (f" of {code(run.name)}" if run.name else "")
    if run.status != "completed" or run.conclusion == "action_required":
        return Reading("pending", f"{name} has to pass")
    if run.conclusion == "success":
        return Reading("open", f"{name} has passed")
    return Reading("failed", f"{name} ended in {code(run.conclusion)}")


def _parse_pull(text: str, repository: str) -> str:
    task = tasks.parse(text, repository)
    if tasks.number(task) is None:
        raise ValueError(f"{code(text)} is not a pull request's number.")
    return task


def _parse_run(text: str, repository: str) -> str:
    found = _RUN.fullmatch(text)
    if not found:
        raise ValueError(f"{code(text)} is not a workflow run's id or address.")
    if found[1] and found[1].lower() != repository.lower():
        raise ValueError(f"{code(text)} is in another repository.")
    return str(int(found[2]))


async def _read_pull(repo: Repo, target: str) -> Reading | None:
    seen = await sighting.read(repo, int(target))
    return pull_reading(int(target), seen.thread.state) if seen and seen.thread.pull else None


async def _read_run(repo: Repo, target: str) -> Reading | None:
    try:
        return run_reading(await runs.read(repo.github, int(target)))
    except NotFound:
        return None


KINDS = {
    PULL: GateKind("pull request", "12", _parse_pull, _read_pull),
    RUN: GateKind("workflow run", "9876543210", _parse_run, _read_run),
}
