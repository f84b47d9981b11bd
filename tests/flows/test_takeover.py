"""A worker stalls at one of its calls, another does its job meanwhile, and the first goes on."""

import pytest

from bot import takeover
from bot.app import App
from bot.github.app import GitHubApp
from bot.github.git import GitCache
from bot.publish.publisher import publish
from bot.queue import candidates
from bot.queue.turn import take_turn
from bot.repo import Repo
from tests.queue.bench import Bench, workflow


@pytest.fixture
def bench(world):
    return Bench(world)


@pytest.fixture
async def other(world):
    """The repository, as a second process has it."""
    settings = world.server.settings
    github = GitHubApp(
        world.http,
        world.clock,
        api_url=settings.api_url,
        app_id=settings.app_id,
        private_key=settings.private_key,
        ledger_of=None,
    )
    app = App(world.db, github, GitCache(world.folder / "other-cache"), world.clock)
    return await Repo.load(app, world.repository.id)


def stall(world, method, pattern, meanwhile, *, for_long=False):
    """After a long stall its token has expired, so the worker has the call to send again."""

    async def callback():
        if for_long:
            world.clock.advance(minutes=1)
            world.github.revoke(lambda caller: caller.installation is not None)
        await meanwhile()

    world.github.faults.before(method, pattern, callback)


async def test_a_merge_is_not_sent_once_the_base_may_have_moved(world, bench, other):
    [pull] = await bench.open()

    async def meanwhile():
        bench.holding = True
        with world.meanwhile():
            await bench.move_base()
        await take_turn(other, "main")

    stall(world, "PUT", "/merge$", meanwhile, for_long=True)
    await bench.queue(pull)
    assert await world.merged(pull) == []

    await bench.release()
    assert await world.merged(pull) == [pull]
    assert await bench.base_is_tested()


async def test_a_turn_that_was_overtaken_stores_nothing(world, bench, other):
    [pull] = await bench.open()
    bench.holding = True
    stall(world, "POST", "/pulls$", lambda: take_turn(other, "main"))
    await bench.queue(pull)
    await bench.release()

    assert len(await world.events("build.started")) == 1
    assert await world.merged(pull) == [pull]


async def test_a_candidate_that_arrives_after_the_sweep_is_swept_too(world, bench, other):
    await bench.move_base(workflow("[push, pull_request]"))
    await world.configure("queue: {candidates: branch}")
    [pull] = await bench.open()
    next_turns = []

    async def meanwhile():
        await world.agent().send(f"unqueue {pull}")
        next_turns.append(await take_turn(await other.reload(), "main"))

    stall(world, "GIT", "/git-receive-pack$", meanwhile)
    await bench.queue(pull)

    assert next_turns == [world.clock.now() + candidates.PUSH_TAKES]  # Had the first been killed.
    assert await bench.candidate_branches() == []


@pytest.mark.parametrize("for_long", [False, True])
async def test_a_comment_on_its_way_is_not_posted_again(world, other, for_long):
    for command in ("claim", "help"):
        issue = await world.admin.open_issue()
        async with world.losing_deliveries():
            await world.writer.comment(issue, f"/dibs {command}")
        stall(world, "POST", "/comments$", lambda: publish(other), for_long=for_long)
        await world.reconcile()

        assert len(await world.bot_comments(issue)) == 1


async def test_a_label_that_is_no_longer_wanted_is_not_put_on(world, other):
    issue, scout = await world.admin.open_issue(), world.agent("scout")

    async def meanwhile():
        await scout.send(f"release {issue}")
        await publish(other)

    stall(world, "POST", "/labels$", meanwhile, for_long=True)
    await scout(f"claim {issue}")

    assert [call.status for call in world.github.calls if call.path.endswith("/labels")] == [401]


async def test_a_pending_check_that_got_no_answer_is_completed(world):
    pull = await world.writer.open_pull()
    world.github.faults.fail("POST", "/check-runs$", times=3, after_effect=True)
    await world.agent()(f"gate add human --blocks {pull}")
    await world.agent()("gate resolve 1")
    await world.advance(seconds=takeover.SETTLED_AFTER.seconds)

    assert (await world.check(await world.head(pull)))["conclusion"] == "success"
