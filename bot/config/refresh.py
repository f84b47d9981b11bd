"""Reading the config from GitHub, and keeping the last good one in force."""

from collections.abc import Sequence
from typing import Any

from bot.briefing import library
from bot.change import Change
from bot.config.parse import parse
from bot.github import files, own_checks
from bot.markdown import code
from bot.publish import displays
from bot.queue import hints
from bot.repo import ConfigFile, Repo
from bot.store.jobs import Job, Kind
from bot.yaml_files import ConfigError

PATH = ".github/dibs.yml"


async def refresh(repo: Repo) -> Repo:
    """Also starts work on a repository that was chosen by name or has a config of its own."""
    sources = await files.read(repo.github, PATH)
    own, shared = sources.repository, sources.shared
    inherited = shared.object if shared and shared != own else None
    before = {file.path: file for file in repo.record.config_files}
    layers = {f"the owner's {code(PATH)}": inherited, code(PATH): own.object}
    after = tuple(_read(path, blob, before.get(path)) for path, blob in layers.items() if blob)
    starting = not repo.record.active and bool(repo.record.selected or own.object)
    if starting or repo.record.active:
        await library.compare(repo, sources)
    if after == repo.record.config_files and not starting:
        return repo

    errors = [file.error for file in after if file.error]
    async with repo.change() as change:
        if not await _replace(change, repo.record.config_files, after):
            change.request(Kind.CONFIG)  # Another job stored a reading, and either may be older.
        elif after != repo.record.config_files:
            change.log("config.changed", errors=errors)
        if starting:
            await change.activate()
        await hints.config_changed(change)
        if not errors:  # An error is not worth an edit to every status comment.
            change.show(await displays.open_threads(change.db, repo.id))
        elif own.default_branch_ref and (starting or repo.record.active):
            change.request(Kind.CONFIG_REPORT, own.default_branch_ref.target.oid)
    return await repo.reload()


async def report(repo: Repo, sha: str) -> None:
    """A job of its own, so that a config takes effect even while GitHub takes no writes."""
    if summary := "\n\n".join(repo.config_problems):
        title = "The config has an error"
        check = own_checks.Report(own_checks.CONFIG, sha, "failure", title, summary)
        await own_checks.send(repo.github, check)


async def _replace(change: Change, old: Sequence[ConfigFile], new: Sequence[ConfigFile]) -> bool:
    return bool(
        await change.db.value(
            """UPDATE repositories SET config_files = $3 WHERE id = $1 AND config_files = $2
               RETURNING true""",
            change.repository,
            old,
            new,
        )
    )


def _read(path: str, blob: files.Blob, last: ConfigFile | None) -> ConfigFile:
    try:
        return ConfigFile(path, settings_in(blob), None)
    except ConfigError as fault:
        return ConfigFile(path, last.settings if last else None, str(fault))


def settings_in(blob: files.Blob) -> dict[str, Any]:
    if blob.text is None:
        raise ConfigError(None, 1, "it is not a UTF-8 text file")
    return parse(blob.text.encode())


async def request_refresh(repo: Repo, change: Change) -> None:
    """The file may have changed. If it is the owner's, it has for all the owner's repositories."""
    change.request(Kind.CONFIG)
    if repo.github.name == files.SHARED_REPOSITORY:
        siblings = await change.db.column(
            int,
            "SELECT id FROM repositories WHERE installation_id = $1 AND active AND reachable",
            repo.record.installation_id,
        )
        change.request_all(Job(sibling, Kind.CONFIG) for sibling in siblings)


async def start_work(repo: Repo) -> Repo:
    """On a repository's first command, under its config."""
    async with (await refresh(repo)).change() as change:
        await change.activate()
    return await repo.reload()
