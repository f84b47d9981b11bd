"""Reading an issue or a pull request, with what people did to it, in one query."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec import Struct

from bot.github import pulls
from bot.github.client import convert
from bot.github.comments import User
from bot.github.pacing import Urgency
from bot.github.remote import ACTOR, MORE, Actor, Node, Page, Remote, timestamp

T = TypeVar("T")

_TIMELINE = f"""
    timelineItems(first: 100, after: $after, since: $since,
                  itemTypes: [ISSUE_COMMENT, LABELED_EVENT, UNLABELED_EVENT]) {{
        {MORE}
        nodes {{
            __typename
            ... on IssueComment {{ fullDatabaseId createdAt lastEditedAt body author {ACTOR} }}
            ... on LabeledEvent {{ id createdAt label {{ name }} actor {ACTOR} }}
            ... on UnlabeledEvent {{ id createdAt label {{ name }} actor {ACTOR} }}
        }}
    }}"""
_FILES = f"files(first: 100, after: $after) {{ {MORE} nodes {{ path }} }}"
_COMMON = f"""
    title body closed closedAt lastEditedAt updatedAt author {ACTOR}
    labels(first: 100) {{ nodes {{ name }} }}
    {_TIMELINE}"""
_THREAD = f"""
    __typename
    ... on Issue {{ {_COMMON} }}
    ... on PullRequest {{
        {_COMMON} {_FILES}
        merged isDraft headRefOid headRefName baseRefName isCrossRepository
        closingIssuesReferences(first: 100) {{ nodes {{ number repository {{ databaseId }} }} }}
    }}"""


class Label(Node, frozen=True):
    name: str


class Comment(Node, frozen=True, tag_field="__typename", tag="IssueComment"):
    full_database_id: str
    created_at: datetime
    last_edited_at: datetime | None
    body: str
    author: Actor | None


class Labeled(Node, frozen=True, tag_field="__typename", tag="LabeledEvent"):
    id: str
    created_at: datetime
    label: Label
    actor: Actor | None


class Unlabeled(Labeled, frozen=True, tag="UnlabeledEvent"):
    pass


TimelineItem = Comment | Labeled | Unlabeled


class _File(Node, frozen=True):
    path: str


class _Repository(Node, frozen=True):
    database_id: int


class _ClosedIssue(Node, frozen=True):
    number: int
    repository: _Repository


class Issue(Node, frozen=True, tag_field="__typename"):
    title: str
    body: str
    closed: bool
    closed_at: datetime | None
    last_edited_at: datetime | None
    updated_at: datetime
    author: Actor | None
    labels: Page[Label]
    timeline_items: Page[TimelineItem]


class PullRequest(Issue, frozen=True):
    merged: bool
    is_draft: bool
    head_ref_oid: str
    head_ref_name: str
    base_ref_name: str
    is_cross_repository: bool
    closing_issues_references: Page[_ClosedIssue] | None
    files: Page[_File] | None  # Null when the diff is too large to work out.


class _More(Node, Generic[T], frozen=True):
    page: Page[T]


class Look(Struct, frozen=True):
    node: Issue | PullRequest
    timeline: list[TimelineItem]
    files: list[str]
    standing: pulls.Standing | None


async def look(
    remote: Remote, numbers: Sequence[int], since: datetime, *, with_standing: bool = False
) -> dict[int, Look]:
    """Those of the threads that exist, as they are now, with their timelines from `since` on."""
    start = ("DateTime", timestamp(since))
    extra = f"... on PullRequest {{ {pulls.STANDING} mergeStateStatus }}" if with_standing else ""
    found = await remote.select_each(
        f"issueOrPullRequest(number: $each) {{ {_THREAD} {extra} }}",
        dict[str, Any],
        ("Int!", numbers),
        after=("String", None),
        since=start,
    )
    looks = {}
    for number, data in found.items():
        node: Issue = convert(data, Issue | PullRequest)  # type: ignore[arg-type]
        standing = None
        if with_standing and isinstance(node, PullRequest):
            standing = await pulls.standing_of(remote, convert(data, pulls.PullNode))
        more = partial(_more, remote, number, type(node).__name__)
        timeline = await node.timeline_items.all(
            partial(more, _TIMELINE, TimelineItem, since=start)
        )
        files = node.files if isinstance(node, PullRequest) else None
        paths = (
            [file.path for file in await files.all(partial(more, _FILES, _File))] if files else []
        )
        looks[number] = Look(node, timeline, paths, standing)
    return looks


async def _more(
    remote: Remote,
    number: int,
    kind: str,
    connection: str,
    item: Any,
    after: str | None,
    **variables: tuple[str, object],
) -> Page[Any]:
    found = await remote.select_each(
        f"issueOrPullRequest(number: $each) {{ ... on {kind} {{ page: {connection} }} }}",
        _More[item],
        ("Int!", [number]),
        after=("String", after),
        **variables,
    )
    return found[number].page if found else Page()


async def close_as_done(remote: Remote, number: int) -> None:
    closed = {"state": "closed", "state_reason": "completed"}
    await remote.write(
        "PATCH", "/issues/{n}", closed, urgency=Urgency.NOTICE, repeatable=True, n=number
    )


class Listed(Struct, frozen=True):
    number: int
    updated_at: datetime
    user: User | None = None


async def updated_since(remote: Remote, since: datetime) -> list[Listed]:
    # Newest first: a thread that changes between two pages then moves none out of sight.
    path = "/issues?state=all&sort=updated&direction=desc{&since}"
    return [thread async for thread in remote.each(path, Listed, since=timestamp(since))]


async def open_pulls(remote: Remote) -> list[Listed]:
    return [pull async for pull in remote.each("/pulls?state=open", Listed)]
