"""The base comes to rest only on a tree that passed."""

import pytest


@pytest.mark.parametrize(("method", "commits"), [("squash", 1), ("merge", 3), ("rebase", 2)])
async def test_it_lands_by_the_method_that_the_repository_allows(world, bench, method, commits):
    await world.admin.do(
        "PATCH",
        "",
        allow_squash_merge=method == "squash",
        allow_merge_commit=method == "merge",
        allow_rebase_merge=method == "rebase",
    )
    [pull] = await bench.open()
    await world.writer.push(pull, {"second.txt": "2\n"})
    before = len(await bench.history())
    await bench.queue(pull)

    assert len(await bench.history()) == before + commits
    assert await bench.base_is_tested()


async def test_a_method_that_the_branch_forbids_is_named_before_any_build(world, bench):
    await world.configure("queue: {method: merge}")
    [pull] = await bench.open()
    await bench.add_rules({"type": "required_linear_history"})
    await bench.queue(pull)

    assert "does not allow the `merge` method; it allows `squash` and `rebase`" in (
        await world.status(pull)
    )
    assert bench.candidate_jobs == []


@pytest.mark.parametrize("announced", [True, False])
async def test_a_push_to_the_base_restarts_the_build(world, bench, announced):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    world.github.faults.lose_deliveries = 0 if announced else 1
    await bench.move_base({"hotfix.txt": "now\n"})
    world.github.faults.lose_deliveries = 0
    await bench.release()

    assert await world.merged(pull) == [pull]
    assert await bench.base_is_tested()


@pytest.mark.parametrize("announced", [True, False])
async def test_a_writers_push_keeps_its_place_and_only_the_new_head_lands(world, bench, announced):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    world.github.faults.lose_deliveries = 0 if announced else 1
    await world.writer.push(pull, {"more.txt": "more\n"})
    world.github.faults.lose_deliveries = 0
    await bench.release()

    assert "more.txt" in await world.files()
    assert await bench.base_is_tested()


async def test_a_merge_that_answers_500_and_leaves_it_open_lands_once(world, bench):
    [pull] = await bench.open()
    before = len(await bench.history())
    world.github.faults.merge_leaves_pull_open = True
    await bench.queue(pull)
    await world.advance(minutes=1)

    assert len(await bench.history()) == before + 1
    assert (await world.pull(pull))["state"] == "closed"
    assert (await world.news(pull))[0].startswith(f"**Landed** as {await world.admin.tip()}.")


@pytest.mark.parametrize("method", ["squash", "merge"])
async def test_nor_does_it_land_again_if_that_merge_gave_another_tree(world, bench, method):
    await world.configure(f"queue: {{method: {method}}}")
    [pull] = await bench.open()

    async def slip_in():
        with world.meanwhile():
            await bench.move_base({"surprise.txt": "!\n"})

    world.github.faults.before("PUT", r"/merge$", slip_in)
    world.github.faults.merge_leaves_pull_open = True
    await bench.queue(pull)
    await world.advance(minutes=1)

    assert len([call for call in world.writes() if call.path.endswith("/merge")]) == 1
    assert (await world.pull(pull))["state"] == "closed"
    said = "\n".join(await world.news(pull))
    assert "**Landed** as" in said
    assert "whose tree is not the one that was tested" in said


@pytest.mark.parametrize("after_effect", [True, False])
async def test_a_merge_with_no_answer_is_looked_into_before_a_retry(world, bench, after_effect):
    [pull] = await bench.open()
    before = len(await bench.history())
    world.github.faults.fail("PUT", r"/merge$", status=502, after_effect=after_effect)
    await bench.queue(pull)
    await world.advance(minutes=1)

    assert await world.merged(pull) == [pull]
    assert len(await bench.history()) == before + 1
    assert len(bench.candidate_jobs) == 1
    assert await world.news(pull) == []


async def test_a_merge_refused_for_good_ejects_with_githubs_reason(world, bench):
    first, second = await bench.open("one", "two")
    refusal = {"status": 405, "message": "Commits must be signed", "times": None}
    world.github.faults.fail("PUT", rf"/pulls/{first}/merge$", **refusal)
    await bench.queue_together(first, second)

    assert "GitHub refused to merge it: `Commits must be signed`" in (await world.news(first))[0]
    assert await world.merged(first, second) == [second]
    assert await bench.base_is_tested()


async def test_another_tree_than_the_tested_one_pauses_the_queue(world, bench):
    first, second = await bench.open("one", "two")

    async def slip_in():
        with world.meanwhile():
            await bench.move_base({"surprise.txt": "!\n"})

    world.github.faults.before("PUT", r"/merge$", slip_in)
    await bench.queue_together(first, second)

    assert await world.merged(first, second) == [first]
    assert "whose tree is not the one that was tested" in await world.status(second)

    await world.admin.comment(second, "/dibs resume")
    assert await world.merged(second) == [second]
    assert await bench.base_is_tested()


async def test_the_queue_outlasts_an_outage_and_ejects_nobody(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    world.github.faults.server_errors = 1
    await bench.release()
    for _ in range(12):
        await world.advance(minutes=5)
    world.github.faults.clear()
    await world.advance(minutes=5)

    assert await world.merged(pull) == [pull]
    assert await world.news(pull) == []


async def test_a_result_that_came_while_dibs_was_down_is_found_at_start(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    await world.stop()
    await bench.release()
    await world.restart()

    assert await world.merged(pull) == [pull]
    assert len(bench.candidate_jobs) == 1
