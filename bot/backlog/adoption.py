"""Taking in the issues that were open before Dibs came, a page at a time."""

from datetime import timedelta
from functools import partial

from msgspec import Struct

from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import sighting
from bot.threads.observe import observe_many

PAGE_SHARED_FOR = timedelta(minutes=2)


class _Progress(Struct, frozen=True):
    cursor: str | None = None
    done: bool = False


async def advance(repo: Repo) -> bool:
    """Adopt one more page, if any is left. True once all are. The job and callers share pages."""
    sql = "SELECT * FROM adoptions WHERE repository = $1 AND since = $2"
    so_far = await repo.db.first(_Progress, sql, repo.id, repo.record.since) or _Progress()
    return so_far.done or await repo.app.recall(
        (repo.id, "adoption", repo.record.since, so_far.cursor),
        partial(_adopt_page, repo, so_far.cursor),
        PAGE_SHARED_FOR,
    )


async def _adopt_page(repo: Repo, cursor: str | None) -> bool:
    seen, page = await sighting.open_issues(repo, cursor)
    await observe_many(repo, seen)
    async with repo.change() as change:
        await change.db.run(
            """INSERT INTO adoptions VALUES ($1, $2, $4, $5) ON CONFLICT (repository, since)
               DO UPDATE SET (cursor, done) = ($4, $5)
               WHERE adoptions.cursor = $3 AND NOT adoptions.done""",
            repo.id,
            repo.record.since,
            cursor,
            page.end_cursor,
            not page.has_next_page,
        )
        if not page.has_next_page:  # What an earlier installation knew of may have closed since.
            sql = "SELECT number FROM backlog WHERE repository = $1 AND read_at < $2"
            for number in await change.db.column(int, sql, repo.id, repo.record.since):
                change.request(Kind.THREAD, number)
    return not page.has_next_page
