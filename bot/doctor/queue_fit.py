"""Whether the default branch's protection, CI and files suit the queue."""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from bot.commands.results import Finding
from bot.config.refresh import PATH as CONFIG
from bot.doctor import workflows
from bot.doctor.workflows import MAX_BYTES, Workflow
from bot.github import trees
from bot.markdown import code, series
from bot.queue.candidates import WORKFLOWS, folder
from bot.queue.policy import Policy
from bot.queue.verdict import is_among
from bot.repo import Repo

CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_WORKFLOWS = 100

_WORKFLOW = re.compile(rf"{re.escape(WORKFLOWS)}/[^/]+\.ya?ml")
_LIKE_A_CONFIG = re.compile(r"(?:\.github/)?\.?dibs\.ya?ml(?:\.txt)?", re.IGNORECASE)


@dataclass(frozen=True)
class _Branch:
    name: str
    policy: Policy
    workflows: list[Workflow]
    paths: set[str]


async def findings(repo: Repo) -> AsyncIterator[Finding]:
    head = (await trees.head(repo.github)).default_branch_ref
    if head is None or not repo.config.queue.enabled:
        return
    files = await trees.files(repo.github, head.target.oid, vital=".github")
    small = [file for file in files if file.size <= MAX_BYTES]
    read = [file for file in small if _WORKFLOW.fullmatch(file.path)][:MAX_WORKFLOWS]
    texts = await trees.texts(repo.github, [file.sha for file in read])
    name = repo.record.default_branch
    rules = await repo.rules(name, fresh=True)
    branch = _Branch(
        name,
        Policy(repo.config.queue, rules, (await repo.app.identity()).id),
        list(filter(None, (workflows.read(f.path, texts.get(f.sha) or "") for f in read))),
        {file.path for file in files},
    )
    for check in (
        _unread_config,
        _protection,
        _triggers,
        _pull_only_checks,
        _code_owners,
        _deploys,
    ):
        for finding in check(branch):
            yield finding


def _unread_config(branch: _Branch) -> Iterator[Finding]:
    for path in sorted(filter(_LIKE_A_CONFIG.fullmatch, branch.paths - {CONFIG})):
        yield Finding("config", f"Dibs does not read {code(path)}.", f"Name it `{CONFIG}`.")


def _protection(branch: _Branch) -> Iterator[Finding]:
    policy = branch.policy
    if policy.obstacle:
        fix = "Change the branch's rules, or `queue.method`, or set `queue: false`."
        yield Finding("protection", policy.obstacle, fix)
    if policy.rules.strict and policy.config.landing != "fast-forward":
        yield Finding(
            "protection",
            f"{code(branch.name)} demands up-to-date branches, so they land one at a time.",
            "Switch that demand off. The queue tests on the latest base anyway.",
        )


def _triggers(branch: _Branch) -> Iterator[Finding]:
    config = branch.policy.config
    if config.candidates == "branch":
        candidate = f"{folder(branch.name)}/build-1"
        tested = any(each.runs_on_push(candidate) for each in branch.workflows)
        event = "a `push` to `dibs/**`"
    else:
        tested = any("pull_request" in each.triggers for each in branch.workflows)
        event = "`pull_request`"
    # Named checks with no workflow at all come from outside Actions, and cannot be seen here.
    elsewhere = branch.policy.candidate_checks and not branch.workflows
    if not (tested or elsewhere or config.allow_no_ci):
        yield Finding(
            "ci",
            f"No workflow runs on {event}, so unless other CI does, the queue lands nothing.",
            "Add that trigger to your tests' workflow, or set `queue.allow_no_ci: true`.",
        )


def _pull_only_checks(branch: _Branch) -> Iterator[Finding]:
    policy, spared = branch.policy, branch.policy.config.pull_only_checks
    counted = [check.name for check in policy.candidate_checks] or [
        name
        for each in branch.workflows
        if each.runs_on_pulls and policy.config.candidates == "pull-request"
        if not is_among(each.name, spared)
        for name in ([each.name] if workflows.is_about_the_pull(each.name) else each.jobs)
        if not is_among(name, spared)
    ]
    if names := list(filter(workflows.is_about_the_pull, counted)):
        yield Finding(
            "pull_only_checks",
            f"By its name, {series(map(code, names))} judges the pull request and not its code, "
            "so it may fail every candidate.",
            "List it under `queue.pull_only_checks`.",
        )


def _code_owners(branch: _Branch) -> Iterator[Finding]:
    has_code_owners = not branch.paths.isdisjoint(CODEOWNERS)
    if has_code_owners and branch.policy.config.candidates == "pull-request":
        yield Finding(
            "code_owners",
            "Code owners are asked to review the queue's candidates, once for each slot.",
            "To spare them, set `queue.candidates: branch`, and run CI on a `push` to `dibs/**`.",
        )


def _deploys(branch: _Branch) -> Iterator[Finding]:
    eager = [
        each.name
        for each in branch.workflows
        if each.deploys and each.runs_on_push(branch.name) and not each.has_concurrency
    ]
    if eager and branch.policy.config.landing == "merge-api":
        yield Finding(
            "deploys",
            f"{series(map(code, eager))} would run for each pull request of a batch, "
            "on trees that were tested only together.",
            "Give it a `concurrency` group that cancels, or set `queue.landing: fast-forward`.",
        )
