"""Gates that wait for a workflow run: a given one, or a workflow's next."""

import re
from collections.abc import AsyncIterator
from fnmatch import fnmatchcase

from bot.gates.model import RUN, Aim, Condition, Reading
from bot.github import runs
from bot.github.errors import NotFound
from bot.github.runs import Run, Workflow
from bot.markdown import code, link, series
from bot.queue.candidates import is_candidate
from bot.refusal import Refused
from bot.repo import Repo

ANY_BRANCH = "*"
_ADDRESS = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/actions/(?:runs|workflows)/([^/?#]+)\S*")
_ID = re.compile(r"[0-9]{1,18}")
_WILDCARD = re.compile(r"[*?\[]")  # Git allows none of them in a name.


async def find(repo: Repo, text: str, own_branch: str | None) -> Aim:
    """`own_branch` is that of the pull request that the gate blocks."""
    if address := _ADDRESS.fullmatch(text):
        if address[1].lower() != repo.record.full_name.lower():
            raise Refused("That address is in another repository.", "Name a run of this one.")
        text = address[2]
    if not _ID.fullmatch(text):
        return await _next_run(repo, text, own_branch)
    try:
        run = await runs.read(repo.github, int(text))
    except NotFound:
        raise Refused(f"There is no workflow run {code(text)} here.", "Check the id.") from None
    return Aim(Condition(repo.id, RUN, str(run.id)), str(run.id), _reading(repo, run))


async def read(repo: Repo, condition: Condition) -> Reading | None:
    """None while a workflow has yet to run."""
    try:
        if condition.workflow:
            return await _read_workflow(repo, condition)
        return _reading(repo, await runs.read(repo.github, int(condition.key)))
    except NotFound:
        gone = "its workflow" if condition.workflow else f"run {condition.key}"
        return Reading("failed", f"{gone} no longer exists")


async def _read_workflow(repo: Repo, condition: Condition) -> Reading | None:
    """Any new run that passes will do: a later one may have cancelled the first."""
    new = _counted(repo, condition.workflow, condition.key, condition.after)
    readings = [_reading(repo, run) async for run in new]
    passed = [reading for reading in readings if reading.state == "open"]
    return next(iter(passed or readings), None)


def _is_own(repo: Repo, run: Run) -> bool:
    """A fork names its workflows and its branches as it likes."""
    return run.head_repository is not None and run.head_repository.id == repo.id


def _reading(repo: Repo, run: Run) -> Reading:
    name = link(f"run {run.id}", run.html_url)
    if run.name and _is_own(repo, run):
        name += f" of {code(run.name)}"
    if run.status != "completed" or run.conclusion == "action_required":
        return Reading("pending", f"{name} has to pass")
    if run.conclusion == "success":
        return Reading("open", f"{name} has passed")
    return Reading("failed", f"{name} ended in {code(run.conclusion)}")


async def _counted(repo: Repo, workflow: int, branches: str, after: int = 0) -> AsyncIterator[Run]:
    """Newest first. A queue's candidate does not count, since it may never land."""
    only = None if _WILDCARD.search(branches) else branches
    async for run in runs.of_workflow(repo.github, workflow, only):
        if run.run_number <= after:
            return
        branch = run.head_branch or ""
        ran_here = _is_own(repo, run) and run.conclusion != "skipped"
        tentative = is_candidate(branch) or run.event == "merge_group"
        if ran_here and not tentative and fnmatchcase(branch, branches):
            yield run


async def _next_run(repo: Repo, text: str, own_branch: str | None) -> Aim:
    workflow, branches = _choose(await runs.workflows(repo.github), text)
    last = await anext(runs.of_workflow(repo.github, workflow.id), None)
    branches = branches or await _usual_branch(repo, workflow, own_branch)
    where = "any branch" if branches == ANY_BRANCH else code(branches)
    return Aim(
        Condition(repo.id, RUN, branches, workflow.id, last.run_number if last else 0),
        f"{workflow.file}@{branches}",
        Reading("pending", f"the next run of {code(workflow.name)} on {where} has to pass"),
    )


async def _usual_branch(repo: Repo, workflow: Workflow, own_branch: str | None) -> str:
    """The nearest branch on which the workflow is known to run, so that the gate can open."""
    for branch in filter(None, (own_branch, repo.record.default_branch)):
        if await anext(_counted(repo, workflow.id, branch), None):
            return branch
    return ANY_BRANCH


def _choose(workflows: list[Workflow], text: str) -> tuple[Workflow, str]:
    """The workflow that `NAME` or `NAME@BRANCHES` means, and those branches."""
    for name, branches in ((text, ""), text.partition("@")[::2]):
        name = name.strip().casefold()
        found = (
            [each for each in workflows if name in (each.path.casefold(), each.file.casefold())]
            or [each for each in workflows if name == each.name.casefold()]
            or [each for each in workflows if name == each.file.rpartition(".")[0].casefold()]
        )
        if len(found) == 1:
            return found[0], branches.strip()
        if found:
            files = series(code(each.file) for each in found)
            raise Refused(f"{files} are all called {code(text)}.", "Name one by its file.")
    known = series(code(each.name) for each in workflows) or "none"
    raise Refused(f"There is no workflow {code(text)} here.", f"This repository has {known}.")
