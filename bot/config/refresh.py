"""Reading the config from GitHub, and keeping the last good one in force."""

from bot.change import Change
from bot.config.parse import ConfigError, parse
from bot.github import files, own_checks
from bot.markdown import code
from bot.publish import displays
from bot.queue import hints
from bot.repo import ConfigFile, Repo
from bot.store.jobs import Job, Kind

PATH = ".github/dibs.yml"


async def refresh(repo: Repo) -> Repo:
    """Also starts work on a repository that was chosen by name or has a config of its own."""
    sources = await files.read(repo.github, PATH)
    own, shared = sources.repository, sources.shared
    before = {file.path: file for file in repo.record.config_files}
    layers = {f"the owner's {code(PATH)}": shared and shared.object, code(PATH): own.object}
    after = tuple(_read(path, blob, before.get(path)) for path, blob in layers.items() if blob)
    starting = not repo.record.active and bool(repo.record.selected or own.object)
    if after == repo.record.config_files and not starting:
        return repo

    problems = [file.problem for file in after if file.error]
    if problems and own.default_branch_ref and (starting or repo.record.active):
        sha, title = own.default_branch_ref.target.oid, "The config has an error"
        report = own_checks.Report(own_checks.CONFIG, sha, "failure", title, "\n\n".join(problems))
        await own_checks.send(repo.github, report)

    async with repo.change() as change:
        await change.db.run(
            "UPDATE repositories SET config_files = $2 WHERE id = $1", repo.id, after
        )
        if after != repo.record.config_files:
            change.log("config.changed", errors=[file.error for file in after if file.error])
        if starting:
            await change.activate()
        await hints.config_changed(change)
        if not problems:  # An error is not worth an edit to every status comment.
            change.show(await displays.open_threads(change.db, repo.id))
    return await repo.reload()


def _read(path: str, blob: files.Blob, last: ConfigFile | None) -> ConfigFile:
    error = "it is not a UTF-8 text file"
    if blob.text is not None:
        try:
            return ConfigFile(path, parse(blob.text.encode()), None)
        except ConfigError as fault:
            error = str(fault)
    return ConfigFile(path, last.settings if last else None, error)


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
