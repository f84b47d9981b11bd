"""Checking the config that a pull request would bring in."""

from bot.change import Change
from bot.config.refresh import PATH, settings_in
from bot.github import files, own_checks
from bot.github.own_checks import Annotation, Report
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads.model import Sighting, Thread
from bot.yaml_files import ConfigError


def follow(change: Change, before: Thread | None, seen: Sighting) -> None:
    pull = seen.thread.pull
    is_new_head = pull and not (before and before.pull and before.pull.head == pull.head)
    if pull and is_new_head and seen.thread.is_open and PATH in seen.files:
        change.request(Kind.CONFIG_PROPOSAL, pull.head)


async def check(repo: Repo, sha: str) -> None:
    blob = await files.at(repo.github, sha, PATH)
    faults = _faults(blob) if blob else []
    annotations = tuple(Annotation(PATH, fault.line, str(fault)) for fault in faults)
    if faults:
        summary = "\n".join(f"- {fault}" for fault in faults)
        report = Report(own_checks.CONFIG, sha, "failure", "The config has an error", summary)
    else:
        summary = "It takes effect when it reaches the default branch."
        report = Report(own_checks.CONFIG, sha, "success", "The config is valid", summary)
    await own_checks.send(repo.github, report, annotations=annotations)


def _faults(blob: files.Blob) -> list[ConfigError]:
    try:
        settings_in(blob)
    except ConfigError as first:
        return [first, *first.later][: own_checks.MAX_ANNOTATIONS]
    return []
