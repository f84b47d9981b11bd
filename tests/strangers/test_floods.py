from bot import allowances
from bot.commands import table
from bot.commands.declare import Way
from bot.people import Role

TITLE = "Retry webhook uploads with jitter"


def crowd(world, size):
    return [world.person(f"stranger-{n}") for n in range(size)]


async def leave(world, allowance, amount):
    """Use up all but this much, as an earlier flood would have."""
    share = allowance(world.installation.id)
    await share.charge(world.db, world.clock.now(), share.burst - amount)


def cost(world):
    """The reads and writes since it was last asked."""
    writes = len(world.writes())
    reads = len(world.calls()) - writes
    world.github.calls.clear()
    return reads, writes


async def test_a_flood_of_comments_is_dropped_and_writers_are_obeyed_meanwhile(world):
    issue = await world.admin.open_issue()
    await leave(world, allowances.strangers_writes, allowances.KEPT_FOR_OVERLAPS + 3)
    cost(world)
    async with world.hurrying():
        for stranger in crowd(world, 40):
            await stranger.comment(issue, "/dibs claim\n\nDecision: strangers rule.")
        await world.writer.comment(issue, "/dibs claim")  # Dibs has never heard of this login.
    await world.advance(seconds=30)

    assert await world.labels(issue) == {"dibs:claimed"}
    assert "".join(await world.news(issue)).count("**Refused**") == 3
    reads, writes = cost(world)
    assert reads < 25
    assert writes <= 5
    assert not await world.db.value("SELECT count(*) FROM knocks")

    await world.admin.do("PUT", "/collaborators/stranger-7")
    await world.person("stranger-7").comment(issue, "/dibs claim bd-1")
    await world.advance(seconds=30)
    assert [news.split()[0] for news in await world.news(issue)] == ["Claimed"]


async def test_a_strangers_pull_request_passes_anothers_flood_to_show_as_an_overlap(world):
    await world.writer.open_pull(TITLE, {"upload.py": "one\n"})
    flooder, visitor = crowd(world, 2)
    await leave(world, allowances.strangers_reads, 0)
    cost(world)
    async with world.hurrying():
        for _ in range(15):
            await flooder.edit(await flooder.open_issue(), body="Depends-on: #1")
        for _ in range(2):
            await flooder.open_fork_pull(files={".github/dibs.yml": "bots: 3"})
        twin = await visitor.open_fork_pull(TITLE, {"upload.py": "two\n"})
    assert cost(world) == (1, 0)  # The listing of collaborators.

    await world.advance(seconds=30)
    assert await world.labels(twin) == {"dibs:overlap"}
    assert cost(world)[0] <= 9

    await world.advance(hours=1)
    assert cost(world)[0] <= 100
    assert await world.db.value("SELECT count(*) FROM threads") > 4  # The flood's turn comes too.


async def test_a_reconcile_finds_writers_requests_without_looking_at_a_flood(world):
    own = await world.writer.open_pull()
    strangers = crowd(world, 30)
    await leave(world, allowances.strangers_reads, -100)
    async with world.losing_deliveries(), world.hurrying():
        issues = [await stranger.open_issue() for stranger in strangers]
        for stranger, issue in zip(strangers, issues, strict=True):
            await stranger.comment(own if issue % 2 else issue, "/dibs status")
        await world.writer.comment(issues[0], "/dibs claim")
        await world.writer.label(issues[1], "claim:db")
    cost(world)
    await world.reconcile()

    claimed = {event.data["resource"] for event in await world.events("claim.granted")}
    assert claimed >= {f"task:{issues[0]}", "name:db"}
    assert await world.news(own) == []
    assert cost(world)[0] <= 12


async def test_a_crowded_timeline_is_paged_through_once(world):
    issue = await world.writer.open_issue()
    async with world.losing_deliveries(), world.hurrying():
        for _ in range(110):
            world.clock.advance(seconds=1)
            await world.reader.comment(issue, "Me too.")
    looks = []
    for line in ("claim", "release"):
        cost(world)
        await world.writer.comment(issue, f"/dibs {line}")
        looks.append(sum(call.path.endswith("/graphql") for call in world.calls()))

    assert looks == [2, 1]


async def test_no_command_that_a_stranger_may_run_costs_more_than_its_price(world):
    pull = await world.writer.open_pull()
    for name, command in table.COMMANDS.items():
        if command.role is Role.READ and Way.COMMENT in command.ways:
            await world.db.run("DELETE FROM allowances")
            cost(world)
            await world.reader.comment(pull, f"/dibs {name}")
            share = allowances.strangers_reads(world.installation.id)
            reads, _ = cost(world)
            assert await world.news(pull), name
            assert not await share.has(world.db, world.clock.now(), share.burst - reads + 1), name


async def test_a_writers_loop_is_obeyed_but_not_answered(world):
    loud, quiet = await world.admin.open_issue(), await world.admin.open_issue()
    for _ in range(3):
        await world.writer.comment(loud, "/dibs claims\n" * 20)
    assert (await world.news(loud))[-1].endswith("The CLI and the API answer them all.")

    await world.writer.comment(loud, "/dibs claim bd-1")
    await world.writer.comment(quiet, "/dibs claims")
    assert await world.news(loud) == []
    assert "`bd-1`" in (await world.news(quiet))[0]

    await world.advance(minutes=10)
    await world.writer.comment(loud, "/dibs release bd-1")
    assert await world.news(loud) == ["Released `bd-1`."]
