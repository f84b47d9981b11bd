"""Comments and labels: the way in for everyone who has only GitHub."""

import logging
from contextlib import suppress

from asyncpg import TransactionRollbackError

from bot import allowances, labels
from bot.briefing import capture
from bot.change import Change
from bot.commands import syntax, table
from bot.commands.call import Call, Reply
from bot.commands.declare import Command
from bot.commands.run import run
from bot.config import refresh as config
from bot.github import people
from bot.github.errors import RateLimited, Rejected, Unavailable
from bot.markdown import code
from bot.people import Agent, Role
from bot.publish import displays
from bot.refusal import Refused, by_github
from bot.repo import Repo
from bot.store.database import OUTAGE
from bot.strangers import door
from bot.threads import store
from bot.threads.model import Act, Sighting, Thread
from bot.threads.observe import look, observe

log = logging.getLogger(__name__)


class _AlreadyObeyed(Exception):
    """Rolls back a command that another worker finished while this one was frozen."""


async def attend(repo: Repo, number: int) -> None:
    """Look at a thread, then answer what has been asked on it, in order."""
    # Acts that arrive after the look wait for the next, which will see what their authors saw.
    delivered = await store.waiting_acts(repo.db, repo.id, number)
    if not repo.record.active and await _has_a_first_command(repo, delivered):
        repo = await config.start_work(repo)
    queueing = any(act.text.lower().startswith(table.Queue.name) for act in delivered)
    seen = await look(repo, number, with_standing=queueing) if repo.record.active else None
    if seen is None:
        for act in delivered:
            await store.close_act(repo.db, repo.id, act)
        return
    await observe(repo, seen, answering=True)
    await door.vet(repo, number)  # A newcomer's acts keep their place among the others.
    known = {act.id for act in (*delivered, *seen.acts)}
    for act in await store.waiting_acts(repo.db, repo.id, number):
        if act.id in known:
            with suppress(_AlreadyObeyed):
                await (_answer if act.is_request else _overhear)(repo, seen, act)


async def _has_a_first_command(repo: Repo, acts: list[Act]) -> bool:
    logins = {act.login for act in acts if act.is_request}
    return any([await repo.role(login) >= Role.WRITE for login in logins])


async def _overhear(repo: Repo, seen: Sighting, act: Act) -> None:
    is_writer = await repo.role(act.login) >= Role.WRITE
    if is_writer and act.source.startswith("pull ") and seen.thread.edited_at:
        editors = await people.editors(repo.github, act.thread)  # An app can edit it too.
        is_writer = all([await repo.role(login) >= Role.WRITE for login in editors])
    async with repo.change() as change:
        await _finish(repo, change, act, None)
        if is_writer and repo.config.briefing.enabled:
            await capture.keep(repo, change, seen, act, _agent(seen.thread, act, ""))


async def _answer(repo: Repo, seen: Sighting, act: Act) -> None:
    """A passing fault leaves the act for the job's next attempt. Anything else settles it."""
    try:
        await _obey(repo, seen, act)
    except (_AlreadyObeyed, RateLimited, Unavailable, TransactionRollbackError):
        raise
    except OUTAGE:
        raise
    except Refused as refusal:
        await _refuse(repo, act, refusal)
    except Rejected as rejection:
        await _refuse(repo, act, by_github(rejection))
    except Exception:
        log.exception("%s#%d: %s failed", repo.record.full_name, act.thread, act.id)
        next_step = "Try again, or ask an admin: the server's log has the error."
        await _refuse(repo, act, Refused("Dibs met an error, and changed nothing.", next_step))


async def _obey(repo: Repo, seen: Sighting, act: Act) -> None:
    command = _command(act)
    agent = _agent(seen.thread, act, command.agent)
    source = act.source if act.kind == "command" else None
    async with Call(
        repo, act.login, agent, seen.thread, seen.standing, by_label=not source, source=source
    ) as call:
        try:
            reply = await run(call, command)
        except Refused as refusal:
            raise Refused(" ".join([*call.news, refusal.reason]), refusal.next_step) from None
        answer = "\n\n".join(filter(None, [*call.news, _worth_saying(reply, act)]))
        await _finish(repo, await call.begin(), act, answer)


async def _refuse(repo: Repo, act: Act, refusal: Refused) -> None:
    async with repo.change() as change:
        change.log("command.refused", thread=act.thread, by=act.login)
        await _finish(repo, change, act, f"**Refused** {_quoted(act)}. {refusal}")


async def _finish(repo: Repo, change: Change, act: Act, answer: str | None) -> None:
    if not await store.close_act(change.db, change.repository, act):
        raise _AlreadyObeyed(act.id)
    if act.kind == "labeled":
        await displays.adopt_labels(change.db, change.repository, act.thread, [act.text])
    change.show([act.thread])
    if answer:
        await _reply(repo, change, act, answer)


async def _reply(repo: Repo, change: Change, act: Act, answer: str) -> None:
    """An agent in a loop is still obeyed, but its answers must not use up the hour's writes."""
    db, now = change.db, change.now
    shares = allowances.answers(repo.record.installation_id, act.login, repo.id, act.thread)
    for share in shares:
        if not await share.take(db, now):
            change.log("command.unanswered", thread=act.thread, by=act.login)
            return
    change.say(act.thread, answer)
    if not all([await share.has(db, now) for share in shares]):
        change.say(
            act.thread,
            f"{code(act.login)} has had many answers in a short time. Until that slows, its "
            "commands are obeyed but few are answered. The CLI and the API answer them all.",
        )


def _worth_saying(reply: Reply, act: Act) -> str | None:
    """A label that stays is its own answer, and so is a status comment that changes."""
    return reply.text if act.kind == "command" and act.thread not in reply.shown_on else None


def _command(act: Act) -> Command:
    if act.kind == "command":
        return syntax.parse(act.text)
    label, added = act.text.lower(), act.kind == "labeled"
    if label == labels.QUEUED:
        return table.Queue() if added else table.Unqueue()
    name = None if label == labels.CLAIMED else label.removeprefix(labels.RESOURCE_PREFIX)
    return table.Claim(component=name) if added else table.Release(component=name)


def _agent(thread: Thread, act: Act, name: str) -> Agent:
    """A label on a pull request, and its author's comment, claim for that pull request."""
    for_pull = act.kind == "labeled" or act.login == thread.author
    if thread.pull and for_pull and name in ("", thread.agent.name):
        return thread.agent
    return Agent(act.login, name)


def _quoted(act: Act) -> str:
    if act.kind == "command":
        return code(f"/dibs {act.text}", limit=80)
    return f"{'the' if act.kind == 'labeled' else 'removing the'} {code(act.text)} label"
