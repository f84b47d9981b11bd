"""Check runs, check suites and commit statuses."""

from functools import partial
from typing import Annotated, Literal, NotRequired, TypedDict

from aiohttp import web
from msgspec import Meta

from bot.sandbox import checks, reporting
from bot.sandbox.errors import ApiError, invalid
from bot.sandbox.identities import App
from bot.sandbox.model import CheckRun, Json, Status
from bot.sandbox.rest.asking import Ask, given, with_id
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import checks as shapes
from bot.sandbox.shapes.accounts import minimal_repository

routes = Routes()
Progress = Literal["queued", "in_progress", "completed"]
Conclusion = Literal[
    "action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"
]
Markdown = Annotated[str, Meta(max_length=65_535)]
Position = Annotated[int, Meta(ge=1)]


class Annotation(TypedDict):
    path: str
    start_line: Position
    end_line: Position
    start_column: NotRequired[Position]
    end_column: NotRequired[Position]
    annotation_level: Literal["notice", "warning", "failure"]
    message: Markdown
    title: NotRequired[Annotated[str, Meta(max_length=255)]]
    raw_details: NotRequired[Markdown]


class Output(TypedDict):
    title: str
    summary: Markdown
    text: NotRequired[Markdown]
    annotations: NotRequired[Annotated[list[Annotation], Meta(max_length=50)]]


def _take_annotations(output: Output | None) -> list[Json]:
    """Unlike the rest of an output, these add to what the check run already has."""
    annotations = output.pop("annotations", []) if output else []
    for each in annotations:
        has_columns = "start_column" in each or "end_column" in each
        if each["end_line"] < each["start_line"]:
            raise invalid("CheckRun", field="annotations", message="end_line precedes start_line")
        if has_columns and each["end_line"] != each["start_line"]:
            raise invalid("CheckRun", field="annotations", message="Columns need a single line")
    return [dict(each) for each in annotations]


def _reporting_app(ask: Ask, status: str | None, conclusion: str | None) -> App:
    if not ask.caller.installation:
        raise ApiError(403, "You must authenticate via a GitHub App.")
    if status == "completed" and not conclusion:
        raise ApiError(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.')
    return ask.caller.installation.app


def _check_run(ask: Ask, id: int) -> CheckRun:
    return with_id((check for suite in ask.repo.suites for check in suite.check_runs), id)


@routes("POST /check-runs", "checks:write", status=201)
def create_check_run(
    ask: Ask,
    name: str,
    head_sha: str,
    status: Progress = "queued",
    conclusion: Conclusion | None = None,
    details_url: str | None = None,
    external_id: str = "",
    output: Output | None = None,
) -> Json:
    hub, repo = ask.hub, ask.repo
    app, sha = _reporting_app(ask, status, conclusion), ask.commit(head_sha)
    annotations = _take_annotations(output)
    suite = next((each for each in checks.suites_on(repo, sha) if each.app is app), None)
    if suite is None:
        branch = next(iter(reporting.branches_at(repo, sha)), None)
        suite = reporting.add_suite(hub, repo, app, sha, branch)
    check = CheckRun(hub.next_id(), suite, name, hub.now(), "queued" if conclusion else status)
    vars(check).update(given(details_url=details_url, external_id=external_id, output=output))
    check.annotations = annotations
    reporting.add_check(hub, check)
    if conclusion:
        reporting.complete_check(hub, check, conclusion)
    return shapes.check_run(check)


@routes("PATCH /check-runs/{id}", "checks:write")
def edit_check_run(
    ask: Ask,
    id: int,
    name: str | None = None,
    status: Progress | None = None,
    conclusion: Conclusion | None = None,
    details_url: str | None = None,
    external_id: str | None = None,
    output: Output | None = None,
) -> Json:
    check = _check_run(ask, id)
    if check.suite.app is not _reporting_app(ask, status, conclusion or check.conclusion):
        raise ApiError(403, "Invalid app_id: a check run can only be modified by its own app.")
    check.annotations += _take_annotations(output)
    vars(check).update(
        given(name=name, details_url=details_url, external_id=external_id, output=output)
    )
    if conclusion:
        reporting.complete_check(ask.hub, check, conclusion)
    elif status and check.status != "completed":  # Only a new run makes a check pending again.
        check.status = status
    return shapes.check_run(check)


@routes("GET /check-runs/{id}", "checks:read")
def get_check_run(ask: Ask, id: int) -> Json:
    return shapes.check_run(_check_run(ask, id))


@routes("GET /check-runs/{id}/annotations", "checks:read")
def list_annotations(ask: Ask, id: int) -> web.Response:
    check = _check_run(ask, id)
    return ask.page(check.annotations, partial(shapes.annotation, check))


@routes("GET /commits/{ref*}/check-runs", "checks:read")
def list_check_runs(
    ask: Ask,
    ref: str,
    check_name: str | None = None,
    status: Progress | None = None,
    app_id: int | None = None,
    filter: Literal["latest", "all"] = "latest",
) -> web.Response:
    matching = (
        check
        for suite in checks.suites_on(ask.repo, ask.commit(ref))
        for check in (suite.check_runs if filter == "all" else checks.latest_runs(suite))
        if check_name in (None, check.name)
        and status in (None, check.status)
        and app_id in (None, suite.app.id)
    )
    return ask.page(sorted(matching, key=lambda check: -check.id), shapes.check_run, "check_runs")


@routes("GET /commits/{ref*}/check-suites", "checks:read")
def list_check_suites(ask: Ask, ref: str, app_id: int | None = None) -> web.Response:
    suites = checks.suites_on(ask.repo, ask.commit(ref))
    matching = (suite for suite in suites if app_id in (None, suite.app.id))
    return ask.page(matching, shapes.check_suite, "check_suites")


@routes("POST /statuses/{sha}", "statuses:write", status=201)
def create_status(
    ask: Ask,
    sha: str,
    state: Literal["error", "failure", "pending", "success"],
    context: str = "default",
    description: str | None = None,
    target_url: str | None = None,
) -> Json:
    hub, sha = ask.hub, ask.commit(sha)
    status = Status(hub.next_id(), context, state, description, target_url, ask.actor, hub.now())
    reporting.add_status(hub, ask.repo, sha, status)
    return shapes.status(ask.repo, sha, status)


@routes("GET /commits/{ref*}/statuses", "statuses:read")
def list_statuses(ask: Ask, ref: str) -> web.Response:
    sha = ask.commit(ref, missing=404)
    return ask.page(ask.repo.statuses.get(sha, [])[::-1], partial(shapes.status, ask.repo, sha))


@routes("GET /commits/{ref*}/status", "statuses:read")
def get_combined_status(ask: Ask, ref: str) -> web.Response:
    repo, sha = ask.repo, ask.commit(ref, missing=404)
    statuses = checks.statuses_on(repo, sha)
    return ask.page(
        statuses,
        partial(shapes.simple_status, repo, sha),
        "statuses",
        state=checks.combined_state(statuses),
        sha=sha,
        repository=minimal_repository(repo),
        commit_url=f"{repo.url}/commits/{sha}",
        url=f"{repo.url}/commits/{sha}/status",
    )
