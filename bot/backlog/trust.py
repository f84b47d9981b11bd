"""Whose word an issue is. An agent does what its task says, so a stranger's needs vouching for."""

from functools import partial

from bot import labels
from bot.github import collaborators
from bot.github.issues import Details, Event
from bot.github.remote import login_of
from bot.people import canonical_login, is_bot
from bot.repo import ROLES_KEPT_FOR, Repo
from bot.threads.model import Thread


def endorsements(thread: Thread, details: Details) -> tuple[tuple[str, ...], ...]:
    """Groups of logins. The issue is trusted if everyone in any one group is.

    One group is all who wrote it. Each label makes another: who put it on, and who wrote after.
    """
    history = details.history.items

    def writers(events: list[Event], label: Event | None = None) -> set[str]:
        # Times are whole seconds, and an edit in the label's own second may have come after it.
        later = (e for e in details.edits if not label or e.edited_at >= label.created_at)
        renames = (event for event in events if not event.label)
        return {*(login_of(e.editor) for e in later), *(login_of(e.actor) for e in renames)}

    groups = [{thread.author} | writers(history)]
    for place, event in enumerate(history):
        if _vouches(event, thread):
            groups.append({login_of(event.actor)} | writers(history[place:], event))
    return tuple(sorted({tuple(sorted(map(str.lower, group))) for group in groups}))


def _vouches(event: Event, thread: Thread) -> bool:
    """A template's labels need no rule here: GitHub has the issue's author put them on."""
    name = event.label.name if event.label else ""
    is_ours = name.lower() in labels.OWN or labels.is_request(name)
    return name in thread.labels and not is_ours and not is_bot(login_of(event.actor))


async def trusted_logins(repo: Repo) -> list[str]:
    """One listing serves a backlog with any number of authors."""
    read = partial(collaborators.triagers, repo.github)
    people = await repo.app.recall((repo.id, "triagers"), read, ROLES_KEPT_FOR)
    bots = (canonical_login(bot.lstrip("@"), bot=True) for bot in repo.config.bots)
    return [login.lower() for login in (*people, *bots)]
