"""The pairs that need no weighing: those that are never flagged, and those that always are."""

from bot.overlaps import paths
from bot.overlaps.keywords import TITLE_WEIGHT, stem
from bot.overlaps.signals import STALE, Comparison
from bot.overlaps.terms import Facet
from bot.overlaps.work import Work

SAME_LINES_SHARE = 0.6
LINES_IN_ONE_FILE, LINES_IN_OTHER_FILES = 2, 8
SAME_TITLE_SHARE = 0.75
LOOK_AT_TITLES = 0.3  # Titles less alike than this are not worth the time to count their words.
TITLE_WORDS_IN_ONE_FILE, TITLE_WORDS_IN_OTHER_FILES = 2, 4

# How alike the words must be on a repository's first day, and once it is mature: more work means
# more coincidences. By then the learned threshold catches what these miss.
MATURE = 300
IN_THE_SAME_FILES, IN_A_DRAFT, IN_OTHER_FILES = (0.4, 0.9), (0.6, 0.8), (0.8, 1.5)  # Over 1: never.
FILES_ALLOWANCE = 0.2  # How far the bar moves for files that are only partly shared, or claimed.

# "Initial plan", "Address review feedback" and "Fix lint errors" are said of any work at all.
_CHORE_WORDS = """
    address apply build ci code comments conflicts coverage dependencies errors failing feedback
    files formatting handling lint merge plan resolve review style suggestions unit warnings
"""
_CHORES = frozenset(map(stem, _CHORE_WORDS.split()))


def is_deliberate(one: Work, other: Work) -> bool:
    """Whether any likeness is meant: a revert, a stack, a backport, or routine dependency bumps."""
    if one.base and other.base:
        other_base = one.base != other.base  # The upper part of a stack has another base too.
    else:
        other_base = one.is_backport != other.is_backport
    return (
        other_base
        or one.is_revert
        or other.is_revert
        or one.key in other.builds_on
        or other.key in one.builds_on
        or bool(one.bumps and other.bumps and one.bumps != other.bumps)
    )


def is_plain(pair: Comparison, works: int) -> bool:
    """Whether it is a duplicate whatever its score, so that no threshold can hide it."""
    same_task = not set(pair.ours.tasks).isdisjoint(pair.theirs.tasks)
    if same_task or _same_lines(pair):
        return True
    if works >= MATURE and pair.apart > STALE:  # Over months, words recur by chance.
        return False
    words, title = pair.cosine[Facet.WORDS], pair.cosine[Facet.TITLE]
    if title >= LOOK_AT_TITLES and _same_title(pair):
        return True
    return words >= _words_bar(pair, works) and _share_a_subject(pair)


def is_credible(pair: Comparison, works: int) -> bool:
    """Whether its score can be believed. A young repository cannot yet tell its hub files."""
    if works >= MATURE and pair.paths and pair.both_have_code:
        return True
    return _share_a_subject(pair) and pair.cosine[Facet.WORDS] >= _words_bar(pair, 0)


def _same_lines(pair: Comparison) -> bool:
    if pair.paths and pair.lines.lines and pair.ours.lines == pair.theirs.lines:
        return True
    enough = LINES_IN_ONE_FILE if pair.paths else LINES_IN_OTHER_FILES
    return pair.lines.lines >= enough and pair.lines.share >= SAME_LINES_SHARE


def _same_title(pair: Comparison) -> bool:
    """Blind to rarity, since a crowd of twins makes its own words common."""
    ours, theirs = _title(pair.ours), _title(pair.theirs)
    if len(ours & theirs) < SAME_TITLE_SHARE * len(ours | theirs):
        return False
    where = {
        word for path in pair.ours.files + pair.theirs.files for word in paths.read(path).place
    }
    what = (ours & theirs) - where
    if what <= _CHORES:
        return False
    if pair.paths or (ours == theirs and not pair.both_have_code):
        return len(what) >= TITLE_WORDS_IN_ONE_FILE
    return ours == theirs and len(what) >= TITLE_WORDS_IN_OTHER_FILES


def _words_bar(pair: Comparison, works: int) -> float:
    def between(first_day: float, mature: float) -> float:
        return first_day + (mature - first_day) * min(works / MATURE, 1)

    if not pair.both_have_code:
        return between(*IN_A_DRAFT) - FILES_ALLOWANCE * bool(pair.paths)
    if pair.paths:
        return between(*IN_THE_SAME_FILES) + FILES_ALLOWANCE * (1 - pair.cosine[Facet.FILES])
    return between(*IN_OTHER_FILES)


def _share_a_subject(pair: Comparison) -> bool:
    """One word in common is chance, unless it is all that both titles say."""
    shared = set(pair.keywords())
    if shared <= _CHORES:
        return False
    return len(shared) > 1 or _title(pair.ours) == shared == _title(pair.theirs)


def _title(work: Work) -> set[str]:
    return {stem(word) for word, weight in work.keywords if weight == TITLE_WEIGHT}
