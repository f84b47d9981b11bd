"""Asking what a piece of work would repeat, and saying that it does not."""

from msgspec.structs import replace

from bot.claims import asked
from bot.claims import wording as claim_wording
from bot.claims.paths import Territory
from bot.commands import table
from bot.commands.call import Call, Reply
from bot.commands.results import Claimed, Likeness, Overlaps
from bot.overlaps import likeness, live, pairs, review, store, threads, wording
from bot.overlaps.store import Pair
from bot.overlaps.work import Work, describe
from bot.refusal import Misused, Refused


async def overlaps(call: Call, command: table.Overlaps) -> Reply:
    repo, patterns = call.repo, asked.patterns(command.path)
    excluded: set[str] = set()
    if command.text or patterns:
        agent = threads.owner(call.agent)
        work = describe(opened_at=repo.now, agent=agent, title=command.text, patterns=patterns)
    elif call.here:
        stored = await store.work(call.db, repo.id, call.here.number)
        work = stored or await threads.of_claim(repo, call.here, call.agent, (), repo.now)
        excluded = await review.unrelated(repo, call.here)
    else:
        raise Misused("There is nothing to compare.", "Describe the work, or give a `--path`.")
    matches = await _matches(call, work, excluded)
    territory = await Territory.around(call.db, repo.id, call.agent, patterns) if patterns else None
    shared = list(territory.overlaps(patterns)) if territory else []
    text = "\n\n".join([*wording.answer(matches), *map(claim_wording.overlap, shared[:10])])
    return Reply(
        text or "Nothing like it is under way.", data=Overlaps(tuple(matches), tuple(shared))
    )


async def with_duplicates(call: Call, reply: Reply, claimed: Claimed) -> Reply:
    """For a new claim's answer. The flag itself is left to a job."""
    repo = call.repo
    issue = await call.thread(claimed.task) if claimed.task else None
    if issue is None or issue.pull or not repo.config.overlaps.enabled:
        return reply
    paths = [path for lease in claimed.claims for path in lease.paths]
    work = await threads.of_claim(repo, issue, call.agent, paths, repo.now)
    found = [
        m for m in await _matches(call, work, await review.unrelated(repo, issue)) if m.flagged
    ]
    text = "\n\n".join([reply.text, *wording.answer(found)])
    return Reply(text, data=replace(claimed, duplicates=tuple(found)))


async def _matches(call: Call, work: Work, excluded: set[str]) -> list[Likeness]:
    findings = (await live.index(call.repo)).search(work, call.repo.now, excluded)
    found = await likeness.of(call.db, call.repo.id, findings.matches)
    # Files that a pattern matched are named by their author, not by the caller.
    return [replace(each, files=()) if each.outside else each for each in found]


async def distinct(call: Call, command: table.Distinct) -> Reply:
    both = [await call.thread(call.task(text)) for text in (command.pr, command.other)]
    numbers = sorted({thread.number for thread in both if thread})
    if len(numbers) < 2:
        raise Refused("That takes two pull requests.", "For example: `/dibs distinct 12`.")
    change = await call.begin()
    known = await store.pairs_with(change.db, change.repository, numbers[0])
    pair = next(
        (p for p in known if p.other(numbers[0]) == numbers[1]), Pair(numbers[0], numbers[1], False)
    )
    if not pair.dismissed:
        dismissed = replace(pair, current=False, dismissed=True)
        await pairs.record(change, "overlap.dismissed", dismissed, by=call.login)
    return Reply(f"#{numbers[0]} and #{numbers[1]} are distinct, and will not be flagged again.")
