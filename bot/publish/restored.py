"""After a restore, GitHub shows status comments that the store knows nothing of."""

from datetime import timedelta

from bot.github import comments
from bot.publish.publisher import STATUS_MARKER
from bot.repo import Repo

CLOCK_DRIFT = timedelta(minutes=5)


async def find_status_comments(repo: Repo) -> None:
    """Once, before anything is published: they are then put right, and not posted again."""
    backed_up = repo.record.restored_to
    if backed_up is None:
        return
    own_login = (await repo.app.identity()).login
    found = {
        comment.thread: comment
        for comment in await comments.since(repo.github, backed_up - CLOCK_DRIFT)
        if comment.user and comment.user.canonical == own_login
        if comment.body.endswith(STATUS_MARKER)
    }
    async with repo.change() as change:
        # A check may have changed with its comment. None is meant to fail, so it is sent again.
        await change.db.run(
            """INSERT INTO displays (repository, thread, comment_id, comment)
               SELECT $1, * FROM unnest($2::integer[], $3::bigint[], $4::text[])
               ON CONFLICT (repository, thread) DO UPDATE
               SET comment_id = excluded.comment_id, comment = excluded.comment,
                   check_run = jsonb_set(displays.check_run, '{report,conclusion}', '"failure"')""",
            repo.id,
            list(found),
            [comment.id for comment in found.values()],
            [comment.body for comment in found.values()],
        )
        await change.db.run("UPDATE repositories SET restored_to = NULL WHERE id = $1", repo.id)
        change.show(found)
