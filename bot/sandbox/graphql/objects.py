"""Refs, commits, trees and blobs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Unpack

from bot.sandbox import checks as results
from bot.sandbox import git, model, rules
from bot.sandbox.graphql import checks
from bot.sandbox.graphql.pages import Page, Paging
from bot.sandbox.graphql.viewer import Viewer

_LONGEST_TEXT = 512_000
_SNIFFED_BYTES = 8000  # As far as git looks for a NUL.


@dataclass
class GitObject:
    _viewer: Viewer
    _repo: model.Repository
    oid: str


class Commit(GitObject):
    @cached_property
    def _commit(self) -> git.Commit:
        return self._repo.git.commit(self.oid)

    @property
    def message(self) -> str:
        return self._commit.message

    @property
    def committed_date(self) -> datetime:
        return self._commit.committer.date

    @property
    def tree(self) -> Tree:
        return Tree(self._viewer, self._repo, self._commit.tree)

    def parents(self, **paging: Unpack[Paging]) -> Page[str]:
        parents = self._commit.parents
        return Page(parents, lambda sha: Commit(self._viewer, self._repo, sha), **paging)

    def check_suites(self, **paging: Unpack[Paging]) -> Page[model.CheckSuite]:
        self._viewer.require(self._repo, "checks:read")
        suites = results.suites_on(self._repo, self.oid)
        return Page(suites, lambda suite: checks.CheckSuite(self._viewer, suite), **paging)

    @property
    def status(self) -> checks.Status | None:
        self._viewer.require(self._repo, "statuses:read")
        statuses = results.statuses_on(self._repo, self.oid)
        return checks.Status(statuses) if statuses else None


class Tree(GitObject):
    @property
    def entries(self) -> list[TreeEntry]:
        self._viewer.require(self._repo, "contents:read")
        return [
            TreeEntry(name, entry.sha, find_object(self._viewer, self._repo, entry.sha))
            for name, entry in self._repo.git.entries(self.oid)
        ]


@dataclass(frozen=True)
class TreeEntry:
    name: str
    oid: str
    object: GitObject | None  # None for a submodule, whose commit is elsewhere.

    @property
    def type(self) -> str:
        return type(self.object).__name__.lower() if self.object else "commit"


class Blob(GitObject):
    @cached_property
    def _content(self) -> bytes:
        return self._repo.git.blob(self.oid)

    @property
    def byte_size(self) -> int:
        return len(self._content)

    @property
    def is_binary(self) -> bool:
        return b"\0" in self._content[:_SNIFFED_BYTES]

    @property
    def is_truncated(self) -> bool:
        return self.byte_size > _LONGEST_TEXT

    @property
    def text(self) -> str | None:
        return None if self.is_binary else self._content[:_LONGEST_TEXT].decode(errors="replace")


class Ref:
    def __init__(self, viewer: Viewer, repo: model.Repository, full_name: str, sha: str) -> None:
        self._repo = repo
        self.name = full_name.split("/", 2)[-1]
        self.prefix = full_name.removesuffix(self.name)
        self.target = find_object(viewer, repo, sha)

    @property
    def ref_update_rule(self) -> RefUpdateRule | None:
        """Classic protection only: rulesets do not show here."""
        if self.prefix == git.HEADS and self.name in self._repo.protections:
            return RefUpdateRule(rules.classic_demands(self._repo, self.name))
        return None


class RefUpdateRule:
    def __init__(self, demands: rules.Demands) -> None:
        self.required_status_check_contexts = [check.context for check in demands.checks]
        self.required_approving_review_count = demands.approvals
        self.requires_code_owner_reviews = demands.code_owner_review
        self.requires_linear_history = "required_linear_history" in demands.types


def find_ref(viewer: Viewer, repo: model.Repository, name: str) -> Ref | None:
    viewer.require(repo, "contents:read")
    for full_name in (name, git.HEADS + name, f"refs/tags/{name}"):
        if sha := repo.git.ref(full_name):
            return Ref(viewer, repo, full_name, sha)
    return None


def find_object(viewer: Viewer, repo: model.Repository, oid: str) -> GitObject | None:
    kind = {"commit": Commit, "tree": Tree, "blob": Blob}.get(repo.git.kind(oid) or "")
    return kind(viewer, repo, oid) if kind else None


def evaluate(repo: model.Repository, expression: str) -> str | None:
    """The object that `REVISION` or `REVISION:PATH` names."""
    revision, colon, path = expression.partition(":")
    sha = revision if repo.git.kind(revision) else repo.git.resolve(revision)
    if not (sha and colon):
        return sha
    entry = repo.git.entry(sha, path.rstrip("/")) if repo.git.kind(sha) != "blob" else None
    return entry.sha if entry else None
