import pytest

from bot.doctor import installation, workflows
from handlers.playground import manifest

WORKFLOWS = ".github/workflows"


async def findings(world, login="admin"):
    """Without the one about the tests' database, which does without fsync."""
    answer = await world.agent(login=login)("doctor")
    return [each for each in answer.findings if "fsync" not in each.fix]


def test_it_asks_for_what_the_manifest_does():
    assert manifest()["default_permissions"] == installation.PERMISSIONS
    assert set(manifest()["default_events"]) == set(installation.EVENTS)


async def test_each_fix_for_what_is_stale_or_stuck_works(world):
    ada = world.agent("ada")
    for line in ("claim bd-1", "claim --component db", "claim --path 'a b/'", "slot acquire"):
        await ada(f"{line} --ttl 30d")
    pull = await world.writer.open_pull()
    await ada(f"gate add gh:pr {pull} --blocks bd-1")
    await world.writer.close(pull)
    await world.advance(days=3)
    world.github.faults.fail("GET", "/issues$", status=403, message="Forbidden", times=None)
    for _ in range(8):
        await world.reconcile()
    world.github.faults.clear()

    found = await findings(world, "reader")
    assert [each.kind for each in found] == [*["stale_lease"] * 4, "stuck_gate", "dead_letter"]
    for finding in found:
        await world.agent("fixer", login="admin")(finding.fix.removeprefix("dibs "))

    assert await findings(world) == []


async def test_ci_and_protection_that_do_not_suit_the_queue(world):
    await world.admin.commit(
        "main",
        {
            f"{WORKFLOWS}/lint.yml": "name: PR title\non: [pull_request]\njobs: {a: {steps: []}}",
            f"{WORKFLOWS}/ship.yml": "on: {push: {branches: main}}\njobs: {a: {environment: live}}",
            "CODEOWNERS": "* @admin",
        },
    )
    assert [f.kind for f in await findings(world)] == ["pull_only_checks", "code_owners", "deploys"]
    assert await findings(world, "reader") == []

    await world.configure("queue: {candidates: branch, landing: fast-forward}\nbots: {}")
    assert "config" in [each.kind for each in await findings(world)]
    await world.configure("queue: {candidates: branch, landing: fast-forward}")
    [finding] = await findings(world)
    assert finding.problem.startswith("No workflow runs on a `push` to `dibs/**`")


async def test_a_config_under_another_name(world):
    await world.admin.commit("main", {".github/Dibs.yaml": "queue: {slots: 2}"})

    assert "Dibs does not read `.github/Dibs.yaml`." in [f.problem for f in await findings(world)]


async def test_permissions_deliveries_and_the_key(world):
    app = world.github.app
    app.events.remove("status")
    secret, app.webhook_secret = app.webhook_secret, "another"
    await world.admin.open_issue()
    app.webhook_secret = secret

    grants, deliveries = await findings(world)
    assert grants.problem == "The app lacks the event `status`."
    assert "WEBHOOK_SECRET" in deliveries.fix

    world.github.faults.fail("GET", "^/app$", status=401, times=None)
    assert [each.kind for each in await findings(world)] == ["key"]


@pytest.mark.parametrize(
    ("on", "runs"),
    [
        ("push", True),
        ("{push: {branches: ['dibs/**']}}", True),
        ("{push: {branches: ['*']}}", False),
        ("{push: {branches: ['**', '!dibs/**']}}", False),
        ("{push: {branches-ignore: [main]}}", True),
        ("{push: {tags: ['v*']}}", False),
        ("[pull_request]", False),
    ],
)
def test_which_pushes_start_a_workflow(on, runs):
    assert workflows.read("ci.yml", f"on: {on}").runs_on_push("dibs/main/build-1") is runs
