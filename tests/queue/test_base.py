"""A red base, a base that demands up-to-date branches, and other ways to land."""

import pytest

from tests.queue.bench import workflow
from tests.world import by_content


async def test_a_red_base_blames_nobody_and_lets_a_fix_through(world, bench):
    [pull] = await bench.open()
    await bench.move_base({"bug.txt": "BROKEN\n"})
    await bench.queue(pull)

    [notice] = await world.news(pull)
    assert notice.startswith("**`main` is red:** [`tests`]")
    assert "is red" in await world.status(pull)

    fix = await world.writer.open_pull(files={"bug.txt": None})
    await bench.move_base()
    await bench.queue(fix)

    assert await world.merged(pull, fix) == [pull, fix]
    assert await world.events("queue.ejected") == []


async def test_a_base_that_goes_red_with_no_push_recovers_by_itself(world, bench):
    first, second = await bench.open("one", "two")
    await bench.queue(first)
    bench.judge = lambda job: "failure"
    await bench.queue(second)
    assert "is red" in await world.status(second)

    bench.judge = by_content
    await world.advance(hours=2)
    assert await world.merged(second) == [second]
    assert await world.events("queue.ejected") == []


async def test_an_own_check_that_the_red_base_broke_is_waited_for(world, bench):
    [first] = await bench.open()
    await bench.move_base({"bug.txt": "BROKEN\n"})
    await bench.queue(first)
    second = await world.writer.open_pull()
    await bench.queue(second)
    await bench.move_base({"bug.txt": None})
    await world.reconcile()

    assert await world.merged(first, second) == [first]
    assert "waiting for a new run of [`tests`]" in await world.status(second)


async def test_one_that_holds_the_tip_lands_with_no_second_build(world, bench):
    pull = await world.writer.open_pull()
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    assert await bench.candidate_branches() == []


async def test_nor_is_it_built_while_its_own_checks_finish(world, bench):
    bench.judge = lambda job: None
    pull = await world.writer.open_pull()
    await bench.queue(pull)
    assert "waiting for its own check [`tests`]" in await world.status(pull)

    await bench.finish(bench.ci.running[0], "success")
    assert await world.merged(pull) == [pull]
    assert bench.candidate_jobs == []


async def test_one_that_is_behind_is_built_while_its_own_checks_finish(world, bench):
    bench.judge = lambda job: "success" if "dibs/" in job.branch else None
    [pull] = await bench.open()
    await bench.queue(pull)
    assert (len(bench.candidate_jobs), await world.merged(pull)) == (1, [])

    await bench.finish(bench.ci.running[0], "success")
    assert (len(bench.candidate_jobs), await world.merged(pull)) == (1, [pull])


@pytest.mark.parametrize("was", ["a draft", "on another base"])
async def test_checks_from_before_it_was_as_it_is_do_not_spare_a_build(world, bench, was):
    await world.admin.commit("old", {"old.txt": "old\n"})
    await world.writer.commit("topic", {"new.txt": "new\n"})
    if was == "a draft":
        pull = await world.writer.open_pull(branch="topic", draft=True)
        await world.writer.mark_ready(pull)
    else:
        pull = await world.writer.open_pull(branch="topic", base="old")
        await world.writer.do("PATCH", f"/pulls/{pull}", base="main")
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    assert len(bench.candidate_jobs) == 1


@pytest.mark.parametrize("by", ["classic protection", "a ruleset"])
async def test_up_to_date_branches_are_updated_and_landed_one_by_one(world, bench, by):
    first, second = await bench.open("one", "two")
    if by == "a ruleset":
        checks = {"required_status_checks": [{"context": "tests"}]}
        parameters = {**checks, "strict_required_status_checks_policy": True}
        await bench.add_rules({"type": "required_status_checks", "parameters": parameters})
    else:
        await bench.protect("tests", strict=True)
    bench.judge = lambda job: None
    await bench.queue(first)
    await bench.queue(second, options=f"--sha {await world.head(second)}")

    assert [job.pull for job in bench.ci.running] == [first]
    assert "Switching that demand off is faster" in await world.status(second)

    bench.judge = by_content
    await bench.release()
    assert await world.merged(first, second) == [first, second]
    assert bench.candidate_jobs == []


async def test_githubs_own_queue_is_refused_before_any_build(world, bench):
    [pull] = await bench.open()
    parameters = {
        "check_response_timeout_minutes": 60,
        "grouping_strategy": "ALLGREEN",
        "max_entries_to_build": 5,
        "max_entries_to_merge": 5,
        "merge_method": "SQUASH",
        "min_entries_to_merge": 1,
        "min_entries_to_merge_wait_minutes": 5,
    }
    await bench.add_rules({"type": "merge_queue", "parameters": parameters})
    await world.advance(minutes=10)
    await bench.queue(pull)

    assert "requires GitHub's own merge queue" in (await world.news(pull))[0]
    assert await bench.candidate_branches() == []


async def test_a_fast_forward_lands_a_batch_in_one_push(world, bench):
    await world.configure("queue: {landing: fast-forward}")
    first, second = await bench.open("one", "two")
    await bench.queue_together(first, second)

    assert await world.merged(first, second) == [first, second]
    assert [call for call in world.writes() if call.path.endswith("/merge")] == []
    assert await bench.base_is_tested()


async def test_a_fast_forward_that_protection_refuses_falls_back(world, bench):
    await world.configure("queue: {landing: fast-forward}")
    [pull] = await bench.open()
    await bench.protect(reviews=1)
    await world.admin.review(pull)
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    [notice] = await world.news(pull)
    assert notice.startswith("Dibs may not fast-forward `main`")
    assert await bench.base_is_tested()


async def test_a_passing_status_does_not_spare_a_build_when_its_workflows_never_ran(world, bench):
    bench.ci.enabled = False  # As `[skip ci]` has it.
    pull = await world.writer.open_pull(files={"bug.txt": "BROKEN\n"})
    await bench.report(await world.head(pull), "cla", "success")
    bench.ci.enabled = True
    await bench.queue(pull)

    assert await world.merged(pull) == []


async def test_another_pull_requests_run_does_not_spare_a_build(world, bench):
    await world.admin.commit("old", {"old.txt": "old\n"})
    await world.writer.commit("topic", {"new.txt": "new\n"})
    await world.writer.close(await world.writer.open_pull(branch="topic", base="old"))
    await world.advance(minutes=1)
    bench.ci.enabled = False
    pull = await world.writer.user.open_pull("topic", "Again", "main")
    await world.settle()
    bench.ci.enabled = True
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    assert len(bench.candidate_jobs) == 1


async def test_a_red_base_is_seen_though_a_path_filter_skips_its_build(world, bench):
    await bench.move_base(
        workflow(on="{push: {branches: [main]}, pull_request: {paths: ['*.txt']}}")
    )
    [pull] = await bench.open()
    await bench.move_base({"bug.txt": "BROKEN\n"})
    bench.holding = True
    await bench.queue(pull)
    for _ in range(5):
        for job in list(bench.ci.running):
            await bench.finish(job)
        await world.reconcile()

    assert await world.events("queue.ejected") == []
    assert "is red" in await world.status(pull)


async def test_a_red_base_excuses_only_the_run_that_it_broke(world, bench):
    [first] = await bench.open()
    await bench.move_base({"bug.txt": "BROKEN\n"})
    await bench.queue(first)
    second = await world.writer.open_pull(files={"own.txt": "BROKEN\n"})
    await bench.queue(second)
    await bench.move_base({"bug.txt": None})
    run = next(job.run_id for job in bench.jobs if job.pull == second)
    await world.writer.do("POST", f"/actions/runs/{run}/rerun")

    assert (await world.news(second))[-1].startswith("**Ejected.** Its own check")


async def test_a_head_that_moved_unannounced_is_not_ejected_for_refusing_an_update(world, bench):
    [first] = await bench.open()
    await bench.protect("tests", strict=True)

    async def push():
        with world.meanwhile():
            async with world.losing_deliveries():
                await world.writer.push(first, {"more.txt": "more\n"})

    world.github.faults.before("PUT", r"/update-branch$", push)
    await bench.queue(first)

    assert await world.events("queue.ejected") == []
    assert "more.txt" in await world.files()
