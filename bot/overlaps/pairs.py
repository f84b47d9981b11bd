"""The pairs that are flagged. Each is announced once, on its later half."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from bot.change import Change
from bot.commands.results import Likeness
from bot.overlaps import store, wording
from bot.overlaps.store import Pair

MAX_NAMED = 3


async def settle(
    change: Change, number: int, found: Sequence[tuple[Pair, Likeness]], *, more: bool = False
) -> None:
    """Make these its overlaps, each with how its earlier half is shown to the later.

    With `more`, its later twins may be too many to have all been found, and are left as they are.
    """
    known = {
        p.other(number): p for p in await store.pairs_with(change.db, change.repository, number)
    }
    flagged = {pair.other(number) for pair, _ in found}
    for other, pair in known.items():
        if pair.current and other not in flagged and not (more and pair.earlier == number):
            await record(change, "overlap.cleared", replace(pair, current=False))
    news = defaultdict(list)
    for pair, earlier in found:
        old = known.get(pair.other(number))
        if old is None:
            news[pair.later].append(earlier)
        if not (old and (old.current or old.dismissed)):
            await record(change, "overlap.found", replace(old or pair, current=True))
    for later, all_earlier in news.items():
        change.say(later, wording.duplicates(all_earlier))


async def record(change: Change, kind: str, pair: Pair, **detail: object) -> None:
    await store.save_pair(change, pair)
    change.log(kind, earlier=pair.earlier, later=pair.later, **detail)
    change.show([pair.later])
    change.show_again([pair.earlier])
