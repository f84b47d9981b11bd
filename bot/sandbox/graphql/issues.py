"""Issues and pull requests."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Unpack

from bot.sandbox import access, git, model, pull_facts
from bot.sandbox.graphql import objects, repositories, timeline
from bot.sandbox.graphql.edits import Edit
from bot.sandbox.graphql.pages import Page, Paging
from bot.sandbox.graphql.refusal import moment
from bot.sandbox.graphql.viewer import Viewer, actor, node_id, reading
from bot.sandbox.identities import Account
from bot.sandbox.shapes.issues import html_url


def conversation(viewer: Viewer, issue: model.Issue) -> Conversation:
    return PullRequest(viewer, issue) if isinstance(issue, model.Pull) else Issue(viewer, issue)


def identity(issue: model.Issue) -> tuple[str, int]:
    return ("PR", issue.pull_id) if isinstance(issue, model.Pull) else ("I", issue.id)


def state(issue: model.Issue) -> str:
    return "MERGED" if isinstance(issue, model.Pull) and issue.merged_at else issue.state.upper()


class Conversation(timeline.Comment):
    def __init__(self, viewer: Viewer, issue: model.Issue) -> None:
        super().__init__(viewer, issue)
        self._viewer = viewer
        self._issue = issue
        prefix, database_id = identity(issue)
        self.id = node_id(prefix, database_id)
        self.database_id = database_id
        self.full_database_id = str(database_id)
        self.number = issue.number
        self.title = issue.title
        self.url = html_url(issue)
        self.state = state(issue)
        self.closed = issue.state == "closed"
        self.closed_at = issue.closed_at
        self._edits = viewer.edits.get(issue, [])
        edit = next(iter(self._edits), None)
        self.last_edited_at = edit and edit.at
        self.editor = edit and actor(edit.by)

    @property
    def repository(self) -> repositories.Repository:
        return repositories.Repository(self._viewer, self._issue.repo)

    def labels(self, **paging: Unpack[Paging]) -> Page[model.Label]:
        return Page(self._issue.labels, timeline.Label, lambda label: (label.id,), **paging)

    def comments(self, **paging: Unpack[Paging]) -> Page[model.Event | model.Comment]:
        return self.timeline_items(item_types=["ISSUE_COMMENT"], **paging)

    def timeline_items(
        self,
        since: str | None = None,
        item_types: list[str] | None = None,
        **paging: Unpack[Paging],
    ) -> Page[model.Event | model.Comment]:
        earliest = moment(since) if since else None
        entries = (
            entry
            for entry in self._issue.timeline
            if (not item_types or timeline.item_type(entry) in item_types)
            and (not earliest or entry.created_at >= earliest)
        )
        return Page(
            entries,
            lambda entry: timeline.item(self._viewer, entry),
            lambda entry: (entry.id,),
            **paging,
        )

    def user_content_edits(self, **paging: Unpack[Paging]) -> Page[Edit]:
        return Page(self._edits, UserContentEdit, **paging)

    def _visible(self, issues: Iterable[model.Issue], paging: Paging) -> Page[model.Issue]:
        caller = self._viewer.caller
        visible = (issue for issue in issues if access.allows(caller, issue.repo, reading(issue)))
        return Page(visible, lambda issue: Issue(self._viewer, issue), **paging)


class Issue(Conversation):
    def __init__(self, viewer: Viewer, issue: model.Issue) -> None:
        super().__init__(viewer, issue)
        self.state_reason = issue.state_reason and issue.state_reason.upper()

    def assignees(self, **paging: Unpack[Paging]) -> Page[Account]:
        return Page(self._issue.assignees, actor, **paging)

    def blocked_by(self, **paging: Unpack[Paging]) -> Page[model.Issue]:
        return self._visible(self._issue.blocked_by, paging)

    def sub_issues(self, **paging: Unpack[Paging]) -> Page[model.Issue]:
        return self._visible(self._issue.sub_issues, paging)


class UserContentEdit:
    def __init__(self, edit: Edit) -> None:
        self.edited_at = edit.at
        self.editor = actor(edit.by)


class PullRequest(Conversation):
    def __init__(self, viewer: Viewer, pull: model.Pull) -> None:
        super().__init__(viewer, pull)
        self._pull = pull
        self.is_draft = pull.draft
        self.head_ref_name = pull.head_ref
        self.head_ref_oid = pull.head_sha
        self.base_ref_name = pull.base_ref
        self.base_ref_oid = pull.base_sha
        self.is_cross_repository = pull.head_repo is not pull.repo
        self.merged = pull.merged_at is not None
        self.merged_at = pull.merged_at

    @property
    def merge_commit(self) -> objects.Commit | None:
        sha = self._pull.merge_commit_sha
        return self._commit(sha) if sha and self.merged else None

    @property
    def mergeable(self) -> str:
        words = {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}
        return words[pull_facts.mergeable(self._pull)]

    @property
    def merge_state_status(self) -> str:
        return pull_facts.merge_state(self._pull).upper()

    @property
    def review_decision(self) -> str | None:
        return pull_facts.review_decision(self._pull)

    @cached_property
    def _changes(self) -> list[git.Change]:
        return pull_facts.changed_files(self._pull)

    @property
    def additions(self) -> int:
        return sum(change.additions for change in self._changes)

    @property
    def deletions(self) -> int:
        return sum(change.deletions for change in self._changes)

    @property
    def changed_files(self) -> int:
        return len(self._changes)

    def files(self, **paging: Unpack[Paging]) -> Page[git.Change]:
        return Page(self._changes[: pull_facts.MOST_FILES], ChangedFile, **paging)

    def commits(self, **paging: Unpack[Paging]) -> Page[git.Commit]:
        commits = pull_facts.commits(self._pull)[-pull_facts.MOST_COMMITS :]
        return Page(commits, lambda each: PullRequestCommit(self._commit(each.sha)), **paging)

    def closing_issues_references(self, **paging: Unpack[Paging]) -> Page[model.Issue]:
        return self._visible(pull_facts.closing_issues(self._viewer.hub, self._pull), paging)

    def latest_opinionated_reviews(
        self, writers_only: bool | None, **paging: Unpack[Paging]
    ) -> Page[model.Review]:
        reviews = pull_facts.standing_reviews(self._pull, writers_only=bool(writers_only))
        return Page(reviews, lambda each: Review(each, self._commit(each.commit_id)), **paging)

    def _commit(self, sha: str) -> objects.Commit:
        return objects.Commit(self._viewer, self._pull.repo, sha)


class ChangedFile:
    def __init__(self, change: git.Change) -> None:
        self.path = change.path
        self.additions = change.additions
        self.deletions = change.deletions
        self.change_type = "DELETED" if change.status == "removed" else change.status.upper()


class PullRequestCommit:
    def __init__(self, commit: objects.Commit) -> None:
        self.commit = commit


class Review:
    def __init__(self, review: model.Review, commit: objects.Commit) -> None:
        self.state = review.state
        self.author = actor(review.user)
        self.commit = commit
        self.submitted_at = review.submitted_at
