"""The little that Dibs reads of a webhook: enough to know where to look."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from bot.github.comments import Comment, User

Number = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Id = Annotated[int, Meta(ge=1, le=2**63 - 1)]


class Installation(Struct):
    id: Id


class Repository(Struct):
    id: Id
    full_name: Annotated[str, Meta(pattern=r"^[\w.-]+/[\w.-]+$")]


class Payload(Struct, kw_only=True):
    action: str = ""
    sender: User | None = None
    installation: Installation | None = None
    repository: Repository | None = None


class Issue(Struct, kw_only=True):
    number: Number
    user: User | None = None
    closed_at: datetime | None = None


class Head(Struct):
    ref: str


class PullRequest(Issue):
    head: Head
    updated_at: datetime
    merged: bool | None = None
    body: str | None = None


class Commit(Struct):
    added: list[str] = []
    modified: list[str] = []
    removed: list[str] = []


class App(Struct):
    slug: str = ""


class CheckRun(Struct):
    head_sha: str
    conclusion: str | None
    app: App | None = None


class WorkflowRun(Struct):
    id: Id
    workflow_id: Id
    head_sha: str
    head_branch: str | None = None


class IssueEvent(Payload):
    issue: Issue


class CommentEvent(IssueEvent):
    comment: Comment


class PullEvent(Payload):
    pull_request: PullRequest
    changes: dict[str, object] = {}


class Review(Struct):
    id: Id
    user: User | None = None
    body: str | None = None


class ReviewEvent(PullEvent, kw_only=True):
    review: Review


class PushEvent(Payload):
    ref: str
    before: str
    after: str
    forced: bool
    commits: list[Commit]
    deleted: bool = False


class CheckRunEvent(Payload):
    check_run: CheckRun


class StatusEvent(Payload):
    sha: str
    state: str


class WorkflowRunEvent(Payload):
    workflow_run: WorkflowRun
