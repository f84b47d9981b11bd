"""Where candidates are tested, and which of their checks count."""

import pytest

from tests.queue.bench import workflow
from tests.world import WORKFLOW_PATH


async def test_a_slots_pull_request_is_reused_then_closed_after_a_day_idle(world, bench):
    issue = await world.writer.open_issue()
    first, second = await bench.open("one", "two", body=f"Closes #{issue}, for @admin")
    await bench.queue(first, second)

    [slot] = await bench.candidate_pulls("all")
    assert (slot["state"], slot["draft"], slot["labels"]) == ("open", False, [])
    assert not {"@", "#"} & set(slot["title"] + slot["body"])
    assert await world.bot_comments(slot["number"]) == []

    await world.advance(days=1)
    assert await bench.candidate_pulls() == await bench.candidate_branches() == []


async def test_a_slot_that_someone_closed_is_opened_anew(world, bench):
    first, second = await bench.open("one", "two")
    await bench.queue(first)
    [slot] = await bench.candidate_pulls()
    await world.admin.close(slot["number"])
    await bench.queue(second)

    assert await world.merged(second) == [second]


async def test_a_candidate_never_gets_a_passing_dibs_check(world, bench):
    [pull] = await bench.open()
    await bench.protect("tests", "dibs")
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    [slot] = await bench.candidate_pulls()
    assert await world.check(slot["head"]["sha"]) is None


async def test_bare_branches_use_push_ci_and_leave_nothing(world, bench):
    await bench.move_base(workflow(on="{push: {branches: ['dibs/**']}}"))
    await world.configure("queue: {candidates: branch}")
    [pull] = await bench.open()
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    assert [job.event for job in bench.candidate_jobs] == ["push"]
    assert await bench.candidate_pulls("all") == await bench.candidate_branches() == []


async def test_no_pass_until_the_jobs_that_need_the_first_have_run(world, bench):
    await bench.move_base(workflow(build="", tests="needs: build"))
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    await bench.finish(bench.ci.running[0])
    await world.reconcile()
    assert await world.merged(pull) == []

    await bench.release()
    assert await world.merged(pull) == [pull]


async def test_a_required_job_skipped_because_another_failed_is_no_pass(world, bench):
    await bench.move_base(workflow(build="", tests="needs: build"))
    [pull] = await bench.open("CLASHES NEWS")
    await bench.protect("tests")
    await bench.queue(pull)

    assert await world.merged(pull) == []
    assert (await world.news(pull))[0].startswith("**Ejected.** [`build`]")


async def test_a_check_that_is_not_required_does_not_count(world, bench):
    await bench.move_base(workflow(tests="", nightly=""))
    bench.judge = lambda job: "failure" if job.name == "nightly" else "success"
    [pull] = await bench.open()
    await bench.protect("tests")
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]


async def test_the_candidate_gets_the_jobs_that_drafts_skip(world, bench):
    await bench.move_base(workflow(lint="", tests="if: 'github.event.pull_request.draft == false'"))
    pull = await world.writer.open_pull(draft=True)
    await world.advance(seconds=5)
    await world.writer.mark_ready(pull)
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    assert {job.name for job in bench.candidate_jobs} == {"lint", "tests"}


async def test_a_title_check_is_judged_on_the_pull_request_alone(world, bench):
    await bench.move_base(workflow(tests="", title=""))
    await world.configure("queue: {pull_only_checks: title}")
    bench.judge = lambda j: "failure" if j.name == "title" and "dibs/" in j.branch else "success"
    [pull] = await bench.open()
    await bench.protect("tests", "title")
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]


async def test_a_slow_outside_status_is_waited_for(world, bench):
    [pull] = await bench.open()
    await bench.report(await world.head(pull), "outside", "success")
    await bench.queue(pull)
    assert await world.merged(pull) == []

    [slot] = await bench.candidate_pulls()
    await bench.report(slot["head"]["sha"], "outside", "pending")
    await world.advance(minutes=30)
    assert await world.merged(pull) == []

    await bench.report(slot["head"]["sha"], "outside", "success")
    assert await world.merged(pull) == [pull]


async def test_ci_that_never_starts_is_retriggered_once_and_then_reported(world, bench):
    [pull] = await bench.open()
    bench.ci.enabled = False
    await bench.queue(pull)
    await world.advance(minutes=5)
    assert len(await world.events("build.started")) == 2
    assert await world.news(pull) == []

    await world.advance(minutes=5)
    [notice] = await world.news(pull)
    assert "not to blame. No CI started on `dibs/main/slot-1`" in notice

    bench.ci.enabled = True
    await world.advance(minutes=10)
    assert await world.merged(pull) == [pull]


async def test_a_build_cancelled_by_hand_is_no_evidence(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    await world.admin.do("POST", f"/actions/runs/{bench.ci.running[0].run_id}/cancel")
    await bench.release()

    assert await world.merged(pull) == [pull]
    assert await world.events("build.failed") == []


async def test_a_job_that_actions_timed_out_has_failed(world, bench):
    bench.holding = True
    await bench.queue(*await bench.open())
    await bench.ci.time_out(bench.ci.running[0])
    await world.settle()

    assert (await world.events("build.failed"))[0].data["failure"]["state"] == "timed_out"


async def test_without_ci_nothing_lands_until_the_config_allows_it(world, bench):
    await bench.move_base({WORKFLOW_PATH: None})
    [pull] = await bench.open()
    await bench.queue(pull)
    assert "This repository seems to have no CI" in await world.status(pull)
    await world.advance(hours=1)
    assert await world.merged(pull) == []

    await world.configure("queue: {allow_no_ci: true}")
    assert await world.merged(pull) == [pull]


async def test_a_job_that_failed_without_running_is_no_evidence(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    for _ in range(2):
        await bench.ci.finish(bench.ci.running[0], "failure", ran=False)
        await world.settle()

    assert "not to blame. [`tests`]" in (await world.news(pull))[0]
    assert await world.events("build.failed") == []


async def test_a_build_that_hangs_has_failed(world, bench):
    await world.configure("queue: {build_timeout: 1h}")
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    hung = bench.ci.running[0]
    await world.advance(hours=1)

    assert hung.check.conclusion == "cancelled"
    assert (await world.events("build.failed"))[0].data["failure"]["state"] == "timed_out"


async def test_a_crash_while_starting_a_build_leaves_nothing_behind(world, bench):
    [pull] = await bench.open()
    faults = world.github.faults

    async def go_dark():
        faults.fail("GET", r"/pulls$", times=None)

    faults.before("POST", r"/pulls$", go_dark)
    faults.fail("POST", r"/pulls$", status=502, after_effect=True)
    bench.holding = True
    await bench.queue(pull)
    assert (await world.pull(pull + 1))["state"] == "open"
    await world.restart()
    await world.writer.comment(pull, "/dibs unqueue")
    faults.clear()

    assert bench.ci.running == await bench.candidate_pulls() == []
    assert await bench.candidate_branches() == []


async def test_a_passing_status_is_no_pass_when_no_workflow_started(world, bench):
    [pull] = await bench.open("CLASHES NEWS")
    bench.ci.enabled = False
    await bench.queue(pull)
    [slot] = await bench.candidate_pulls()
    await bench.report(slot["head"]["sha"], "cla", "success")
    await world.advance(minutes=5)

    assert await world.merged(pull) == []
    [void] = await world.events("build.void")
    assert void.data["reason"].startswith("`CI` never reported")


@pytest.mark.parametrize("title", ["success", "failure"])
async def test_a_whole_workflow_can_be_judged_on_the_pull_request_alone(world, bench, title):
    [text] = workflow(lint="").values()
    await bench.move_base({".github/workflows/title.yml": text.replace("CI", "Title")})
    await world.configure("queue: {pull_only_checks: Title}")
    bench.judge = lambda job: (
        "success" if job.name == "tests" else "failure" if "dibs/" in job.branch else title
    )
    [pull] = await bench.open()
    await bench.queue(pull)

    assert await world.merged(pull) == [pull] * (title == "success")
    assert len(await world.events("queue.ejected")) == (title == "failure")
