from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.github.issues import Details
from bot.github.pulls import Standing
from bot.people import Agent


class Pull(Struct, frozen=True):
    draft: bool
    head: str
    branch: str
    base: str
    fork: bool
    agent_name: str
    tasks: tuple[str, ...]  # The issues that it closes and the tasks that it names.
    stranger: bool = False  # Its author may not claim, and nobody has merged it.


class Thread(Struct, frozen=True):
    """An issue, or with `pull` a pull request."""

    number: int
    state: Literal["open", "closed", "merged"]
    title: str
    author: str
    labels: tuple[str, ...]
    edited_at: datetime | None  # When its body was last changed.
    seen_at: datetime
    pull: Pull | None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def agent(self) -> Agent:
        if self.pull:
            return Agent(self.author, self.pull.agent_name, self.number)
        return Agent(self.author)

    @property
    def essence(self) -> object:
        """What is the same at two looks, unless something has happened to it."""
        pull = self.pull and replace(self.pull, stranger=False)
        return self.state, self.title, self.edited_at, set(self.labels), pull

    @property
    def work(self) -> tuple[str, ...]:
        """What claiming it claims: a pull request's tasks, or else the thread itself."""
        return (self.pull.tasks if self.pull else ()) or (str(self.number),)

    @property
    def tasks(self) -> set[str]:
        """Every task whose gates hold it up."""
        return {str(self.number), *self.work}


class Changing(Thread, frozen=True):
    """A pull request with the files that it changes."""

    paths: tuple[str, ...]


class Act(Struct, frozen=True):
    """A request that someone made on a thread, or a decision that they wrote down."""

    id: str
    thread: int
    kind: Literal["command", "labeled", "unlabeled", "decided", "remarked"]
    login: str
    text: str  # The command's line, the label, or the decision.
    at: datetime

    @property
    def source(self) -> str:
        """Where it was written, such as `comment 123`."""
        return self.id.partition(".")[0]

    @property
    def is_request(self) -> bool:
        return self.kind not in ("decided", "remarked")


class Sighting(Struct, frozen=True):
    thread: Thread
    updated_at: datetime
    body: str = ""
    files: tuple[str, ...] = ()
    closed_at: datetime | None = None
    acts: tuple[Act, ...] = ()
    standing: Standing | None = None  # Only if it was asked for.
    details: Details | None = None  # An issue's.
    created_at: datetime | None = None
    read_to: datetime | None = None  # If its timeline is crowded: where the next look may start.
    former_names: tuple[str, ...] = ()  # Of the files that it renames.

    def predates(self, since: datetime, before: Thread | None) -> bool:
        """Whether this is the first look at a thread that has not changed since Dibs came."""
        return before is None and self.updated_at < since
