import pytest


async def stack(world, bench):
    parent = await world.writer.open_pull(files={"a.txt": "a\n"}, branch="lower")
    child = await world.writer.open_pull(files={"b.txt": "b\n"}, base="lower")
    await bench.move_base()
    return parent, child


@pytest.mark.parametrize("deleting", [False, True])
async def test_a_child_waits_for_its_parent_then_lands_on_the_real_base(world, bench, deleting):
    await world.admin.do("PATCH", "", delete_branch_on_merge=deleting)
    parent, child = await stack(world, bench)
    await bench.queue(child)
    assert await world.status(child) == (
        f"**Queued** for `main`, and waiting for #{parent} to land first."
    )

    await bench.queue(parent)
    assert await world.merged(parent, child) == [parent, child]
    assert (await world.pull(child))["base"]["ref"] == "main"
    assert {"a.txt", "b.txt"} <= await world.files()
    assert await bench.base_is_tested()


async def test_a_child_queued_after_its_parent_landed_does_not_land_on_the_dead_branch(
    world, bench
):
    parent, child = await stack(world, bench)
    await bench.queue(parent, child)

    assert "b.txt" in await world.files()


async def test_a_child_leaves_when_its_parent_is_closed(world, bench):
    parent, child = await stack(world, bench)
    await bench.queue(child)
    await world.writer.close(parent)

    assert f"It is stacked on #{parent}, which was closed" in (await world.news(child))[0]


async def test_a_branch_that_takes_pull_requests_is_no_parent(world, bench):
    await world.writer.open_pull("Release", branch="develop")
    await world.writer.merge(await world.writer.open_pull(base="develop"))
    feature = await world.writer.open_pull(files={"feature.txt": "f\n"}, base="develop")
    await bench.queue(feature)

    assert "feature.txt" in await world.files("develop")
    assert "feature.txt" not in await world.files()


async def test_a_branch_that_lives_on_after_its_own_merge_is_no_parent(world, bench):
    await world.writer.merge(await world.writer.open_pull("Release", branch="develop"))
    await world.writer.commit("develop", {"unreleased.txt": "u\n"})
    feature = await world.writer.open_pull(files={"feature.txt": "f\n"}, base="develop")
    await bench.queue(feature)

    assert "feature.txt" in await world.files("develop")
    assert not {"feature.txt", "unreleased.txt"} & await world.files()


async def test_pausing_on_a_child_pauses_the_queue_that_it_is_in(world, bench):
    parent, child = await stack(world, bench)
    await world.admin.comment(child, "/dibs pause")
    await bench.queue(parent)

    assert await world.merged(parent) == []


async def test_a_child_that_cannot_be_retargeted_leaves_and_holds_nobody_up(world, bench):
    parent, child = await stack(world, bench)
    [other] = await bench.open()
    refusal = {"status": 422, "message": "A pull request already exists", "times": None}
    world.github.faults.fail("PATCH", rf"/pulls/{child}$", **refusal)
    await bench.queue(child, parent, other)

    assert await world.merged(parent, child, other) == [parent, other]
    assert "A pull request already exists" in (await world.news(child))[0]
