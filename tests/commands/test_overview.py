async def test_status_is_the_whole_picture(world):
    pull = await world.writer.open_pull(body="Task: bd-1\nAgent: ada", draft=True)
    ada = world.agent("ada")
    await ada(f"queue {pull} --priority high")
    await ada(f"gate add gh:pr {pull} --blocks bd-2")
    await ada("pause")

    status = await world.agent(login="reader")("status")

    assert [(each.agent.name, each.pulls) for each in status.agents] == [("ada", [pull])]
    assert [claim.name for claim in status.claims] == ["bd-1"]
    assert [gate.blocks for gate in status.gates] == [["bd-2"]]
    assert [(entry.pull, entry.priority) for entry in status.queue] == [(pull, "high")]
    assert status.paused == ["main"]


async def test_the_log_is_filtered_and_paged(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    pull = await world.writer.open_pull()
    await ada("claim bd-1")
    await world.advance(minutes=10)
    await ben("claim bd-2")
    await ben(f"gate add gh:pr {pull} --blocks bd-1")
    await ada("release")

    async def kinds(options):
        return [event.kind for event in (await ada(f"log {options}")).events]

    assert await kinds("--task BD-1") == ["claim.granted", "gate.added", "claim.ended"]
    assert await kinds("--of ada --since 5m") == ["claim.ended"]
    assert await kinds("--kind gate --kind claim.e") == ["gate.added", "claim.ended"]
    assert await kinds("--kind gate,claim.e --of @writer") == ["gate.added", "claim.ended"]
    assert await kinds("--task '' --of '' --limit 1") == ["claim.ended"]
    assert await kinds("--limit 1") == ["claim.ended"]
    first = await ada("log --kind claim --after 0 --limit 2")
    assert await kinds(f"--kind claim --after {first.cursor}") == ["claim.ended"]


async def test_watch_waits_for_what_fits(world):
    ada, reader = world.agent("ada"), world.agent(login="reader")
    cursor = (await reader("watch")).cursor
    async with reader.waiting(f"watch --task bd-2 --after {cursor}") as watching:
        await ada("claim bd-1")
        await ada("claim bd-2")

        assert [event.data.resource for event in (await watching).events] == ["task:bd-2"]
