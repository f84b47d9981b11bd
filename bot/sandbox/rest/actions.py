"""Workflows, their runs and their jobs."""

from functools import partial
from typing import Literal

from aiohttp import web

from bot.sandbox import checks
from bot.sandbox.ci.workflows import workflows_at
from bot.sandbox.context import RUNNER
from bot.sandbox.errors import found
from bot.sandbox.model import Json, Workflow
from bot.sandbox.rest.asking import Ask, with_id
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import checks as shapes

routes = Routes()


def _workflows(ask: Ask) -> list[Workflow]:
    """Those on the default branch, and any other that has run."""
    current = workflows_at(ask.hub, ask.repo, ask.commit(ask.repo.default_branch))
    return list(dict.fromkeys([*current, *(run.workflow for run in ask.repo.runs)]))


def _workflow(ask: Ask, name: str) -> Workflow:
    named = (w for w in _workflows(ask) if name in (str(w.id), w.path.rpartition("/")[2]))
    return found(next(named, None))


@routes("GET /actions/workflows", "actions:read")
def list_workflows(ask: Ask) -> web.Response:
    return ask.page(_workflows(ask), partial(shapes.workflow, ask.repo), "workflows")


@routes("GET /actions/workflows/{workflow}", "actions:read")
def get_workflow(ask: Ask, workflow: str) -> Json:
    return shapes.workflow(ask.repo, _workflow(ask, workflow))


@routes("GET /actions/runs", "actions:read")
@routes("GET /actions/workflows/{workflow}/runs", "actions:read")
def list_runs(
    ask: Ask,
    workflow: str | None = None,
    head_sha: str | None = None,
    branch: str | None = None,
    event: str | None = None,
    status: str | None = None,
) -> web.Response:
    only = _workflow(ask, workflow) if workflow else None
    matching = (
        run
        for run in reversed(ask.repo.runs)
        if only in (None, run.workflow)
        and head_sha in (None, run.suite.head_sha)
        and branch in (None, run.suite.head_branch)
        and event in (None, run.event)
        and status in (None, run.status, run.conclusion)
    )
    return ask.page(matching, shapes.workflow_run, "workflow_runs")


@routes("GET /actions/runs/{id}", "actions:read")
def get_run(ask: Ask, id: int) -> Json:
    return shapes.workflow_run(with_id(ask.repo.runs, id))


@routes("GET /actions/runs/{id}/jobs", "actions:read")
def list_jobs(ask: Ask, id: int, filter: Literal["latest", "all"] = "latest") -> web.Response:
    run = with_id(ask.repo.runs, id)
    jobs = run.suite.check_runs if filter == "all" else checks.latest_runs(run.suite)
    return ask.page(jobs, partial(shapes.job, run), "jobs")


@routes("POST /actions/runs/{id}/cancel", "actions:write", status=202)
def cancel_run(ask: Ask, id: int) -> Json:
    ask.request.app[RUNNER].cancel(with_id(ask.repo.runs, id))
    return {}


@routes("POST /actions/runs/{id}/rerun", "actions:write", status=201)
def rerun(ask: Ask, id: int) -> Json:
    ask.request.app[RUNNER].rerun(with_id(ask.repo.runs, id), failed_only=False)
    return {}


@routes("POST /actions/runs/{id}/rerun-failed-jobs", "actions:write", status=201)
def rerun_failed_jobs(ask: Ask, id: int) -> Json:
    ask.request.app[RUNNER].rerun(with_id(ask.repo.runs, id), failed_only=True)
    return {}
