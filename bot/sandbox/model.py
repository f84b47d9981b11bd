"""What the sandbox remembers. Commits and refs live in git; everything else is here."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from bot.sandbox.git import Git
from bot.sandbox.identities import Account, App

Json = dict[str, Any]

# Entities compare by identity. Those that refer to each other in cycles have no generated repr.


@dataclass(eq=False, repr=False)
class Installation:
    id: int
    app: App
    account: Account
    repositories: list[Repository] | None  # None: all that the account owns.
    permissions: dict[str, str]
    created_at: datetime
    suspended_at: datetime | None = None

    @property
    def selection(self) -> str:
        return "all" if self.repositories is None else "selected"

    def covers(self, repo: Repository) -> bool:
        return (
            repo.owner is self.account if self.repositories is None else repo in self.repositories
        )


@dataclass(eq=False)
class Label:
    id: int
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False)
class Reaction:
    id: int
    user: Account
    content: str
    created_at: datetime


@dataclass(eq=False, repr=False)
class Comment:
    id: int
    issue: Issue
    user: Account
    body: str
    created_at: datetime
    edited_at: datetime | None = None
    editor: Account | None = None
    reactions: list[Reaction] = field(default_factory=list)

    @property
    def updated_at(self) -> datetime:
        return self.edited_at or self.created_at


@dataclass(eq=False, repr=False)
class Event:
    """A timeline entry other than a comment. `kind` is REST's name for it, such as `labeled`."""

    id: int
    issue: Issue
    kind: str
    actor: Account
    created_at: datetime
    label: Label | None = None
    subject: Account | None = None  # The assignee or requested reviewer.
    commit_id: str | None = None
    before: str | None = None  # With `after`: the base's names, the head's shas, or the titles.
    after: str | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Issue:
    id: int
    repo: Repository
    number: int
    user: Account
    title: str
    body: str | None
    created_at: datetime
    updated_at: datetime
    state: str = "open"
    state_reason: str | None = None
    closed_at: datetime | None = None
    closed_by: Account | None = None
    labels: list[Label] = field(default_factory=list)
    assignees: list[Account] = field(default_factory=list)
    timeline: list[Event | Comment] = field(default_factory=list)
    blocked_by: list[Issue] = field(default_factory=list)
    sub_issues: list[Issue] = field(default_factory=list)

    @property
    def comments(self) -> list[Comment]:
        return [entry for entry in self.timeline if isinstance(entry, Comment)]

    @property
    def events(self) -> list[Event]:
        return [entry for entry in self.timeline if isinstance(entry, Event)]


@dataclass(eq=False)
class Review:
    id: int
    user: Account
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
    body: str
    commit_id: str
    submitted_at: datetime


@dataclass(eq=False, repr=False, kw_only=True)
class Pull(Issue):
    pull_id: int  # A pull request and its issue have different ids.
    head_repo: Repository
    head_ref: str
    head_sha: str
    base_ref: str
    base_sha: str  # The base when the head last moved, not its live tip.
    draft: bool = False
    maintainer_can_modify: bool = False
    merged_at: datetime | None = None
    merged_by: Account | None = None
    merge_commit_sha: str | None = None  # The test merge while open, then the commit that landed.
    reviews: list[Review] = field(default_factory=list)
    requested_reviewers: list[Account] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class CheckSuite:
    id: int
    repo: Repository
    app: App
    head_sha: str
    head_branch: str | None
    created_at: datetime
    run: WorkflowRun | None = None
    check_runs: list[CheckRun] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class CheckRun:
    """A check. In a workflow run's suite it is also the job, and has the same id."""

    id: int
    suite: CheckSuite
    name: str
    started_at: datetime
    status: str = "queued"
    conclusion: str | None = None
    completed_at: datetime | None = None
    details_url: str | None = None
    external_id: str = ""
    output: dict[str, str | None] = field(default_factory=dict)
    annotations: list[Json] = field(default_factory=list)
    attempt: int = 1
    steps: list[tuple[str, str]] = field(default_factory=list)  # Each one's name and conclusion.


@dataclass(eq=False)
class Status:
    id: int
    context: str
    state: str
    description: str | None
    target_url: str | None
    creator: Account
    created_at: datetime


@dataclass(eq=False)
class Workflow:
    id: int
    name: str
    path: str
    created_at: datetime


@dataclass(eq=False, repr=False)
class WorkflowRun:
    id: int
    workflow: Workflow
    suite: CheckSuite
    number: int
    event: str
    actor: Account
    title: str
    head_repo: Repository
    created_at: datetime
    updated_at: datetime
    status: str = "queued"
    conclusion: str | None = None
    attempt: int = 1


@dataclass(eq=False)
class Ruleset:
    id: int
    created_at: datetime
    settings: Json  # As the API takes them: name, enforcement, conditions, rules, bypass_actors.


@dataclass(eq=False, repr=False)
class Repository:
    id: int
    owner: Account
    name: str
    git: Git
    created_at: datetime
    private: bool = False
    archived: bool = False
    default_branch: str = "main"
    description: str | None = None
    parent: Repository | None = None
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True
    delete_branch_on_merge: bool = False
    roles: dict[Account, str] = field(default_factory=dict)
    issues: dict[int, Issue] = field(default_factory=dict)  # By number, pull requests included.
    labels: list[Label] = field(default_factory=list)
    suites: list[CheckSuite] = field(default_factory=list)
    statuses: dict[str, list[Status]] = field(default_factory=dict)  # By sha, oldest first.
    workflows: dict[str, Workflow] = field(default_factory=dict)  # By path.
    protections: dict[str, Json] = field(default_factory=dict)  # By branch, as the API takes them.
    rulesets: dict[int, Ruleset] = field(default_factory=dict)

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.owner.site}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.owner.site}/{self.full_name}"

    @property
    def clone_url(self) -> str:
        return f"{self.html_url}.git"

    @property
    def path(self) -> Path:
        return self.git.path

    @property
    def pulls(self) -> list[Pull]:
        return [issue for issue in self.issues.values() if isinstance(issue, Pull)]

    @property
    def runs(self) -> list[WorkflowRun]:
        return [suite.run for suite in self.suites if suite.run]
