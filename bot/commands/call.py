"""What a command is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Protocol, TypeVar

from bot import tasks
from bot.change import Change
from bot.commands.results import Event, Result, Update
from bot.durations import parse_duration
from bot.github.pulls import Standing
from bot.markdown import code
from bot.people import Agent, Role
from bot.refusal import Misused, Refused
from bot.repo import Repo
from bot.store.database import Queries
from bot.threads import sighting
from bot.threads import store as thread_store
from bot.threads.model import Thread
from bot.threads.observe import observe

MAX_LISTED = 50

T = TypeVar("T")


@dataclass(frozen=True)
class Pending:
    """There is no final answer yet. The command is worth running again after an event that fits."""

    until: Callable[[Event], bool]
    give_up: Callable[[], Awaitable[None]] | None = None  # For when the caller stops waiting.


@dataclass(frozen=True)
class Reply:
    text: str
    shown_on: Sequence[int | None] = ()  # These threads' status comments say the same.
    data: Result = field(default_factory=Result)  # Of the type that the command `returns`.
    pending: Pending | None = None


def listing(lines: Sequence[str], if_empty: str) -> str:
    return listing_of(lines, list, if_empty)


def listing_of(
    items: Sequence[T], lines: Callable[[list[T]], Iterable[str]], if_empty: str = ""
) -> str:
    """A line for each. Only those that are shown are put into words."""
    left_out = [f"- … and {len(items) - MAX_LISTED} more."] if len(items) > MAX_LISTED else []
    return "\n".join([*lines(list(items[:MAX_LISTED])), *left_out]) or if_empty


def duration(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise Misused(f"{code(text)} will not do:", f"{error}.") from None


class Bearer(Protocol):
    """The token that came with a request. It may have fewer rights than its login."""

    async def may_push(self, repo: Repo) -> bool: ...

    async def may_read(self, repo: Repo) -> bool: ...


@dataclass
class Call:
    """Use it as a context manager: what the command changes commits on leaving, or not at all."""

    repo: Repo
    login: str  # Who asks, and so whose role counts.
    agent: Agent  # Who would own what is claimed.
    here: Thread | None = None  # The thread that was commented on, just read from GitHub.
    standing: Standing | None = None  # Of the last thread that was read fresh, if it came too.
    by_label: bool = False
    bearer: Bearer | None = None  # None for a comment or a label.
    source: str | None = None  # The comment that it came in.
    is_agent: bool = False  # It has the right to act, and is one agent: a name or a pull request.
    news: list[str] = field(default_factory=list)  # To pass on, even with a refusal.
    updates: list[Update] = field(default_factory=list)  # Likewise.
    told_anew: bool = False  # Some update is here for the first time.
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

    @property
    def db(self) -> Queries:
        """Whoever has the lock must not wait for a second connection: others may hold them all."""
        return self._change.db if self._change else self.repo.db

    async def is_guest(self) -> bool:
        """Its token cannot push, so it gets no call to GitHub at the installation's expense."""
        return self.bearer is not None and not await self.bearer.may_push(self.repo)

    async def may_write(self) -> bool:
        return not await self.is_guest() and await self.repo.role(self.login) >= Role.WRITE

    def require_name(self) -> None:
        if self.bearer and not self.agent.name:
            raise Misused(
                "Agents that share a login cannot be told apart without a name.",
                "Give one with `--as NAME`, or set `DIBS_AGENT`.",
            )

    def this_thread(self) -> Thread:
        if self.here is None:
            raise Misused("No task was named.", "Give an issue's or a pull request's number.")
        return self.here

    def base(self, named: str | None) -> str:
        pull = self.here.pull if self.here else None
        return named or (pull.base if pull else self.repo.record.default_branch)

    def task(self, text: str | None) -> str:
        try:
            if text is None:
                return str(self.this_thread().number)
            return tasks.parse(text, self.repo.record.full_name)
        except ValueError as error:
            raise Misused(str(error), "Give a number such as `12`, or an id.") from None

    async def thread(self, task: str, *, fresh: bool = False) -> Thread | None:
        """The task's thread, or None for an outside id. An open one comes from the store."""
        number = tasks.number(task)
        if number is None:
            return None
        if self.here and self.here.number == number:
            return self.here
        known = await thread_store.get(self.db, self.repo.id, number)
        if known and known.is_open and not fresh:
            return known
        if await self.is_guest():
            if known is None:
                raise Refused(f"Dibs has not seen a #{number} here.", "Check the number.")
            return known
        seen = await sighting.read(self.repo, number, with_standing=fresh)
        if seen is None:
            raise Refused(f"There is no #{number} here.", "Check the number.")
        is_news = known is None or known.is_open != seen.thread.is_open
        if is_news and self.repo.record.active and not self._change:
            await observe(self.repo, seen)  # Or its closing would end nothing.
        if fresh:
            self.standing = seen.standing
        return seen.thread

    async def open_thread(self, task: str, *, fresh: bool = False) -> Thread | None:
        thread = await self.thread(task, fresh=fresh)
        if thread and not thread.is_open:
            remedy = "Nothing is left to do." if thread.state == "merged" else "Reopen it first."
            raise Refused(f"#{thread.number} is {thread.state}.", remedy)
        return thread

    async def open_task(self, text: str | None) -> str:
        await self.open_thread(task := self.task(text))
        return task
