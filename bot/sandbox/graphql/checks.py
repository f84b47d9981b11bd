"""Check suites, check runs, workflow runs and statuses."""

from __future__ import annotations

from typing import Unpack

from bot.sandbox import checks, identities, model
from bot.sandbox.git import HEADS
from bot.sandbox.graphql import issues, objects
from bot.sandbox.graphql.pages import Page, Paging
from bot.sandbox.graphql.viewer import Viewer, actor, node_id
from bot.sandbox.shapes.checks import check_page, run_page


class CheckSuite:
    def __init__(self, viewer: Viewer, suite: model.CheckSuite) -> None:
        self._viewer = viewer
        self._suite = suite
        status, conclusion = checks.suite_outcome(suite)
        self.id = node_id("CS", suite.id)
        self.database_id = suite.id
        self.status = status.upper()
        self.conclusion = conclusion and conclusion.upper()
        self.created_at = suite.created_at
        self.updated_at = suite.run.updated_at if suite.run else suite.created_at
        self.app = App(suite.app)

    @property
    def branch(self) -> objects.Ref | None:
        """Null once the branch is deleted, and for a fork's."""
        suite = self._suite
        if not suite.head_branch or (suite.run and suite.run.head_repo is not suite.repo):
            return None
        return objects.find_ref(self._viewer, suite.repo, HEADS + suite.head_branch)

    @property
    def workflow_run(self) -> WorkflowRun | None:
        if self._suite.run is None:
            return None
        self._viewer.require(self._suite.repo, "actions:read")
        return WorkflowRun(self._suite.run)

    def matching_pull_requests(self, **paging: Unpack[Paging]) -> Page[model.Pull]:
        suite = self._suite
        self._viewer.require(suite.repo, "pull_requests:read")
        matching = (
            pull
            for pull in suite.repo.pulls
            if pull.state == "open"
            and pull.head_repo is suite.repo
            and (pull.head_ref, pull.head_sha) == (suite.head_branch, suite.head_sha)
        )
        return Page(matching, lambda pull: issues.PullRequest(self._viewer, pull), **paging)

    def check_runs(
        self, filter_by: model.Json | None = None, **paging: Unpack[Paging]
    ) -> Page[model.CheckRun]:
        suite, wanted = self._suite, filter_by or {}
        conclusions = wanted.get("conclusions")
        runs = suite.check_runs if wanted.get("checkType") == "ALL" else checks.latest_runs(suite)
        matching = (
            check
            for check in runs
            if wanted.get("checkName") in (None, check.name)
            and wanted.get("appId") in (None, suite.app.id)
            and (not conclusions or (check.conclusion or "").upper() in conclusions)
        )
        return Page(matching, CheckRun, lambda check: (check.id,), **paging)


class App:
    def __init__(self, app: identities.App) -> None:
        self.database_id = app.id
        self.slug = app.slug
        self.name = app.name


class CheckRun:
    def __init__(self, check: model.CheckRun) -> None:
        self._check = check
        self.database_id = check.id
        self.name = check.name
        self.status = check.status.upper()
        self.conclusion = check.conclusion and check.conclusion.upper()
        self.url = check_page(check)
        self.details_url = check.details_url or self.url
        self.started_at = check.started_at
        self.completed_at = check.completed_at

    def steps(self, **paging: Unpack[Paging]) -> Page[tuple[str, str]]:
        return Page(self._check.steps, CheckStep, **paging)


class CheckStep:
    def __init__(self, step: tuple[str, str]) -> None:
        self.name, self.conclusion = step[0], step[1].upper()


class WorkflowRun:
    def __init__(self, run: model.WorkflowRun) -> None:
        self.database_id = run.id
        self.url = run_page(run)
        self.event = run.event
        self.created_at = run.created_at
        self.workflow = Workflow(run.workflow)


class Workflow:
    def __init__(self, workflow: model.Workflow) -> None:
        self.database_id = workflow.id
        self.name = workflow.name


class Status:
    def __init__(self, statuses: list[model.Status]) -> None:
        self.state = checks.combined_state(statuses).upper()
        self.contexts = [StatusContext(status) for status in statuses]


class StatusContext:
    def __init__(self, status: model.Status) -> None:
        self.context = status.context
        self.state = status.state.upper()
        self.description = status.description
        self.target_url = status.target_url
        self.created_at = status.created_at
        self.creator = actor(status.creator)
