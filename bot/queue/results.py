"""Reading what CI made of the running builds."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.github import checks, runs
from bot.github.checks import Check, Suite
from bot.github.rules import RequiredCheck
from bot.queue import store, wording
from bot.queue.model import Build, Rest
from bot.queue.verdict import Failed, Missing, Passed, Running, Verdict, Void, judge
from bot.queue.working import Queue

# With no checks named, a quick one may finish before a slow one has so much as appeared.
LATECOMERS = timedelta(minutes=2)
PATIENCE = timedelta(minutes=5)
FIRST_REST = timedelta(minutes=10)


async def collect(queue: Queue) -> None:
    for build in queue.running:
        # Its CI is known to have started, so there is no need to ask why it has not.
        if build.look_at == first_look(queue, build) and await store.runs_of(
            queue.repo.db, build.id
        ):
            build.look_at = build.started_at + queue.policy.config.build_timeout
    due = [
        build
        for build in queue.running
        if queue.build_hints[build.id] or (build.look_at and build.look_at <= queue.now)
    ]
    suites = await checks.read(queue.repo.github, [build.sha for build in due])
    for build in due:
        await _settle(queue, build, suites[build.sha])
        await store.spend_build_hints(queue.repo.db, build.id, queue.build_hints[build.id])


def first_look(queue: Queue, build: Build) -> datetime:
    """When to ask why CI has not started. It grows, since some CI says nothing until it is done."""
    tries = max((entry.progress.void_builds for entry in queue.members(build)), default=0)
    patience = PATIENCE * 3 ** min(max(tries - 1, 0), 5)
    return build.started_at + min(patience, queue.policy.config.build_timeout)


async def _settle(queue: Queue, build: Build, suites: Sequence[Suite]) -> None:
    workflows = {name for entry in queue.members(build) for name in entry.progress.workflows}
    verdict = queue.policy.judge_candidate(suites, sorted(workflows))
    look_at = _wait_until(queue, build, verdict, suites)
    if look_at and look_at > queue.now:
        build.look_at = look_at
        await queue.save()
        return
    for suite in suites:
        if suite.run and suite.run.state == checks.PENDING:
            await runs.cancel(queue.repo.github, suite.run.id)
    match verdict:
        case Passed() | Missing() if not build.members:
            await end(queue, build, await _failure_on_tip(queue, build, suites))
        case Passed():
            await end(queue, build, None)
        case Missing(()) if queue.policy.config.allow_no_ci:
            await end(queue, build, None)
        case Failed(check):
            await end(queue, build, check)
        case Running(check):
            await end(queue, build, Check(check.name, "timed_out", check.url))
        case Missing(names):
            assert build.branch
            await store.forget_slot(queue.repo.db, queue.repo.id, build.branch)
            await void(queue, build, wording.ci_missing(names, build.branch, queue.policy.config))
        case Void(check):
            await void(queue, build, wording.ci_void(check))


async def _failure_on_tip(queue: Queue, build: Build, suites: Sequence[Suite]) -> Check | None:
    """Path filters skip a change of nothing. For what they skip, the tip's own run tells."""
    ran = {check.name for suite in suites for check in suite.checks if check.state != "skipped"}
    unanswered = {other.failure.name for other in queue.builds if other.failure} - ran
    if not unanswered:
        return None
    own = (await checks.read(queue.repo.github, [build.base]))[build.base]
    verdict = judge(own, [RequiredCheck(name) for name in sorted(unanswered)])
    return verdict.check if isinstance(verdict, Failed) else None


def _wait_until(
    queue: Queue, build: Build, verdict: Verdict, suites: Sequence[Suite]
) -> datetime | None:
    if isinstance(verdict, Running):
        return build.started_at + queue.policy.config.build_timeout
    if isinstance(verdict, Missing):
        return first_look(queue, build)
    if isinstance(verdict, Passed) and not queue.policy.candidate_checks:
        expected = {name for entry in queue.members(build) for name in entry.progress.expects}
        heard = {name for suite in suites for name in suite.reporters}
        if expected - heard:
            return build.started_at + LATECOMERS
    return None


async def end(queue: Queue, build: Build, failure: Check | None) -> None:
    async with queue.change() as change:
        build.state, build.ended_at = "failed" if failure else "passed", queue.now
        build.failure = failure
        for entry in queue.members(build):
            entry.progress.void_builds = 0
        change.log(f"build.{build.state}", build=build.id, failure=failure)
        if not build.members and not build.outdated:
            if failure and queue.state.stranded:
                change.say(queue.state.stranded, wording.red_base(queue.branch, failure))
            queue.state.stranded = None


async def void(queue: Queue, build: Build, reason: str) -> None:
    """Nobody is blamed. Its members get one more build at once, and then one now and again."""
    async with queue.change() as change:
        queue.builds.remove(build)
        change.log("build.void", build=build.id, reason=reason)
        if not build.members:
            queue.state.base_rests_until = queue.now + FIRST_REST
        for entry in queue.members(build):
            entry.progress.void_builds = tries = entry.progress.void_builds + 1
            if tries >= 2:
                entry.progress.rest = Rest(queue.now + FIRST_REST * 2 ** min(tries - 2, 5), reason)
            if tries == 2:
                change.say(entry.number, wording.stalled(reason))
