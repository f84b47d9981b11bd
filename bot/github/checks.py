"""What CI has said of a commit: check suites, their runs, and commit statuses."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bot.github.remote import MORE, Node, Page, Remote

PENDING = "pending"
NOT_RUN = "not_run"
MOST_CANCELLED_READ = 10  # Each costs a call, and cancelling a matrix cancels all of its jobs.

_RUNS = f"""checkRuns(first: 100, after: $after, filterBy: {{ checkType: LATEST }}) {{
    {MORE} nodes {{ databaseId name conclusion detailsUrl }}
}}"""
_SUITES = f"""checkSuites(first: 20, after: $after) {{
    {MORE}
    nodes {{
        id conclusion createdAt app {{ databaseId }}
        workflowRun {{ databaseId url event workflow {{ databaseId name }} }}
        {_RUNS.replace("after: $after, ", "")}
        failed: checkRuns(first: 5, filterBy: {{ checkType: LATEST, conclusions: [FAILURE] }}) {{
            nodes {{ steps(last: 100) {{ nodes {{ conclusion }} }} }}
        }}
    }}
}}"""
COMMIT_FIELDS = f"oid status {{ contexts {{ context state targetUrl }} }} {_SUITES}"


class Check(Struct, frozen=True):
    """A check run or a commit status. Its state is a check's conclusion, or `pending`."""

    name: str
    state: str
    url: str | None = None


class WorkflowRun(Struct, frozen=True):
    id: int
    name: str
    event: str
    url: str
    state: str


class Suite(Struct, frozen=True):
    """One app's checks or one workflow run's. The commit statuses are a suite with no app."""

    checks: tuple[Check, ...]
    app: int | None = None
    run: WorkflowRun | None = None
    started_at: datetime | None = None

    @property
    def event(self) -> str | None:
        return self.run.event if self.run else None

    @property
    def reporters(self) -> list[str]:
        """Who is heard from here, under names that are known from the start of a run."""
        return [self.run.name] if self.run else [check.name for check in self.checks]


class _Identified(Node, frozen=True):
    database_id: int
    name: str = ""


class _CheckRun(Node, frozen=True):
    database_id: int | None
    name: str
    conclusion: str | None = None
    details_url: str | None = None


class _Annotation(Struct, frozen=True):
    message: str | None


class _Step(Node, frozen=True):
    conclusion: str | None


class _Job(Node, frozen=True):
    steps: Page[_Step] | None


class _WorkflowRun(Node, frozen=True):
    database_id: int
    url: str
    event: str
    workflow: _Identified


class _Suite(Node, frozen=True):
    id: str
    conclusion: str | None
    created_at: datetime
    app: _Identified | None
    workflow_run: _WorkflowRun | None
    check_runs: Page[_CheckRun]
    failed: Page[_Job]


class _Context(Node, frozen=True):
    context: str
    state: str
    target_url: str | None


class _Status(Node, frozen=True):
    contexts: tuple[_Context, ...]


class CommitNode(Node, frozen=True):
    oid: str
    status: _Status | None
    check_suites: Page[_Suite]


class _SuiteRuns(Node, frozen=True):
    check_runs: Page[_CheckRun]


class _FoundSuite(Node, frozen=True):
    node: _SuiteRuns


async def read(remote: Remote, shas: Sequence[str]) -> dict[str, list[Suite]]:
    commits = await _read_commits(remote, shas, None)
    return {sha: await suites_of(remote, commits[sha]) if sha in commits else [] for sha in shas}


async def suites_of(remote: Remote, commit: CommitNode) -> list[Suite]:
    """All of a commit's results. Of a workflow's runs for one event, only the newest counts."""

    async def more_suites(after: str | None) -> Page[_Suite]:
        more = (await _read_commits(remote, [commit.oid], after)).get(commit.oid)
        return more.check_suites if more else Page()

    nodes = await commit.check_suites.all(more_suites)
    newest: dict[object, _Suite] = {}
    for node in sorted(
        nodes, key=lambda node: node.workflow_run.database_id if node.workflow_run else 0
    ):
        run = node.workflow_run
        newest[(run.workflow.database_id, run.event) if run else node.id] = node
    suites = [await _suite(remote, node) for node in newest.values()]
    if commit.status:
        suites.append(Suite(tuple(map(_status_check, commit.status.contexts))))
    # Some apps open a suite for every commit and never put a run in it.
    return [suite for suite in suites if suite.checks or suite.run]


async def _suite(remote: Remote, node: _Suite) -> Suite:
    jobs = await node.check_runs.all(partial(_more_runs, remote, node.id))
    overran = await _overran(remote, jobs) if node.workflow_run else None
    checks = [
        Check(job.name, "timed_out" if job is overran else _state(job.conclusion), job.details_url)
        for job in jobs
    ]
    app, run = node.app.database_id if node.app else None, node.workflow_run
    if run is None:
        return Suite(tuple(checks), app, None, node.created_at)
    # A job that billing stopped, or whose runner was lost, fails though none of its steps does.
    if not any(job.steps and _Step("FAILURE") in job.steps.items for job in node.failed.items):
        checks = [replace(c, state=NOT_RUN) if c.state == "failure" else c for c in checks]
    state = _state(node.conclusion)
    workflow = WorkflowRun(run.database_id, run.workflow.name, run.event, run.url, state)
    return Suite(tuple(checks), app, workflow, node.created_at)


async def _overran(remote: Remote, jobs: list[_CheckRun]) -> _CheckRun | None:
    """Actions reports a job that ran past its `timeout-minutes` as cancelled, with a remark."""
    for job in [job for job in jobs if job.conclusion == "CANCELLED"][:MOST_CANCELLED_READ]:
        path = "/check-runs/{id}/annotations"
        async for annotation in remote.each(path, _Annotation, id=job.database_id):
            if "exceeded the maximum execution time" in (annotation.message or ""):
                return job
    return None


def _state(conclusion: str | None) -> str:
    return conclusion.lower() if conclusion else PENDING


def _status_check(status: _Context) -> Check:
    states = {"SUCCESS": "success", "FAILURE": "failure", "ERROR": "failure"}
    return Check(status.context, states.get(status.state, PENDING), status.target_url)


async def _read_commits(
    remote: Remote, shas: Sequence[str], after: str | None
) -> dict[str, CommitNode]:
    return await remote.select_each(
        f"object(oid: $each) {{ ... on Commit {{ {COMMIT_FIELDS} }} }}",
        CommitNode,
        ("GitObjectID!", shas),
        after=("String", after),
    )


async def _more_runs(remote: Remote, suite: str, after: str | None) -> Page[_CheckRun]:
    found = await remote.client.query(
        f"""query($id: ID!, $after: String) {{
            node(id: $id) {{ ... on CheckSuite {{ {_RUNS} }} }}
        }}""",
        _FoundSuite,
        id=suite,
        after=after,
    )
    return found.node.check_runs
