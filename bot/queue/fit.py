"""How entries merge with the base and with each other, as git sees it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bot.conflicts import store as conflict_store
from bot.queue import candidates, wording
from bot.queue.candidates import Misfit
from bot.queue.model import Entry, Fit
from bot.queue.working import Queue

CROWD = 20  # A file that more than this many change, such as a changelog, says little about them.


async def follow_base(queue: Queue) -> None:
    """Measure each entry against the tip, and eject at once those that conflict with it."""
    git, tip = queue.repo.git, queue.tip
    stale = [
        entry
        for entry in queue.entries.values()
        if not entry.parent and not (entry.progress.fit and entry.progress.fit.tip == tip)
    ]
    if not stale:
        return
    await git.fetch(tip, *(entry.head for entry in stale))
    old_tips = {entry.progress.fit.tip for entry in stale if entry.progress.fit}
    moves = {old: await _move(queue, old) for old in old_tips}
    for entry in stale:
        fit = entry.progress.fit
        if fit and (move := moves[fit.tip]) and fit.files.isdisjoint(move.files):
            entry.progress.fit = replace(fit, tip=tip, behind=fit.behind + move.behind)
        else:
            await _measure(queue, entry)


async def _move(queue: Queue, old: str) -> Fit | None:
    """What the base has gained since `old`, or None if it was rewritten."""
    git, tip = queue.repo.git, queue.tip
    if not await git.contains(tip, old):
        return None
    return Fit(tip, frozenset(await git.changes(old, tip)), 0, await git.distance(old, tip))


async def _measure(queue: Queue, entry: Entry) -> None:
    tips = await candidates.assemble(queue, [entry.member])
    if isinstance(tips, Misfit):
        await queue.eject(entry, wording.conflicts_with_base(queue.branch, tips.paths))
        return
    git, tip = queue.repo.git, queue.tip
    changes = await git.changes(tip, tips[0].sha)
    behind = await git.distance(entry.head, tip)
    entry.progress.fit = Fit(tip, frozenset(changes), sum(changes.values()), behind)


async def heed_forecasts(queue: Queue) -> None:
    """Conflicts that were foreseen need not be found again by assembling a candidate."""
    by_head = {(entry.number, entry.head): entry for entry in queue.entries.values()}
    for forecast in await conflict_store.listed(queue.repo.db, queue.repo.id):
        one, other = map(by_head.get, zip(forecast.pulls, forecast.heads, strict=True))
        if one and other:
            one.progress.conflicts.add(other.id)
            other.progress.conflicts.add(one.id)


async def keep_apart(queue: Queue, misfit: Misfit, batch: Sequence[Entry]) -> None:
    """A member did not merge on top of those before it. Note all that it conflicts with."""
    entry = queue.entries[misfit.member.entry]
    earlier = batch[: batch.index(entry)]
    if not earlier:
        await queue.eject(entry, wording.conflicts_with_base(queue.branch, misfit.paths))
        return
    rivals = {
        other.id
        for other in queue.entries.values()
        if other is not entry
        and entry.id not in other.progress.conflicts
        and (fit := other.progress.fit)
        and not fit.files.isdisjoint(misfit.paths)
        and isinstance(await candidates.assemble(queue, [other.member, entry.member]), Misfit)
    }
    if rivals.isdisjoint(other.id for other in earlier):  # It takes several of them, or a rename.
        rivals.update(other.id for other in earlier)
    entry.progress.conflicts |= rivals
    for rival in rivals:
        queue.entries[rival].progress.conflicts.add(entry.id)


def neighbours(entries: Iterable[Entry]) -> dict[int, set[int]]:
    """For each entry, the others that change one of its files."""
    by_file = defaultdict(set)
    for entry in entries:
        for path in entry.progress.fit.files if entry.progress.fit else ():
            by_file[path].add(entry.id)
    found: dict[int, set[int]] = defaultdict(set)
    for ids in by_file.values():
        for id in ids if 1 < len(ids) <= CROWD else ():
            found[id] |= ids - {id}
    return found
