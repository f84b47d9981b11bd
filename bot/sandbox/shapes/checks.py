"""Checks, statuses and workflow runs."""

from bot.sandbox import checks
from bot.sandbox.model import CheckRun, CheckSuite, Json, Repository, Status, Workflow, WorkflowRun
from bot.sandbox.shapes.accounts import app, ids, links, minimal_repository, stamp, user
from bot.sandbox.shapes.commits import simple_commit
from bot.sandbox.shapes.pulls import pulls_at


def run_page(run: WorkflowRun) -> str:
    return f"{run.suite.repo.html_url}/actions/runs/{run.id}"


def check_page(check: CheckRun) -> str:
    if check.suite.run:
        return f"{run_page(check.suite.run)}/job/{check.id}"
    return f"{check.suite.repo.html_url}/runs/{check.id}"


def _simple_suite(suite: CheckSuite) -> Json:
    status, conclusion = checks.suite_outcome(suite)
    return {
        **ids("CS", suite.id),
        "url": f"{suite.repo.url}/check-suites/{suite.id}",
        "head_branch": suite.head_branch,
        "head_sha": suite.head_sha,
        "before": None,
        "after": suite.head_sha,
        "status": status,
        "conclusion": conclusion,
        "app": app(suite.app),
        "pull_requests": pulls_at(suite.repo, suite.head_sha),
        "created_at": stamp(suite.created_at),
        "updated_at": stamp(suite.run.updated_at if suite.run else suite.created_at),
    }


def check_suite(suite: CheckSuite) -> Json:
    shape = _simple_suite(suite)
    return {
        **shape,
        "repository": minimal_repository(suite.repo),
        "head_commit": simple_commit(suite.repo.git.commit(suite.head_sha)),
        "latest_check_runs_count": len(checks.latest_runs(suite)),
        "check_runs_url": f"{shape['url']}/check-runs",
    }


def _progress(check: CheckRun) -> Json:
    return {
        **ids("CR", check.id),
        "name": check.name,
        "head_sha": check.suite.head_sha,
        "html_url": check_page(check),
        "status": check.status,
        "conclusion": check.conclusion,
        "started_at": stamp(check.started_at),
        "completed_at": stamp(check.completed_at),
    }


def check_run(check: CheckRun, *, with_suite: bool = False) -> Json:
    url = f"{check.suite.repo.url}/check-runs/{check.id}"
    return {
        **_progress(check),
        "url": url,
        "details_url": check.details_url or check_page(check),
        "external_id": check.external_id,
        "output": {
            **{name: check.output.get(name) for name in ("title", "summary", "text")},
            "annotations_count": len(check.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": _simple_suite(check.suite) if with_suite else {"id": check.suite.id},
        "app": app(check.suite.app),
        "pull_requests": pulls_at(check.suite.repo, check.suite.head_sha),
    }


def annotation(check: CheckRun, subject: Json) -> Json:
    return {
        **dict.fromkeys(("start_column", "end_column", "title", "raw_details")),
        **subject,
        "blob_href": f"{check.suite.repo.html_url}/blob/{check.suite.head_sha}/{subject['path']}",
    }


def simple_status(repo: Repository, sha: str, subject: Status) -> Json:
    return {
        **ids("SC", subject.id),
        "url": f"{repo.url}/statuses/{sha}",
        "context": subject.context,
        "state": subject.state,
        "description": subject.description,
        "target_url": subject.target_url,
        "avatar_url": None,
        "created_at": stamp(subject.created_at),
        "updated_at": stamp(subject.created_at),
    }


def status(repo: Repository, sha: str, subject: Status) -> Json:
    return {**simple_status(repo, sha, subject), "creator": user(subject.creator)}


def workflow(repo: Repository, subject: Workflow) -> Json:
    return {
        **ids("W", subject.id),
        "name": subject.name,
        "path": subject.path,
        "state": "active",
        "url": f"{repo.url}/actions/workflows/{subject.id}",
        "html_url": f"{repo.html_url}/actions/workflows/{subject.id}",
        "badge_url": f"{repo.html_url}/actions/workflows/{subject.id}/badge.svg",
        "created_at": stamp(subject.created_at),
        "updated_at": stamp(subject.created_at),
    }


def workflow_run(run: WorkflowRun) -> Json:
    suite, repo = run.suite, run.suite.repo
    url = f"{repo.url}/actions/runs/{run.id}"
    return {
        **ids("WFR", run.id),
        **links(url, "jobs logs artifacts cancel rerun"),
        "url": url,
        "html_url": run_page(run),
        "name": run.workflow.name,
        "path": run.workflow.path,
        "workflow_id": run.workflow.id,
        "workflow_url": f"{repo.url}/actions/workflows/{run.workflow.id}",
        "display_title": run.title,
        "event": run.event,
        "status": run.status,
        "conclusion": run.conclusion,
        "run_number": run.number,
        "run_attempt": run.attempt,
        "previous_attempt_url": f"{url}/attempts/{run.attempt - 1}" if run.attempt > 1 else None,
        "check_suite_id": suite.id,
        "check_suite_node_id": ids("CS", suite.id)["node_id"],
        "check_suite_url": f"{repo.url}/check-suites/{suite.id}",
        "head_branch": suite.head_branch,
        "head_sha": suite.head_sha,
        "head_commit": simple_commit(repo.git.commit(suite.head_sha)),
        "pull_requests": pulls_at(repo, suite.head_sha),
        "actor": user(run.actor),
        "triggering_actor": user(run.actor),
        "repository": minimal_repository(repo),
        "head_repository": minimal_repository(run.head_repo),
        "created_at": stamp(run.created_at),
        "run_started_at": stamp(run.created_at),
        "updated_at": stamp(run.updated_at),
    }


def job(run: WorkflowRun, check: CheckRun) -> Json:
    repo = run.suite.repo
    return {
        **_progress(check),
        "url": f"{repo.url}/actions/jobs/{check.id}",
        "check_run_url": f"{repo.url}/check-runs/{check.id}",
        "run_id": run.id,
        "run_url": f"{repo.url}/actions/runs/{run.id}",
        "run_attempt": check.attempt,
        "workflow_name": run.workflow.name,
        "head_branch": run.suite.head_branch,
        "created_at": stamp(check.started_at),
        "labels": [],
        "steps": [
            {"number": number, "name": name, "status": "completed", "conclusion": conclusion}
            for number, (name, conclusion) in enumerate(check.steps, start=1)
        ],
        **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")),
    }
