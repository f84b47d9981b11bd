"""Commands add and remove entries, and events leave hints. All else is the queue's own turn's."""

from datetime import datetime

from msgspec import Struct

from bot.change import Change
from bot.queue.model import Build, Entry, State, Ticket
from bot.store.database import Queries
from bot.store.jobs import Kind
from bot.takeover import Overtaken


async def entry(db: Queries, repository: int, number: int) -> Entry | None:
    return await db.first(
        Entry, "SELECT * FROM entries WHERE repository = $1 AND number = $2", repository, number
    )


async def entries(db: Queries, repository: int, branch: str | None = None) -> list[Entry]:
    return await db.all(
        Entry,
        """SELECT * FROM entries WHERE repository = $1 AND branch = coalesce($2, branch)
           ORDER BY queued_at, id""",
        repository,
        branch,
    )


async def add_entry(change: Change, ticket: Ticket) -> Entry:
    fields = Ticket.__struct_fields__
    [added] = await change.db.all(
        Entry,
        f"""INSERT INTO entries (repository, progress, {", ".join(fields)})
            VALUES ($1, '{{}}', $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING *""",
        change.repository,
        *(getattr(ticket, name) for name in fields),
    )
    change.log(
        "queue.entered", pull=added.number, entry=added.id, head=added.head, by=added.queued_by
    )
    change.request(Kind.QUEUE, added.branch)
    return added


async def set_priority(change: Change, changed: Entry, priority: int) -> None:
    await change.db.run("UPDATE entries SET priority = $2 WHERE id = $1", changed.id, priority)
    change.log("queue.reprioritised", pull=changed.number, entry=changed.id, priority=priority)
    change.request(Kind.QUEUE, changed.branch)


async def remove_pull(change: Change, number: int) -> None:
    await change.db.run(
        "DELETE FROM entries WHERE repository = $1 AND number = $2", change.repository, number
    )


async def remove_entry(change: Change, removed: Entry) -> bool:
    """False if it had gone already."""
    return bool(await change.db.value("DELETE FROM entries WHERE id = $1 RETURNING 1", removed.id))


async def save_progress(db: Queries, saved: list[Entry]) -> None:
    await db.run(
        """UPDATE entries SET progress = new.progress
           FROM jsonb_to_recordset($1) AS new (id bigint, progress jsonb)
           WHERE entries.id = new.id AND entries.progress <> new.progress""",
        saved,
    )


async def spend_entry_hints(db: Queries, read: list[Entry]) -> None:
    """Hints that came after these entries were loaded still stand."""
    await db.run(
        """UPDATE entries SET hints = entries.hints - spent.hints, standing = NULL
           FROM jsonb_to_recordset($1) AS spent (id bigint, hints integer)
           WHERE entries.id = spent.id""",
        read,
    )


async def state(db: Queries, repository: int, branch: str) -> State:
    found = await db.column(
        State, "SELECT state FROM queues WHERE repository = $1 AND branch = $2", repository, branch
    )
    return found[0] if found else State()


async def save_state(change: Change, branch: str, saved: State) -> None:
    saved.version += 1
    if not await change.db.value(
        """INSERT INTO queues (repository, branch, state) VALUES ($1, $2, $3)
           ON CONFLICT (repository, branch) DO UPDATE SET state = $3
           WHERE coalesce((queues.state -> 'version')::bigint, 0) + 1 = $4 RETURNING true""",
        change.repository,
        branch,
        saved,
        saved.version,
    ):
        raise Overtaken


async def pause_reason(db: Queries, repository: int, branch: str) -> str | None:
    reason: str | None = await db.value(
        "SELECT paused FROM queues WHERE repository = $1 AND branch = $2", repository, branch
    )
    return reason


async def pauses(db: Queries, repository: int) -> dict[str, str]:
    """Why each paused branch is."""
    sql = """SELECT ARRAY[branch, paused] FROM queues WHERE repository = $1 AND paused IS NOT NULL
             ORDER BY branch"""
    return dict(await db.column(tuple[str, str], sql, repository))


async def set_pause(change: Change, branch: str, reason: str | None, by: str | None = None) -> None:
    await change.db.run(
        """INSERT INTO queues (repository, branch, paused) VALUES ($1, $2, $3)
           ON CONFLICT (repository, branch) DO UPDATE SET paused = $3""",
        change.repository,
        branch,
        reason,
    )
    change.log("queue.paused" if reason else "queue.resumed", branch=branch, reason=reason, by=by)
    change.request(Kind.QUEUE, branch)


class StoredBuild(Struct, frozen=True):
    build: Build
    hints: int


async def builds(db: Queries, repository: int, branch: str) -> list[StoredBuild]:
    return await db.all(
        StoredBuild,
        "SELECT * FROM builds WHERE repository = $1 AND branch = $2 ORDER BY id",
        repository,
        branch,
    )


async def next_build_id(db: Queries) -> int:
    return int(await db.value("SELECT nextval('build_ids')"))


async def save_builds(change: Change, branch: str, saved: list[Build]) -> None:
    """Store exactly these as the branch's builds."""
    await change.db.run(
        """WITH new AS (
               SELECT (build ->> 'id')::bigint AS id, build FROM jsonb_array_elements($3) AS build
           ), gone AS (
               DELETE FROM builds
               WHERE repository = $1 AND branch = $2 AND id NOT IN (SELECT id FROM new))
           INSERT INTO builds (id, repository, branch, build) SELECT id, $1, $2, build FROM new
           ON CONFLICT (id) DO UPDATE SET build = excluded.build
           WHERE builds.build <> excluded.build""",
        change.repository,
        branch,
        saved,
    )


async def note_run(db: Queries, repository: int, sha: str, run: int, *, going: bool) -> bool:
    """False if the commit is no build's."""
    return bool(
        await db.value(
            """UPDATE builds SET runs = array_remove(runs, $3) || $4::bigint[]
               WHERE repository = $1 AND build ->> 'sha' = $2 RETURNING true""",
            repository,
            sha,
            run,
            [run] if going else [],
        )
    )


async def runs_of(db: Queries, build: int) -> list[int]:
    return await db.column(int, "SELECT unnest(runs) FROM builds WHERE id = $1", build)


async def spend_build_hints(db: Queries, build: int, hints: int) -> None:
    await db.run("UPDATE builds SET hints = hints - $2 WHERE id = $1", build, hints)


class Slot(Struct, frozen=True):
    """A candidate pull request, which is reused from build to build."""

    branch: str
    used_at: datetime


async def slots(db: Queries, repository: int, base: str) -> list[Slot]:
    return await db.all(
        Slot, "SELECT * FROM slots WHERE repository = $1 AND base = $2", repository, base
    )


async def use_slot(db: Queries, repository: int, base: str, slot: Slot) -> None:
    await db.run(
        """INSERT INTO slots (repository, base, branch, used_at) VALUES ($1, $2, $3, $4)
           ON CONFLICT (repository, branch) DO UPDATE SET used_at = $4""",
        repository,
        base,
        slot.branch,
        slot.used_at,
    )


async def forget_slot(db: Queries, repository: int, branch: str) -> None:
    await db.run("DELETE FROM slots WHERE repository = $1 AND branch = $2", repository, branch)
