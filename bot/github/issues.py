"""What only an issue has: who wrote its words, who is on it, and what it waits for."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import TypeVar
from weakref import WeakKeyDictionary

from bot.github.client import Client
from bot.github.errors import Rejected
from bot.github.remote import ACTOR, Actor, Node, Page, Remote

T = TypeVar("T")

_DETAILS = f"""
    createdAt editor {ACTOR}
    assignees(first: 10) {{ nodes {ACTOR} }}
    userContentEdits(first: 100) {{ nodes {{ editedAt editor {ACTOR} }} }}
    history: timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {{
        nodes {{
            ... on LabeledEvent {{ createdAt actor {ACTOR} label {{ name }} }}
            ... on RenamedTitleEvent {{ createdAt actor {ACTOR} }}
        }}
    }}"""
# An Enterprise Server may lack either. An issue has at most 50 blockers and 100 sub-issues.
_LINKS = ("blockedBy", "subIssues")
_LINKED = "(first: 100) { nodes { number closed repository { databaseId } } }"

_lacking: WeakKeyDictionary[Client, set[str]] = WeakKeyDictionary()


class Label(Node, frozen=True):
    name: str


class Repository(Node, frozen=True):
    database_id: int


class Linked(Node, frozen=True):
    number: int
    closed: bool
    repository: Repository


class Edit(Node, frozen=True):
    edited_at: datetime
    editor: Actor | None


class Event(Node, frozen=True):
    """A new label, or without one a new title."""

    created_at: datetime
    actor: Actor | None
    label: Label | None = None


class Details(Node, frozen=True):
    created_at: datetime
    last_edited_at: datetime | None
    editor: Actor | None
    assignees: Page[Actor]
    user_content_edits: Page[Edit] | None
    history: Page[Event]
    blocked_by: Page[Linked] = Page()
    sub_issues: Page[Linked] = Page()

    @property
    def edits(self) -> list[Edit]:
        """GitHub promises no order for the list, so the last edit is read apart from it."""
        last = [Edit(self.last_edited_at, self.editor)] if self.last_edited_at else []
        return last + (self.user_content_edits or Page()).items


async def with_details(remote: Remote, ask: Callable[[str], Awaitable[T]]) -> T:
    """Run a query with the fields of `Details`, less those that this GitHub does not know."""
    lacking = _lacking.setdefault(remote.client, set())
    while True:
        links = [link for link in _LINKS if link not in lacking]
        try:
            return await ask(" ".join([_DETAILS, *(link + _LINKED for link in links)]))
        except Rejected as rejection:
            unknown = [link for link in links if f"'{link}'" in rejection.message]
            if not unknown:
                raise
            lacking.update(unknown)
