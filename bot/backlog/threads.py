"""How the backlog follows what happens to issues."""

from bot.backlog import store, trust
from bot.backlog.model import ELSEWHERE, Task, mentioned_paths, priority
from bot.change import Change
from bot.github.issues import Details
from bot.github.remote import login_of
from bot.overlaps.keywords import MAX_CHARACTERS, without_comments
from bot.threads.model import Sighting


async def follow(change: Change, seen: Sighting) -> None:
    if seen.thread.is_open and seen.details:
        await store.save(change, _task(change.repository, seen, seen.details))
    elif not seen.thread.pull:
        await store.remove(change, seen.thread.number)


def _task(repository: int, seen: Sighting, details: Details) -> Task:
    thread = seen.thread
    return Task(
        number=thread.number,
        priority=priority(thread.labels),
        created_at=details.created_at,
        labels=tuple(label.lower() for label in thread.labels),
        assignees=tuple(login_of(who).lower() for who in details.assignees.items),
        paths=mentioned_paths(f"{thread.title}\n{seen.body}"),
        blockers=tuple(
            linked.number if linked.repository.database_id == repository else ELSEWHERE
            for linked in details.blocked_by.items + details.sub_issues.items
            if not linked.closed
        ),
        endorsements=trust.endorsements(thread, details),
        read_at=thread.seen_at,
        excerpt=without_comments(seen.body)[:MAX_CHARACTERS].replace("\0", ""),
    )
