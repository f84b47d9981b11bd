from typing import ClassVar, Literal

from bot.commands.results import Lease
from bot.markdown import code


class Refused(Exception):
    """A request that Dibs will not carry out: why, and what to do instead. Both are Markdown."""

    error: ClassVar[Literal["refused", "usage", "forbidden"]] = "refused"

    def __init__(self, reason: str, next_step: str, holder: Lease | None = None) -> None:
        super().__init__(f"{reason} {next_step}")
        self.reason = reason
        self.next_step = next_step
        self.holder = holder


class Misused(Refused):
    """The request makes no sense, whatever the state of things."""

    error = "usage"


class Forbidden(Refused):
    """The caller lacks the right."""

    error = "forbidden"


def by_github(rejection: Exception) -> Refused:
    return Refused(f"GitHub answered {code(rejection)}.", "Check the app's permissions.")
