"""The gates that `Depends-on` lines make.

A new line blocks from the transaction that sees it, so that its task is never handed out
meanwhile. Whether it may stand takes GitHub's word, and `judge` asks for that next.
"""

from msgspec import Struct

from bot.change import Change
from bot.claims import store as claim_store
from bot.claims.model import Resource
from bot.gates import checking, cycles, on_threads, references, settle, store, wording
from bot.gates.model import UNCHECKED, Aim, Reading, Terms
from bot.github import people
from bot.people import Role
from bot.refusal import Refused
from bot.repo import Repo
from bot.store.database import Queries
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Thread

MOST = 50
_TOO_MANY = "…"  # Stands for all the references past the limit.
_THIS_LINE = "repository = $1 AND thread = $2 AND reference = $3"
_LOOKING = Aim(UNCHECKED, "", Reading("pending", "a `Depends-on` line has to be checked"))


class _Line(Struct, frozen=True):
    reference: str
    gate: int | None
    quiet: bool
    judged: bool


async def follow(repo: Repo, change: Change, thread: Thread, body: str, *, quiet: bool) -> None:
    named = references.declared(body, repo.record.full_name)
    if len(named) > MOST:
        named[MOST:] = [_TOO_MANY]
    lines = {line.reference: line for line in await _lines(change.db, repo.id, thread.number)}
    deleted = [line for line in lines.values() if line.reference not in named]
    new = [each for each in named if each not in lines and repo.config.gates.enabled]
    changed = any(line.gate for line in deleted)
    for line in deleted:
        sql = f"DELETE FROM dependencies WHERE {_THIS_LINE}"
        await change.db.run(sql, repo.id, thread.number, line.reference)
        if gate := await store.get(change.db, repo.id, line.gate):
            await settle.remove(change, gate)
    for reference in new:
        aim = await _presume(repo, change, thread, reference)
        gate = await settle.create(change, aim, _terms(thread)) if aim else None
        changed |= gate is not None
        sql = "INSERT INTO dependencies VALUES ($1, $2, $3, $4, $5)"
        await change.db.run(sql, repo.id, thread.number, reference, gate and gate.id, quiet)
    if changed:
        await settle.show_blocked(change, [str(thread.number)], quiet=quiet)
    if new or not all(line.judged for line in lines.values()):
        change.request(Kind.DEPENDENCIES, thread.number)


async def _presume(repo: Repo, change: Change, thread: Thread, text: str) -> Aim | None:
    """What the line seems to wait for, going by the store alone."""
    if not thread.pull and await _is_taken_up(change, thread):
        return None  # Its author may be a stranger, who must not hold that work up for a moment.
    try:
        reference = references.parse(text, repo.record.full_name)
    except ValueError:
        return None
    known = await thread_store.get(change.db, repo.id, reference.number)
    if reference.repository or known is None:
        return _LOOKING
    aim = on_threads.aim_here(on_threads.condition_on(repo.id, known), known.state)
    met = aim.reading.state == "open"
    return None if met or await cycles.objection(change, aim, _terms(thread).blocks) else aim


async def _is_taken_up(change: Change, issue: Thread) -> bool:
    db, repository = change.db, change.repository
    return bool(
        await claim_store.on(db, repository, map(Resource.of_task, issue.tasks))
        or await thread_store.open_pulls_for(db, repository, issue.tasks)
    )


async def judge(repo: Repo, number: int) -> None:
    thread = await thread_store.get(repo.db, repo.id, number)
    lines = [line for line in await _lines(repo.db, repo.id, number) if not line.judged]
    if thread is None or not lines:
        return
    editors = await people.editors(repo.github, number) if thread.edited_at else []
    writers, answerable = {thread.author, *editors}, {thread.author, *editors[:1]}
    trusted = thread.pull or any([await _may_block(repo, login) for login in answerable])
    verdicts = {
        line: await _look_up(repo, line.reference, writers) if trusted else wording.stranger()
        for line in lines
    }
    async with repo.change() as change:
        standing = [line for line in await _lines(change.db, repo.id, number) if line in verdicts]
        answers = [await _enact(change, thread, line, verdicts[line]) for line in standing]
        for answer in dict.fromkeys(filter(None, answers)):
            change.say(number, answer)
        gated = [line for line in standing if line.gate or isinstance(verdicts[line], Aim)]
        if gated:  # It renews leases, which a stranger's edit must not.
            await settle.show_blocked(change, [str(number)], quiet=all(g.quiet for g in gated))


async def _may_block(repo: Repo, login: str) -> bool:
    """An issue is others' work too. A pull request's line holds up only that pull request."""
    return await repo.may_claim_by_pull(login) or await repo.role(login) >= Role.TRIAGE


async def _look_up(repo: Repo, text: str, writers: set[str]) -> Aim | Refused:
    """Any of the writers may have typed the line, so each must be able to read what it names."""
    if text == _TOO_MANY:
        return Refused(f"A body may depend on {MOST} things at most.", "The first ones count.")
    try:
        reference = references.parse(text, repo.record.full_name)
    except ValueError as error:
        return Refused(str(error), "For example: `Depends-on: #12`.")
    try:
        return await on_threads.find(repo, reference, None, writers)
    except Refused as refusal:
        return refusal


async def _enact(change: Change, thread: Thread, line: _Line, verdict: Aim | Refused) -> str | None:
    """Make the line's gate agree with the verdict. Returns what there is to say."""
    gate, answer = await store.get(change.db, change.repository, line.gate), None
    if isinstance(verdict, Aim):
        verdict = await cycles.objection(change, verdict, _terms(thread).blocks) or verdict
    if isinstance(verdict, Refused):
        answer = None if line.quiet else wording.bad_line(verdict)
        if gate:
            await settle.remove(change, gate)
            gate = None
    else:
        if gate is None:
            gate = await settle.create(change, verdict, _terms(thread))
        elif gate.condition == UNCHECKED and gate.state != "open":
            await settle.aim_at(change, gate, verdict)
        await checking.catch_up(change, verdict)
    sql = f"UPDATE dependencies SET judged = true, gate = $4 WHERE {_THIS_LINE}"
    await change.db.run(sql, change.repository, thread.number, line.reference, gate and gate.id)
    return answer


async def _lines(db: Queries, repository: int, thread: int) -> list[_Line]:
    sql = (
        "SELECT * FROM dependencies WHERE repository = $1 AND thread = $2 ORDER BY gate, reference"
    )
    return await db.all(_Line, sql, repository, thread)


def _terms(thread: Thread) -> Terms:
    return Terms((str(thread.number),), thread.author, reason="Depends-on")
