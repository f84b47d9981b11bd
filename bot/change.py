"""One transaction on a repository: its state, its event log, and what must follow."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from bot.store import jobs
from bot.store.database import Queries
from bot.store.jobs import Job, Kind

# What is done while Dibs is starting on a repository still counts.
START_GRACE = timedelta(minutes=5)
EVENTS_CHANNEL = "dibs_events"  # Told a repository's id whenever its log grows.


class Change:
    """Holds the repository's lock, so it must not wait on GitHub."""

    def __init__(self, db: Queries, repository: int, now: datetime) -> None:
        self.db = db
        self.repository = repository
        self.now = now
        self._events: list[dict[str, object]] = []
        self._stale: set[int] = set()
        self._stale_if_shown: set[int] = set()
        self._notices: list[tuple[int, str]] = []
        self._jobs: set[Job] = set()
        self._timers: dict[Job, datetime] = {}

    def log(self, kind: str, /, **data: object) -> None:
        self._events.append({"kind": kind, "data": data})

    def show(self, threads: Iterable[int | None]) -> None:
        """Have these threads' labels, status comments and checks brought up to date."""
        self._stale.update(filter(None, threads))

    def show_again(self, threads: Iterable[int]) -> None:
        """Like `show`, for what is worth an edit but no first comment."""
        self._stale_if_shown.update(threads)

    def say(self, thread: int, text: str) -> None:
        """Post a new comment. It notifies people, so it is for what needs action."""
        self._notices.append((thread, text))
        self._stale.add(thread)

    def request(self, kind: Kind, key: object = "") -> None:
        self._jobs.add(Job(self.repository, kind, str(key)))

    def schedule(self, kind: Kind, at: datetime, key: object = "") -> None:
        """Have a job run at this time, or sooner."""
        job = Job(self.repository, kind, str(key))
        self._timers[job] = min(at, self._timers.get(job, at))

    def request_all(self, elsewhere: Iterable[Job]) -> None:
        self._jobs.update(elsewhere)

    async def activate(self) -> None:
        """Start work on the repository, if Dibs has not yet."""
        started = await self.db.value(
            """UPDATE repositories SET active = true, since = $2, reconciled_to = $2
               WHERE id = $1 AND NOT active RETURNING true""",
            self.repository,
            self.now - START_GRACE,
        )
        if started:
            self.log("repository.activated")
            self.request(Kind.RECONCILE)
            self.request(Kind.EXPIRY)

    def hush(self) -> None:
        """Keep what has changed so far, but write none of it to GitHub."""
        self._stale.clear()
        self._stale_if_shown.clear()
        self._notices.clear()

    async def flush(self) -> None:
        if self._events:
            await self._append_events()
        if self._notices:
            await self.db.run(
                """INSERT INTO notices (repository, thread, text)
                   SELECT $1, * FROM unnest($2::integer[], $3::text[])""",
                self.repository,
                *zip(*self._notices, strict=True),
            )
        if self._stale_if_shown:
            self._stale.update(await self._shown(self._stale_if_shown))
        if self._stale:
            await self._mark_stale()
            self.request(Kind.PUBLISH)
        if self._jobs:
            await jobs.request(self.db, self._jobs, self.now)
        if self._timers:
            await jobs.schedule(self.db, self._timers)

    async def _append_events(self) -> None:
        # Numbered under the repository's lock, so a reader's cursor never skips a late commit.
        await self.db.run(
            """WITH log AS (
                   UPDATE repositories SET last_event = last_event + $2 WHERE id = $1
                   RETURNING last_event - $2 AS previous, pg_notify($5, id::text))
               INSERT INTO events (repository, id, at, kind, data)
               SELECT $1, previous + position, $3, event ->> 'kind', event -> 'data'
               FROM log, jsonb_array_elements($4) WITH ORDINALITY AS new (event, position)""",
            self.repository,
            len(self._events),
            self.now,
            self._events,
            EVENTS_CHANNEL,
        )

    async def _shown(self, threads: set[int]) -> list[int]:
        return await self.db.column(
            int,
            """SELECT thread FROM displays WHERE repository = $1 AND thread = ANY ($2)
               AND (comment IS NOT NULL OR stale_since IS NOT NULL)""",
            self.repository,
            threads,
        )

    async def _mark_stale(self) -> None:
        await self.db.run(
            """INSERT INTO displays (repository, thread, stale_since)
               SELECT $1, unnest($2::integer[]), $3
               ON CONFLICT (repository, thread) DO UPDATE
               SET stale_since = coalesce(displays.stale_since, $3),
                   revision = displays.revision + 1""",
            self.repository,
            sorted(self._stale),
            self.now,
        )
