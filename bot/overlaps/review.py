"""The job that compares a pull request, or a claimed issue, with the others."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot import allowances, tasks
from bot.change import Change
from bot.claims import store as claim_store
from bot.claims.model import Resource
from bot.github import diffs
from bot.github.errors import NotFound
from bot.overlaps import likeness, lines, live, pairs, store, threads
from bot.overlaps.index import MAX_MATCHES, Findings, Match
from bot.overlaps.store import Pair
from bot.overlaps.work import Work
from bot.publish import displays
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Thread

WRITES_PER_PAIR = 5  # The notice, and the label and the aside, put on and taken off.


async def review(repo: Repo, number: int) -> None:
    try:
        await _review(repo, number)
    finally:
        if await displays.release(repo.db, repo.id, number):
            async with repo.change() as change:
                change.request(Kind.PUBLISH)


async def _review(repo: Repo, number: int) -> None:
    thread = await thread_store.get(repo.db, repo.id, number)
    if thread is None or not repo.config.overlaps.enabled:
        return
    await (_read_own_lines(repo, thread) if thread.pull else _follow_claim(repo, thread))
    work = await store.work(repo.db, repo.id, number)
    if work is None or not thread.is_open:
        return
    findings = await _search(repo, thread, work)
    flagged = findings.flagged[: pairs.MAX_NAMED]
    async with repo.change() as change:
        db = change.db
        stored = await store.works(db, repo.id, [number, *(int(match.key) for match in flagged)])
        works = {n: each.work for n, each in stored.items() if each.work}
        if works.get(number) != work:  # It has changed again, and will be looked at again.
            return
        if work.peak != findings.peak:
            await store.amend_work(change, number, peak=findings.peak)
        found = []
        for match in flagged:
            if other := works.get(int(match.key)):
                earlier, later = sorted((work, other), key=_precedence)
                shown = await likeness.of(db, repo.id, [replace(match, key=earlier.key)])
                found += [(Pair(int(earlier.key), int(later.key), True), each) for each in shown]
        if thread.pull and thread.pull.stranger:
            await _pay_for_news(repo, change, number, [pair for pair, _ in found])
        await pairs.settle(change, number, found, more=len(flagged) == pairs.MAX_NAMED)


async def _pay_for_news(repo: Repo, change: Change, number: int, found: list[Pair]) -> None:
    known = await store.pairs_with(change.db, repo.id, number)
    settled = {pair.other(number) for pair in known if pair.current or pair.dismissed}
    if new := [pair for pair in found if pair.other(number) not in settled]:
        writes = allowances.strangers_writes(repo.record.installation_id)
        await writes.require(change.db, change.now, WRITES_PER_PAIR * len(new))


def _precedence(work: Work) -> tuple[bool, float, int]:
    """Work that has merged came first, whenever it opened."""
    return work.merged_at is None, work.opened_at.timestamp(), int(work.key)


async def _follow_claim(repo: Repo, issue: Thread) -> None:
    """A claimed issue is work until its pull request stands for it."""
    claims = await claim_store.on(repo.db, repo.id, [Resource.of_task(str(issue.number))])
    claim = next((each for each in claims if each.held and not each.agent.pull), None)
    work = claim and await threads.of_claim(repo, issue, claim.agent, claim.paths, claim.since)
    async with repo.change() as change:
        if work:
            await store.save_work(change, issue.number, work)
        else:
            await threads.forget(change, issue.number)


async def _read_own_lines(repo: Repo, thread: Thread) -> None:
    """A push to files that nobody else is changing is read only once somebody is."""
    stored = (await store.works(repo.db, repo.id, [thread.number])).get(thread.number)
    if stored and stored.work and stored.lines_of:
        excluded = await unrelated(repo, thread)
        findings = (await live.index(repo)).search(stored.work, repo.now, excluded)
        if not any(match.files or match.lines for match in findings.matches):
            return
    await _read_lines(repo, [thread.number])


async def _read_lines(repo: Repo, numbers: Iterable[int]) -> bool:
    """For those of these pull requests whose heads have not been read. False if there are none."""
    stored = await store.works(repo.db, repo.id, numbers)
    unread = [
        (number, thread.pull.head)
        for number, thread in (await thread_store.many(repo.db, repo.id, stored)).items()
        if thread.pull and stored[number].lines_of != thread.pull.head
        if (work := stored[number].work) and (work.files or work.lines)
    ]
    for number, head in unread:
        fingerprint = lines.fingerprint(await diffs.of_pull(repo.github, number))
        async with repo.change() as change:
            await store.amend_work(change, number, lines_of=head, lines=fingerprint)
    return bool(unread)


async def _search(repo: Repo, thread: Thread, work: Work) -> Findings:
    excluded = await unrelated(repo, thread)
    for _ in range(MAX_MATCHES):
        findings = (await live.index(repo)).search(work, repo.now, excluded)
        # Those that were here before Dibs are read only once something shares a file with them.
        sharing = [int(match.key) for match in findings.matches if match.files and work.lines]
        stacked = [m.key for m in findings.flagged if await _is_stacked(repo, thread, m)]
        excluded.update(stacked)
        if not (await _read_lines(repo, sharing) or stacked):
            break
    return findings


async def unrelated(repo: Repo, thread: Thread) -> set[str]:
    """What it is never flagged with: pairs that were dismissed, and the claims on its own task."""
    numbers = await _dismissed(repo, thread)
    if not thread.pull:
        contesting = await thread_store.open_pulls_for(repo.db, repo.id, thread.work)
        numbers += (each.number for each in contesting if each.pull and not each.pull.stranger)
    return {*map(str, numbers), *thread.work}


async def _dismissed(repo: Repo, thread: Thread) -> list[int]:
    """What was said of a claimed issue holds for its pull request too."""
    others = [
        pair.other(own)
        for own in filter(None, map(tasks.number, thread.tasks))
        for pair in await store.pairs_with(repo.db, repo.id, own)
        if pair.dismissed
    ]
    heirs = await thread_store.open_pulls_for(repo.db, repo.id, map(str, others)) if others else []
    return others + [each.number for each in heirs]


async def _is_stacked(repo: Repo, thread: Thread, match: Match) -> bool:
    """Whether one was built on the other's commits, although both have the same base."""
    other = await thread_store.get(repo.db, repo.id, int(match.key)) if match.lines else None
    if not (thread.pull and other and other.pull) or thread.pull.head == other.pull.head:
        return False
    git, base = repo.git, thread.pull.base
    try:
        tip = (await git.remote_branches(base))[base]
        ours, theirs = [await git.beyond(pull.head, tip) for pull in (thread.pull, other.pull)]
    except (KeyError, NotFound):
        return False
    return not ours.isdisjoint(theirs)
