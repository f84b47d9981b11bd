"""Keeping the list of repositories in step with where the app is installed."""

from datetime import datetime, timedelta

from bot import cadence
from bot.app import App
from bot.github import installations as github
from bot.github.errors import NotFound
from bot.store import jobs
from bot.store.database import Queries
from bot.store.jobs import WHOLE_APP, Job, Kind

SURVEY_EVERY = timedelta(hours=1)
AWAIT_FIRST_EVERY = timedelta(seconds=3)  # An admin is watching, and no webhook will come.


async def survey(app: App) -> datetime:
    """Look at every installation that GitHub or the store knows of."""
    ids = {installation.id async for installation in github.installations(app.github.client)}
    known = await app.db.column(int, "SELECT installation_id FROM repositories WHERE reachable")
    looks = [Job(WHOLE_APP, Kind.INSTALLATION, str(id)) for id in ids.union(known)]
    await jobs.request(app.db, looks, app.clock.now())
    if not app.polls:
        return app.clock.now() + SURVEY_EVERY
    return app.clock.now() + (cadence.POLLED_SURVEY.among(len(known)) if ids else AWAIT_FIRST_EVERY)


async def refresh(app: App, installation_id: int) -> None:
    repositories, selected = await _read(app, installation_id)
    ids, now = [repository.id for repository in repositories], app.clock.now()
    async with app.db.transaction() as db:
        # A repository that comes back starts afresh: what was asked meanwhile asked nobody.
        await db.run(
            """UPDATE repositories
               SET active = false, adopted = false, since = $3, reconciled_to = $3
               WHERE id = ANY ($2) AND (NOT reachable OR installation_id <> $1)""",
            installation_id,
            ids,
            now,
        )
        changed = await db.column(
            int,
            """INSERT INTO repositories AS old
                   (id, full_name, clone_url, default_branch, installation_id, selected,
                    since, reconciled_to)
               SELECT *, $2, $3, $4, $4 FROM jsonb_to_recordset($1)
                   AS listed (id bigint, full_name text, clone_url text, default_branch text)
               ORDER BY id
               ON CONFLICT (id) DO UPDATE SET
                   full_name = excluded.full_name, clone_url = excluded.clone_url,
                   default_branch = excluded.default_branch, installation_id = $2,
                   selected = $3, reachable = true
               WHERE (old.clone_url, old.default_branch, old.installation_id, old.selected,
                      old.reachable) <> (excluded.clone_url, excluded.default_branch, $2, $3, true)
               RETURNING id""",
            repositories,
            installation_id,
            selected,
            now,
        )
        await db.run(
            """UPDATE repositories SET reachable = false
               WHERE installation_id = $1 AND reachable AND id <> ALL ($2)""",
            installation_id,
            ids,
        )
        await jobs.request(db, [Job(id, Kind.RECONCILE) for id in changed], now)


async def introduce(app: App, repository: int, installation_id: int, full_name: str) -> None:
    """Note a repository on a delivery's word, until `refresh` has GitHub's.

    Tokens are sent to its clone address, so that waits for GitHub's word.
    """
    await app.db.run(
        """INSERT INTO repositories
               (id, full_name, clone_url, default_branch, installation_id, since, reconciled_to)
           VALUES ($1, $2, '', '', $3, $4, $4) ON CONFLICT (id) DO NOTHING""",
        repository,
        full_name,
        installation_id,
        app.clock.now(),
    )


async def _read(app: App, installation_id: int) -> tuple[list[github.Repository], bool]:
    try:
        installation = await github.read_installation(app.github.client, installation_id)
    except NotFound:
        return [], False
    if installation.suspended_at:
        return [], False
    listed = github.repositories(app.github.installation(installation_id))
    writable = {repository.id: repository async for repository in listed if not repository.archived}
    return list(writable.values()), installation.repository_selection == "selected"


async def reconcile_all(db: Queries, now: datetime) -> None:
    """At start: anything may have happened while no process was listening."""
    ids = await db.column(int, "SELECT id FROM repositories WHERE reachable AND active")
    upkeep = [Job(WHOLE_APP, Kind.SURVEY), Job(WHOLE_APP, Kind.TIDY)]
    await jobs.request(db, upkeep + [Job(id, Kind.RECONCILE) for id in ids], now)
