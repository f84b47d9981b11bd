from collections.abc import Sequence

from bot import tasks
from bot.commands.results import Likeness
from bot.markdown import code, pulls, series

_HEADING = "**This may duplicate other work.**"


def duplicates(earlier: Sequence[Likeness]) -> str:
    advice = (
        f"This blocks nothing. If it is different work, say `/dibs distinct {earlier[0].number}`."
    )
    return f"{_HEADING}\n\n{_listed(earlier)}\n\n{advice}"


def answer(matches: Sequence[Likeness]) -> list[str]:
    groups = {
        _HEADING: [each for each in matches if each.flagged],
        "**Somewhat alike:**": [each for each in matches if not each.flagged],
    }
    return [f"{heading}\n\n{_listed(group)}" for heading, group in groups.items() if group]


def status(later: list[int]) -> str:
    return f"{pulls(later)} may duplicate this work."


def _listed(matches: Sequence[Likeness]) -> str:
    return "\n".join(line for each in matches for line in _evidence(each))


def _evidence(match: Likeness) -> list[str]:
    title = f" {code(match.title)}" if match.title else ""
    outside = ", an outside contributor" if match.outside else ""
    shared = {
        "same task": series(map(tasks.mention, match.tasks), 5),
        "shared keywords": series(map(code, match.keywords)),
        "shared files": series(map(code, match.files)),
        "changed lines in common": match.lines,
    }
    return [
        f"- #{match.number}{title}, {match.state}, by {match.holder}{outside}",
        *(f"  - {name}: {items}" for name, items in shared.items() if items),
    ]
