"""Reading an issue or a pull request, with what people did to it, in one query."""

from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec import Struct

from bot.github import diffs, issues, pulls
from bot.github.client import convert
from bot.github.comments import User
from bot.github.issues import Label, Repository
from bot.github.pacing import Urgency
from bot.github.remote import ACTOR, MORE, Actor, Node, Page, PageInfo, Remote, timestamp

T = TypeVar("T")

_ISSUES_PER_PAGE = 50  # Each brings its timeline, and a query has 10 seconds.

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
_FILES = f"files(first: 100, after: $after) {{ {MORE} nodes {{ path changeType }} }}"
_COMMON = f"""
    title body closed createdAt closedAt lastEditedAt updatedAt author {ACTOR}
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
    change_type: str


class _ClosedIssue(Node, frozen=True):
    number: int
    repository: Repository


class Issue(Node, frozen=True, tag_field="__typename"):
    title: str
    body: str
    closed: bool
    created_at: datetime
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
    details: issues.Details | None
    former_names: Sequence[str] = ()  # Of the files that an open pull request renames.


async def look(
    remote: Remote, numbers: Sequence[int], since: datetime, *, with_standing: bool = False
) -> dict[int, Look]:
    """Those of the threads that exist, as they are now, with their timelines from `since` on."""
    start = ("DateTime", timestamp(since))
    extra = f"... on PullRequest {{ {pulls.STANDING} mergeStateStatus }}" if with_standing else ""
    found = await issues.with_details(
        remote,
        lambda details: remote.select_each(
            f"issueOrPullRequest(number: $each) {{ {_THREAD} {extra} ... on Issue {{{details}}} }}",
            dict[str, Any],
            ("Int!", numbers),
            after=("String", None),
            since=start,
        ),
    )
    return {n: await _complete(remote, n, data, start, with_standing) for n, data in found.items()}


async def open_issues(
    remote: Remote, cursor: str | None, since: datetime
) -> tuple[dict[int, Look], PageInfo]:
    """One page of them, the oldest first, so that one opened meanwhile is on a later page."""
    start = ("DateTime", timestamp(since))
    found = await issues.with_details(
        remote,
        lambda details: remote.select(
            f"""page: issues(first: {_ISSUES_PER_PAGE}, after: $cursor, states: [OPEN],
                             orderBy: {{field: CREATED_AT, direction: ASC}}) {{
                {MORE} nodes {{ __typename number {_COMMON} {details} }}
            }}""",
            _More[dict[str, Any]],
            cursor=("String", cursor),
            after=("String", None),
            since=start,
        ),
    )
    nodes = {data["number"]: data for data in found.page.items}
    looks = {n: await _complete(remote, n, data, start, False) for n, data in nodes.items()}
    return looks, found.page.page_info


async def _complete(
    remote: Remote, number: int, data: dict[str, Any], start: tuple[str, str], with_standing: bool
) -> Look:
    """Read what did not fit in the first answer."""
    node: Issue = convert(data, Issue | PullRequest)  # type: ignore[arg-type]
    more = partial(_more, remote, number, type(node).__name__)
    timeline = await node.timeline_items.all(partial(more, _TIMELINE, TimelineItem, since=start))
    if not isinstance(node, PullRequest):
        return Look(node, timeline, [], None, convert(data, issues.Details))
    standing = None
    if with_standing:
        standing = await pulls.standing_of(remote, convert(data, pulls.PullNode))
    files = await node.files.all(partial(more, _FILES, _File)) if node.files else []
    renames = not node.closed and any(file.change_type == "RENAMED" for file in files)
    former_names = await diffs.former_names(remote, number) if renames else []
    return Look(node, timeline, [file.path for file in files], standing, None, former_names)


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
    state: str
    user: User | None = None
    labels: tuple[Label, ...] = ()
    assignees: tuple[User, ...] | None = None
    closed_at: datetime | None = None
    pull_request: object = None  # In a list of issues, only a pull request has it.

    @property
    def author(self) -> str:
        return self.user.canonical if self.user else "ghost"

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    def is_by(self, login: str) -> bool:
        return self.user is not None and self.user.login == login


async def updates(remote: Remote, since: datetime) -> AsyncGenerator[Listed, None]:
    # Newest first: a thread that changes between two pages then moves none out of sight.
    path = "/issues?state=all&sort=updated&direction=desc{&since}"
    async for thread in remote.each(path, Listed, since=timestamp(since)):
        yield thread


async def updated_since(remote: Remote, since: datetime) -> list[Listed]:
    return [thread async for thread in updates(remote, since)]


async def open_pulls(remote: Remote) -> list[Listed]:
    return [pull async for pull in remote.each("/pulls?state=open", Listed)]


class _Closed(Listed, frozen=True):
    merged_at: datetime | None = None


async def recently_merged(remote: Remote) -> list[int]:
    """Among the 100 closed pull requests that were updated last."""
    path = "/pulls?state=closed&sort=updated&direction=desc&per_page=100"
    return [pull.number for pull in await remote.get(path, list[_Closed]) if pull.merged_at]
