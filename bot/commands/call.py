"""What a command is given, and what it gives back."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from bot import tasks
from bot.change import Change
from bot.github.pulls import Standing
from bot.people import Agent
from bot.refusal import Refused
from bot.repo import Repo
from bot.threads import sighting
from bot.threads.model import Thread

MAX_LISTED = 50


@dataclass(frozen=True)
class Reply:
    text: str
    shown_on: Sequence[int | None] = ()  # These threads' status comments say the same.

    @classmethod
    def listing(cls, lines: list[str], if_empty: str) -> "Reply":
        left_out = [f"- … and {len(lines) - MAX_LISTED} more."] if len(lines) > MAX_LISTED else []
        return cls("\n".join(lines[:MAX_LISTED] + left_out) or if_empty)


@dataclass
class Call:
    """Use it as a context manager: what the command changes commits on leaving, or not at all."""

    repo: Repo
    login: str  # Who asks, and so whose role counts.
    agent: Agent  # Who would own what is claimed.
    here: Thread | None = None  # The thread that was commented on, just read from GitHub.
    standing: Standing | None = None  # That thread's, if the same query read it.
    by_label: bool = False
    _exits: AsyncExitStack = field(default_factory=AsyncExitStack)
    _change: Change | None = None

    async def __aenter__(self) -> "Call":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exits.__aexit__(*exception)  # type: ignore[arg-type]

    async def begin(self) -> Change:
        """Take the repository's lock. Read from GitHub before this, not after."""
        self._change = self._change or await self._exits.enter_async_context(self.repo.change())
        return self._change

    def speaks_for(self, owner: Agent) -> bool:
        return owner.login == self.login and self.agent.name in ("", owner.name)

    def this_thread(self) -> Thread:
        if self.here is None:
            raise Refused("No task was named.", "Give an issue's or a pull request's number.")
        return self.here

    def task(self, text: str | None) -> str:
        try:
            if text is None:
                return str(self.this_thread().number)
            return tasks.parse(text, self.repo.record.full_name)
        except ValueError as error:
            raise Refused(str(error), "Give a number such as `12`, or an id.") from None

    async def open_thread(self, task: str) -> Thread | None:
        """The task's thread as it is now, or None for an outside id."""
        number = tasks.number(task)
        if number is None:
            return None
        if self.here and self.here.number == number:
            thread = self.here
        elif seen := await sighting.read(self.repo, number):
            thread = seen.thread
        else:
            raise Refused(f"There is no #{number} here.", "Check the number.")
        if not thread.is_open:
            remedy = "Nothing is left to do." if thread.state == "merged" else "Reopen it first."
            raise Refused(f"#{number} is {thread.state}.", remedy)
        return thread

    async def open_task(self, text: str | None) -> str:
        await self.open_thread(task := self.task(text))
        return task

    async def open_work(self, text: str | None) -> tuple[str, ...]:
        thread = await self.open_thread(task := self.task(text))
        return thread.work if thread else (task,)
