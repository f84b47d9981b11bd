import asyncio

from bot.backlog import commands, lookout
from bot.github import threads
from bot.sandbox import issues
from bot.threads.observe import observe_many


async def test_what_no_webhook_told_still_counts(world, file, offer):
    closed, covered, plain, promoted = [await file() for _ in range(4)]
    async with world.losing_deliveries():
        await world.admin.close(closed)
        await world.admin.open_pull(body=f"Closes #{covered}")
        assert await offer() == plain
        await world.admin.label(promoted, "P1")
        assert await offer() == promoted
        assert await file("P0") == await offer()


async def test_an_issue_that_is_gone_is_passed_over(world, file, offer):
    gone, task = await file(), await file()
    del world.repository.issues[int(gone)]

    assert await offer() == task


async def test_a_command_that_next_comes_across_is_obeyed(world, file, offer):
    task = await file()
    async with world.losing_deliveries():
        await world.admin.comment(task, "/dibs claim")

    await offer()

    assert await world.labels(task) == {"dibs:claimed"}


async def test_old_issues_are_adopted_quietly_in_few_calls(world, old_backlog):
    repository = await old_backlog(320)
    before = len(world.calls())

    world.github.install("old", ["old/shop"])
    await world.settle()

    sql = "SELECT count(*) FROM backlog WHERE repository = $1"
    assert await world.db.value(sql, repository.id) == 320
    assert len(world.calls()) - before < 32  # A tenth of a call for each.
    assert world.writes() == []


async def test_a_call_during_adoption_gets_the_right_task(world, old_backlog, monkeypatch):
    monkeypatch.setattr(threads, "_ISSUES_PER_PAGE", 2)
    repository = await old_backlog(15)
    author, urgent = (
        world.github.account("writer"),
        issues.ensure_label(world.github, repository, "P0"),
    )
    for number in (14, 15):
        issues.set_labels(world.github, repository.issues[number], author, [urgent])
    await world.person("writer", "old/shop").open_pull(body="Closes #14")
    world.clock.advance(days=1)
    world.github.install("old")  # On all of its repositories, so the first call starts the work.
    await world.settle()

    assert (await world.agent("ada", repository="old/shop")("next")).task == "15"


async def test_a_slow_github_has_the_caller_ask_again(world, file, monkeypatch):
    task, answering = await file(), asyncio.Event()
    world.github.faults.before("GET", "/issues$", answering.wait)
    with monkeypatch.context() as patch:
        patch.setattr(commands, "PATIENCE_SECONDS", 0)
        patch.setattr("bot.commands.conversation.HOLD_SECONDS", 0)
        assert (await world.agent("ada")("next", status=202)).outcome == "waiting"
    answering.set()

    assert (await world.agent("ada")("next")).task == task


async def test_32_agents_get_32_tasks_from_a_few_reads(world, old_backlog):
    await old_backlog(40)
    world.github.install("old", ["old/shop"])
    await world.settle()
    token, before = world.github.add_token("writer"), len(world.calls())
    agents = [world.agent(f"agent-{n}", repository="old/shop", token=token) for n in range(32)]

    answers = await asyncio.gather(*(agent.send("next") for agent in agents))

    assert sorted(int(answer.task) for answer in answers) == list(range(1, 33))
    reads = [c for c in world.calls()[before:] if c.path.endswith(("/graphql", "/issues"))]
    assert len(reads) < 24
    await world.settle()


async def test_an_old_issues_dependency_holds_without_a_word(world, old_backlog):
    await old_backlog(2, body={1: "Depends-on: #2"}.get)
    world.github.install("old", ["old/shop"])
    await world.settle()

    assert (await world.agent(repository="old/shop")("next --dry-run")).task == "2"
    assert world.writes() == []


async def test_an_older_reading_does_not_undo_a_newer_one(world, file, offer, monkeypatch):
    closed, task = await file(), await file()

    async def overtaken(repo, sightings):
        world.clock.advance(seconds=1)
        await world.admin.close(closed)
        await observe_many(repo, sightings)

    monkeypatch.setattr(lookout, "observe_many", overtaken)

    assert await offer() == task
