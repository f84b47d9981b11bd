"""Writes only what differs, one thread at a time, and never posts a comment twice."""

import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial

from bot import labels, takeover
from bot.github import comments, own_checks
from bot.github.errors import NotFound, RateLimited, Rejected
from bot.github.pacing import Urgency
from bot.publish import displays
from bot.publish.displays import CheckRun, Display
from bot.publish.view import View, wanted
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Pull, Thread

log = logging.getLogger(__name__)

STATUS_MARKER = "<!-- dibs:status -->"
THREADS_PER_RUN = 10  # At GitHub's pace of a write a second, this stays inside a job's timeout.


async def publish(repo: Repo) -> datetime | None:
    """A thread that fails, or whose display is shed, holds up neither other threads nor news."""
    setbacks: dict[int, Exception] = {}
    advanced, again_at = False, None
    for _ in range(THREADS_PER_RUN):
        display = await displays.next_stale(repo.db, repo.id, repo.now, besides=list(setbacks))
        if display is None:
            break
        if display.settles_at and display.settles_at > repo.now:
            again_at = display.settles_at
            break
        try:
            async with _unless_refused(repo, display):
                advanced |= await _post_notices(repo, display)
            await _show(repo, display)
        except takeover.Overtaken:
            advanced = True
        except RateLimited as limit:
            setbacks[display.thread] = limit
        except Exception as error:
            setbacks[display.thread] = error
            await displays.set_stale_since(repo.db, display, repo.now)  # To the back of the line.
        else:
            advanced = True
            await displays.set_stale_since(repo.db, display, None)
    else:
        if advanced:
            return repo.now
    if setbacks:
        raise min(
            setbacks.values(), key=lambda e: e.retry_at if isinstance(e, RateLimited) else repo.now
        )
    return again_at


async def _show(repo: Repo, display: Display) -> None:
    thread = await thread_store.get(repo.db, repo.id, display.thread)
    if thread is None:
        async with repo.change() as change:
            change.request(Kind.THREAD, display.thread)  # Looking at it makes it stale again.
    elif (view := await wanted(repo, thread)).settled:
        for show in (_show_check, _show_labels, _show_status):
            async with _unless_refused(repo, display):
                await show(repo, display, thread, view)


@asynccontextmanager
async def _unless_refused(repo: Repo, display: Display) -> AsyncIterator[None]:
    """A locked or deleted thread refuses writes. What is owed stays, for its next change."""
    try:
        yield
    except Rejected as refusal:
        log.warning("%s#%d refused a write: %s", repo.record.full_name, display.thread, refusal)
        async with repo.change() as change:
            change.log("publish.refused", thread=display.thread, reason=str(refusal))


@asynccontextmanager
async def _writing(repo: Repo, display: Display, urgency: Urgency) -> AsyncIterator[None]:
    """Store the display before a write, and after it. With no answer, the thread waits a while."""
    await repo.github.client.reserve(1, urgency)
    noted_at = repo.now
    display.settles_at = noted_at + takeover.SETTLED_AFTER
    await displays.save(repo.db, display)
    display.settles_at = None
    try:
        with takeover.promptly(noted_at):
            yield
    except (Rejected, RateLimited):
        await displays.save(repo.db, display)
        raise
    await displays.save(repo.db, display)


async def _post_notices(repo: Repo, display: Display) -> bool:
    """All that is waiting goes into one comment, and so one notification. False if nothing was."""
    notices = await displays.notices(repo.db, display)
    if notices and (marker := notices[0].marker) and await _find(repo, display, marker):
        await displays.drop_notices(repo.db, [n for n in notices if n.marker == marker])
        notices = [notice for notice in notices if notice.marker != marker]
    if not notices:
        return False
    marker = f"<!-- dibs:notice {secrets.token_hex(8)} -->"
    body = _comment([notice.text for notice in notices], marker)
    async with _writing(repo, display, Urgency.NOTICE):
        await displays.mark_notices(repo.db, display, notices, marker)
        await comments.post(repo.github, display.thread, body, Urgency.NOTICE)
    await displays.drop_notices(repo.db, notices)
    return True


async def _show_status(repo: Repo, display: Display, thread: Thread, view: View) -> None:
    if display.comment and not display.comment_id:
        found = await _find(repo, display, STATUS_MARKER)
        display.comment_id, display.comment = (found.id, found.body) if found else (None, None)
        await displays.save(repo.db, display)
    idle = "Nobody has claimed this." if thread.is_open else f"This is {thread.state}."
    body = _comment((view.status or [idle]) + view.asides, STATUS_MARKER)
    if display.comment_id and body != display.comment:
        display.comment = displays.UNKNOWN  # An edit that gets no answer may or may not be made.
        async with _writing(repo, display, Urgency.DISPLAY):
            try:
                await comments.edit(repo.github, display.comment_id, body)
                display.comment = body
            except NotFound:
                display.comment_id = display.comment = None
    if not display.comment_id and view.status:
        display.comment = body
        async with _writing(repo, display, Urgency.DISPLAY):
            display.comment_id = await comments.post(
                repo.github, thread.number, body, Urgency.DISPLAY
            )


async def _show_labels(repo: Repo, display: Display, thread: Thread, view: View) -> None:
    present = {label.lower(): label for label in thread.labels}
    ours = labels.OWN.union(display.labels)
    if added := sorted(view.labels - present.keys()):
        await displays.adopt_labels(repo.db, repo.id, thread.number, added)
        async with _writing(repo, display, Urgency.DISPLAY):
            await comments.add_labels(repo.github, thread.number, added)
        await thread_store.relabel(repo.db, repo.id, thread.number, added, [])
    for label in sorted(present.keys() & ours - view.labels):
        async with _writing(repo, display, Urgency.DISPLAY):
            await comments.remove_label(repo.github, thread.number, present[label])
        await thread_store.relabel(repo.db, repo.id, thread.number, [], [present[label]])


async def _show_check(repo: Repo, display: Display, thread: Thread, view: View) -> None:
    if not (thread.pull and thread.is_open):
        return
    shown = display.check_run
    if shown and shown.report.sha != thread.pull.head:
        shown = None
    if not (view.blockers or shown or await _check_is_required(repo, thread.pull)):
        return
    report = own_checks.Report(
        own_checks.GATES,
        thread.pull.head,
        conclusion=None if view.blockers else "success",
        title="Waiting for a gate" if view.blockers else "No gate blocks this",
        summary="\n\n".join(view.blockers[:20]) or "Nothing to wait for.",
    )
    if not shown or not shown.id or shown.report != report:
        pending = shown.id if shown and not shown.report.conclusion else None
        display.check_run = CheckRun(None, report)
        async with _writing(repo, display, Urgency.NOTICE):
            id = await own_checks.send(repo.github, report, replacing=pending)
            display.check_run = CheckRun(id, report)


async def _check_is_required(repo: Repo, pull: Pull) -> bool:
    read = partial(repo.demands, pull.base)
    if pull.draft:  # It cannot merge, so a change of rules can wait until it is ready.
        read = partial(repo.app.recall, (repo.id, "drafts", pull.base), read, timedelta(hours=1))
    checks = (await read()).checks
    return any(check.name == own_checks.GATES for check in checks)


async def _find(repo: Repo, display: Display, marker: str) -> comments.Comment | None:
    """A comment that was sent without an answer may have been posted all the same."""
    own_login = (await repo.app.identity()).login
    return await comments.find(repo.github, display.thread, own_login, marker)


def _comment(paragraphs: list[str], marker: str) -> str:
    """Too long a text is cut between lines, so that no code span is left open."""
    text, room = "\n\n".join(paragraphs), comments.MAX_LENGTH - 100
    if len(text) > room:
        text = text[:room].rpartition("\n")[0] + "\n\n…"
    return f"{text}\n\n{marker}"
