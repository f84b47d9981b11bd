import pytest

DEPLOY = """
name: Deploy to staging
on: [push, pull_request]
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps: [{run: "true"}]
"""


@pytest.fixture
async def ada(world):
    """With a workflow that has been green on `main`."""
    await world.admin.commit("main", {".github/workflows/deploy.yml": DEPLOY})
    return world.agent("ada")


async def states(ada):
    return [gate.state for gate in (await ada("gate list --all")).gates]


async def test_a_workflow_that_was_green_last_week_waits_for_its_next_run(world, ada):
    [old] = (await world.admin.get("/actions/runs"))["workflow_runs"]
    await world.advance(days=7)
    names = ["'deploy to STAGING'", "deploy.yml", ".github/workflows/deploy.yml", "Deploy"]
    for name in [*names, "https://github.com/acme/shop/actions/workflows/deploy.yml"]:
        gate = (await ada(f"gate add gh:run {name} --blocks bd-1")).gate
        assert (gate.id, gate.target, gate.state) == (1, "deploy.yml@main", "pending")

    await world.admin.do("POST", f"/actions/runs/{old['id']}/rerun")
    await world.writer.open_pull()
    await world.reconcile()
    assert await states(ada) == ["pending"]
    await world.admin.commit("main", {"new.txt": "new\n"})
    assert await states(ada) == ["open"]


async def test_a_failed_run_fails_it_and_reconcile_finds_a_later_pass(world, ada):
    await ada("gate add gh:run deploy.yml --blocks bd-1")
    await world.admin.commit("main", {"app.txt": "BROKEN"})
    assert await states(ada) == ["failed"]

    async with world.losing_deliveries():
        await world.admin.commit("main", {"app.txt": "mended"})
    assert await states(ada) == ["failed"]
    await world.reconcile()
    assert await states(ada) == ["open"]


async def test_a_pull_requests_gate_waits_for_a_run_on_its_own_branch(world, ada):
    pull = await world.writer.open_pull(branch="mine")
    assert (await ada(f"gate add gh:run CI --blocks {pull}")).gate.target == "ci.yml@mine"
    await ada(f"gate add gh:run Deploy@main --blocks {pull}")
    await ada(f"gate add gh:run Deploy@release/* --blocks {pull}")

    await world.writer.push(pull, {"more.txt": "more\n"})
    assert await states(ada) == ["open", "pending", "pending"]
    await world.admin.open_pull(branch="release/2")
    assert await states(ada) == ["open", "pending", "open"]


async def test_no_run_of_a_fork_or_of_a_queue_candidate_counts(world):
    ada = world.agent("ada")
    pull = await world.writer.open_pull()
    await world.admin.commit("main", {"moved.txt": "on\n"})
    assert (await ada("gate add gh:run CI --blocks bd-1")).gate.target == "ci.yml@*"

    await world.writer.open_fork_pull()
    forks = (await world.admin.get("/actions/runs"))["workflow_runs"][0]["id"]
    await ada(f"queue {pull}")
    runs = (await world.admin.get("/actions/runs?status=success"))["workflow_runs"]
    assert len(runs) >= 3
    assert await states(ada) == ["pending"]
    await world.admin.open_pull()
    assert await states(ada) == ["open"]
    assert "`CI`" not in (await ada(f"gate add gh:run {forks} --blocks bd-1")).message


async def test_a_name_that_two_workflows_share_is_refused(world, ada):
    await world.admin.commit("main", {".github/workflows/again.yml": DEPLOY})

    refusal = await ada.refused("gate add gh:run 'Deploy to staging' --blocks bd-1")
    assert refusal.endswith("Name one by its file.")
