from msgspec.structs import replace

from bot import tasks
from bot.markdown import code, pulls, series
from bot.overlaps.index import Match
from bot.threads.model import Thread


def duplicates(earlier: list[tuple[Thread, Match]]) -> str:
    return "\n".join(
        [
            "**This may duplicate other work.**",
            "",
            *(_evidence(thread, match) for thread, match in earlier),
            "",
            "Have a look before you go further. This blocks nothing.",
        ]
    )


def status(later: list[int]) -> str:
    return f"{pulls(later)} may duplicate this work."


def _evidence(thread: Thread, match: Match) -> str:
    state = "draft" if thread.is_open and thread.pull and thread.pull.draft else thread.state
    if thread.pull and thread.pull.stranger:  # Agents read this, so a stranger's words stay out.
        heading = f"#{thread.number}, {state}, by {code(thread.author)}, an outside contributor"
    else:
        holder = replace(thread.agent, pull=None)
        heading = f"#{thread.number} {code(thread.title)}, {state}, by {holder}"
    shared = {
        "same task": map(tasks.mention, match.tasks),
        "shared keywords": map(code, match.keywords),
        "shared files": map(code, match.files),
    }
    listed = {name: series(items, limit=5) for name, items in shared.items()}
    return "\n".join(
        [
            f"- {heading}",
            *(f"  - {name}: {items}" for name, items in listed.items() if items),
        ]
    )
