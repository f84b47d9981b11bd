"""Starting workflow runs, and taking their jobs to a conclusion."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.sandbox import checks, reporting
from bot.sandbox.background import Background
from bot.sandbox.ci.expressions import WorkflowError, holds
from bot.sandbox.ci.jobs import Job, run_steps
from bot.sandbox.ci.triggers import Trigger, trigger_of
from bot.sandbox.ci.workflows import WorkflowSpec, asks_to_skip, workflows_at
from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Happening, Hub
from bot.sandbox.model import CheckRun, Workflow, WorkflowRun
from bot.sandbox.shapes import checks as shapes


@dataclass
class _Plan:
    run: WorkflowRun
    spec: WorkflowSpec
    trigger: Trigger
    jobs: dict[str, Job] = field(default_factory=dict)  # Those that have appeared, by key.

    def ancestors(self, key: str) -> set[str]:
        needs = self.spec.jobs[key].prerequisites
        return set(needs).union(*map(self.ancestors, needs))


class CI:
    def __init__(self, hub: Hub, background: Background) -> None:
        self.enabled = True
        # Decides jobs in place of their steps. Returning None leaves one in progress.
        self.script: Callable[[Job], str | None] | None = None
        self._hub = hub
        self._background = background
        self._plans: dict[int, _Plan] = {}
        self._running: dict[Job, asyncio.Task[None]] = {}

    @property
    def running(self) -> list[Job]:
        return list(self._running)

    async def finish(self, job: Job, conclusion: str, *, ran: bool = True) -> None:
        """End a job that is in progress. One that billing or a lost runner stops ran no step."""
        if job not in self._running:
            raise ValueError(f"{job} is not in progress")
        self._running[job].cancel()
        self._conclude(job, conclusion, ran=ran)

    async def time_out(self, job: Job) -> None:
        """End a job as running past its `timeout-minutes` does."""
        message = "The job has exceeded the maximum execution time of 6h0m0s"
        place = {"path": ".github", "start_line": 1, "end_line": 1}
        job.check.annotations.append({**place, "annotation_level": "failure", "message": message})
        await self.finish(job, "cancelled")

    def hear(self, event: Happening) -> None:
        trigger = trigger_of(self._hub, event) if self.enabled else None
        if not trigger or asks_to_skip(event.repo.git.commit(trigger.head_sha).message):
            return
        for workflow, spec in workflows_at(self._hub, event.repo, trigger.sha).items():
            if spec is None:
                if event.name == "push":
                    self._complete(self._add_run(workflow, trigger), "startup_failure")
            elif (filters := spec.filters(event.name)) and filters.admit(
                trigger.filtered_ref, trigger.paths, event.payload.get("action")
            ):
                run = self._add_run(workflow, trigger)
                self._plans[run.id] = _Plan(run, spec, trigger)
                self._advance(self._plans[run.id])

    def cancel(self, run: WorkflowRun) -> None:
        if run.status == "completed":
            raise ApiError(409, "Cannot cancel a workflow run that is completed.")
        plan = self._plans[run.id]
        for key in plan.spec.jobs:
            job = plan.jobs.get(key) or self._add_job(plan, key)
            if job in self._running:
                self._running.pop(job).cancel()
            if job.check.status != "completed":
                reporting.complete_check(self._hub, job.check, "cancelled")
        self._complete(run, "cancelled")

    def rerun(self, run: WorkflowRun, *, failed_only: bool) -> None:
        plan = self._plans.get(run.id)
        if run.status != "completed":
            raise ApiError(403, "This workflow is already running")
        if not plan or (failed_only and run.conclusion in checks.PASSING):
            raise ApiError(403, "This workflow run cannot be retried")
        again = {
            key
            for key, job in plan.jobs.items()
            if not failed_only or job.check.conclusion not in checks.PASSING
        }
        plan.jobs = {
            key: job for key, job in plan.jobs.items() if not again & {key, *plan.ancestors(key)}
        }
        run.attempt += 1
        run.status, run.conclusion = "queued", None
        self._advance(plan)

    def _add_run(self, workflow: Workflow, trigger: Trigger) -> WorkflowRun:
        hub, repo = self._hub, trigger.event.repo
        suite = reporting.add_suite(hub, repo, hub.actions, trigger.head_sha, trigger.branch)
        suite.run = WorkflowRun(
            id=hub.next_id(),
            workflow=workflow,
            suite=suite,
            number=1 + sum(run.workflow is workflow for run in repo.runs),
            event=trigger.event.name,
            actor=trigger.event.sender,
            title=trigger.title,
            head_repo=trigger.pull.head_repo if trigger.pull else repo,
            created_at=hub.now(),
            updated_at=hub.now(),
        )
        self._announce(suite.run, "requested")
        return suite.run

    def _add_job(self, plan: _Plan, key: str) -> Job:
        run, spec, trigger = plan.run, plan.spec.jobs[key], plan.trigger
        name = spec.name or key
        check = CheckRun(self._hub.next_id(), run.suite, name, self._hub.now(), attempt=run.attempt)
        needs = {need: {"result": plan.jobs[need].check.conclusion} for need in spec.prerequisites}
        github = trigger.context(run.id, run.attempt, run.workflow.name)
        plan.jobs[key] = Job(
            name=name,
            workflow=run.workflow.name,
            event=run.event,
            sha=trigger.sha,
            run_id=run.id,
            pull=trigger.pull.number if trigger.pull else None,
            branch=trigger.branch,
            check=check,
            spec=spec,
            context={"github": github, "needs": needs, "env": plan.spec.env},
        )
        reporting.add_check(self._hub, check)
        return plan.jobs[key]

    def _advance(self, plan: _Plan) -> None:
        """Start or skip each job whose needs are done, and end the run when none is left."""
        for key in plan.spec.jobs:
            earlier = [
                plan.jobs[need].check.conclusion if need in plan.jobs else None
                for need in plan.ancestors(key)
            ]
            if key not in plan.jobs and None not in earlier:
                self._start(plan.run, self._add_job(plan, key), earlier)
        conclusions = {job.check.conclusion for job in plan.jobs.values()}
        if None not in conclusions:
            if conclusions.issubset(checks.PASSING):
                self._complete(plan.run, "skipped" if conclusions == {"skipped"} else "success")
            else:
                only_cancelled = conclusions.issubset((*checks.PASSING, "cancelled"))
                self._complete(plan.run, "cancelled" if only_cancelled else "failure")

    def _start(self, run: WorkflowRun, job: Job, earlier: list[str | None]) -> None:
        try:
            wanted = holds(job.spec.condition, job.context, earlier)
        except WorkflowError as error:
            job.check.output["text"] = str(error)
            reporting.complete_check(self._hub, job.check, "failure")
            return
        if not wanted:
            reporting.complete_check(self._hub, job.check, "skipped")
            return
        job.check.status = "in_progress"
        self._running[job] = self._background.start(self._work(job))
        if run.status == "queued":
            run.status = "in_progress"
            self._announce(run, "in_progress")

    async def _work(self, job: Job) -> None:
        conclusion = self.script(job) if self.script else await run_steps(job, self._hub.root)
        if conclusion:
            self._conclude(job, conclusion)

    def _conclude(self, job: Job, conclusion: str, *, ran: bool = True) -> None:
        del self._running[job]
        job.check.steps = [("Run the job's steps", conclusion)] if ran else []
        reporting.complete_check(self._hub, job.check, conclusion)
        self._advance(self._plans[job.run_id])

    def _complete(self, run: WorkflowRun, conclusion: str) -> None:
        run.status, run.conclusion = "completed", conclusion
        reporting.announce_if_complete(self._hub, run.suite)
        self._announce(run, "completed")

    def _announce(self, run: WorkflowRun, action: str) -> None:
        run.updated_at = self._hub.now()
        repo, shape = run.suite.repo, shapes.workflow_run(run)
        if action == "in_progress":
            del shape["display_title"]  # GitHub describes it for the other two actions only.
        self._hub.emit(
            "workflow_run",
            repo,
            run.actor,
            action=action,
            workflow=shapes.workflow(repo, run.workflow),
            workflow_run=shape,
        )
