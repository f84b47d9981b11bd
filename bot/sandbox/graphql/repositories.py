"""A repository, and the ways into what it holds."""

from collections.abc import Iterable
from typing import Unpack

from bot.sandbox import model
from bot.sandbox.git import HEADS
from bot.sandbox.graphql import issues, objects
from bot.sandbox.graphql.pages import Page, Paging, Place
from bot.sandbox.graphql.refusal import moment, not_found
from bot.sandbox.graphql.viewer import Viewer, node_id, reading


class Repository:
    def __init__(self, viewer: Viewer, repo: model.Repository) -> None:
        self._viewer = viewer
        self._repo = repo
        self.id = node_id("R", repo.id)
        self.database_id = repo.id
        self.name = repo.name
        self.name_with_owner = repo.full_name
        self.url = repo.html_url
        self.is_archived = repo.archived
        self.is_private = repo.private
        self.merge_commit_allowed = repo.allow_merge_commit
        self.squash_merge_allowed = repo.allow_squash_merge
        self.rebase_merge_allowed = repo.allow_rebase_merge

    @property
    def default_branch_ref(self) -> "objects.Ref | None":
        return self.ref(HEADS + self._repo.default_branch)

    def ref(self, qualified_name: str) -> "objects.Ref | None":
        return objects.find_ref(self._viewer, self._repo, qualified_name)

    def object(
        self, oid: str | None = None, expression: str | None = None
    ) -> "objects.GitObject | None":
        self._viewer.require(self._repo, "contents:read")
        if oid is None and expression:
            oid = objects.evaluate(self._repo, expression)
        return objects.find_object(self._viewer, self._repo, oid) if oid else None

    def issue(self, number: int) -> "issues.Conversation":
        return self._numbered(number, "an Issue", model.Issue)

    def pull_request(self, number: int) -> "issues.Conversation":
        return self._numbered(number, "a PullRequest", model.Pull)

    def issue_or_pull_request(self, number: int) -> "issues.Conversation":
        return self._numbered(number, "an issue or pull request", model.Issue, model.Pull)

    def pull_requests(
        self,
        states: list[str] | None = None,
        labels: list[str] | None = None,
        order_by: model.Json | None = None,
        base_ref_name: str | None = None,
        head_ref_name: str | None = None,
        **paging: Unpack[Paging],
    ) -> Page[model.Issue]:
        self._viewer.require(self._repo, "pull_requests:read")
        listed = (
            pull
            for pull in self._repo.pulls
            if base_ref_name in (None, pull.base_ref) and head_ref_name in (None, pull.head_ref)
        )
        return self._page(listed, states, labels, order_by, paging)

    def _numbered(self, number: int, noun: str, *kinds: type) -> "issues.Conversation":
        issue = self._repo.issues.get(number)
        if issue is None or type(issue) not in kinds:
            raise not_found(f"{noun} with the number of {number}")
        self._viewer.require(self._repo, reading(issue))
        return issues.conversation(self._viewer, issue)

    def _page(
        self,
        listed: Iterable[model.Issue],
        states: list[str] | None,
        labels: list[str] | None,
        order_by: model.Json | None,
        paging: Paging,
    ) -> Page[model.Issue]:
        wanted = {name.lower() for name in labels or ()}
        matching = (
            issue
            for issue in listed
            if (not states or issues.state(issue) in states)
            and (not wanted or any(label.name.lower() in wanted for label in issue.labels))
        )
        order = order_by or {"field": "CREATED_AT", "direction": "ASC"}
        return Page(
            matching,
            lambda issue: issues.conversation(self._viewer, issue),
            lambda issue: _place(issue, order),
            **paging,
        )

    # Last, because from here on the name hides the module in annotations.
    def issues(
        self,
        states: list[str] | None = None,
        labels: list[str] | None = None,
        order_by: model.Json | None = None,
        filter_by: model.Json | None = None,
        **paging: Unpack[Paging],
    ) -> Page[model.Issue]:
        self._viewer.require(self._repo, "issues:read")
        listed = [each for each in self._repo.issues.values() if not isinstance(each, model.Pull)]
        if since := (filter_by or {}).get("since"):
            earliest = moment(since)
            listed = [issue for issue in listed if issue.updated_at >= earliest]
        return self._page(listed, states, labels, order_by, paging)


def _place(issue: model.Issue, order: model.Json) -> Place:
    match order["field"]:
        case "CREATED_AT":
            rank = issue.created_at.timestamp()
        case "UPDATED_AT":
            rank = issue.updated_at.timestamp()
        case _:
            rank = len(issue.comments)
    return (rank, issue.number) if order["direction"] == "ASC" else (-rank, -issue.number)
