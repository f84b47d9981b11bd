import pytest


@pytest.fixture(params=["timer", "start"])
def repair(request, world):
    return world.reconcile if request.param == "timer" else world.restart


async def test_lost_claims_commands_and_labels_are_found(world, repair):
    drafted, commanded, labelled = issues = [await world.admin.open_issue() for _ in range(3)]
    async with world.losing_deliveries():
        await world.writer.open_pull(body=f"Closes #{drafted}", draft=True)
        await world.writer.comment(commanded, "/dibs claim\n/dibs help")
        await world.writer.label(labelled, "dibs:claimed")
    assert await world.events("claim") == []

    await repair()
    await repair()

    for issue in issues:
        assert await world.labels(issue) == {"dibs:claimed"}
        assert "Claimed" in await world.status(issue)
    assert len(await world.news(commanded)) == 1


async def test_lost_closes_unlabels_and_merges_are_found(world, repair):
    drafted, labelled, gated = issues = [await world.admin.open_issue() for _ in range(3)]
    draft = await world.writer.open_pull(body=f"Closes #{drafted}", draft=True)
    awaited = await world.writer.open_pull()
    await world.writer.label(labelled, "dibs:claimed")
    await world.writer.comment(gated, f"/dibs gate add gh:pr {awaited}")
    await world.advance(minutes=20)
    async with world.losing_deliveries():
        await world.writer.close(draft)
        await world.writer.unlabel(labelled, "dibs:claimed")
        await world.writer.merge(awaited)
    assert await world.labels(gated) == {"dibs:blocked"}

    await repair()

    assert [await world.labels(issue) for issue in issues] == [set()] * 3
    assert len(await world.events("gate.open")) == 1


async def test_the_lost_end_of_a_run_opens_its_gate(world):
    issue = await world.admin.open_issue()
    script, world.github.ci.script = world.github.ci.script, lambda job: "failure"
    await world.writer.open_pull()
    [run] = (await world.writer.get("/actions/runs"))["workflow_runs"]
    world.github.ci.script = lambda job: None
    await world.writer.do("POST", f"/actions/runs/{run['id']}/rerun")
    await world.writer.comment(issue, f"/dibs gate add gh:run {run['id']}")
    assert await world.labels(issue) == {"dibs:blocked"}
    await world.advance(hours=1)
    world.github.ci.script = script
    async with world.losing_deliveries():
        await world.writer.do("POST", f"/actions/runs/{run['id']}/cancel")
        await world.writer.do("POST", f"/actions/runs/{run['id']}/rerun")

    await world.reconcile()

    assert await world.labels(issue) == set()


async def test_what_happened_during_a_long_stop_is_found(world):
    issue = await world.admin.open_issue()
    await world.stop()
    world.clock.advance(days=1)
    await world.writer.comment(issue, "/dibs claim")
    world.clock.advance(days=30)

    await world.restart()

    assert await world.labels(issue) == {"dibs:claimed"}


async def test_a_quiet_repository_costs_one_query_and_a_304(world):
    await world.writer.open_pull(draft=True)
    for _ in range(3):
        await world.reconcile()
    before = len(world.calls())

    await world.reconcile()

    assert [call.status for call in world.calls()[before:]] == [200, 304]


async def test_a_reconcile_that_was_given_up_on_is_tried_again(world):
    issue = await world.admin.open_issue()
    world.github.faults.fail("GET", "/issues$", status=403, message="Forbidden", times=None)
    for _ in range(8):
        await world.reconcile()
    assert (await world.http.get(f"{world.server.url}/healthz")).json()["dead_letters"] == 1
    world.github.faults.clear()
    async with world.losing_deliveries():
        await world.writer.comment(issue, "/dibs claim")

    await world.advance(hours=1)

    assert await world.labels(issue) == {"dibs:claimed"}


async def test_the_queues_own_candidates_are_not_read_again(world):
    pull = await world.writer.open_pull()
    await world.admin.commit("main", {"NEWS": "So that it needs a build.\n"})
    await world.writer.comment(pull, "/dibs queue")

    await world.reconcile()

    assert await world.merged(pull)
    assert await world.db.column(int, "SELECT number FROM threads") == [pull]
