async def states(world):
    return [gate.state for gate in (await world.agent()("gate list --all")).gates]


async def test_timers_open_each_at_its_time_even_across_a_restart(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()
    await ada("gate add timer --timeout '2 minutes' --blocks bd-1")
    await ada(f"gate add timer 1m --blocks {issue}")

    await world.advance(seconds=59)
    assert await states(world) == ["pending", "pending"]
    await world.advance(seconds=1)
    assert await states(world) == ["pending", "open"]
    assert await world.news(issue) == ["**Gate 2 is open:** its time has come."]
    await world.restart()
    await world.advance(minutes=1)
    assert await states(world) == ["open", "open"]
    assert await world.events("gate.escalated") == []


async def test_a_timeout_escalates_once_and_never_opens(world):
    issue, pull = await world.admin.open_issue(), await world.admin.open_pull()
    await world.writer.comment(issue, f"/dibs gate add gh:pr {pull} --timeout 2h")
    await world.advance(hours=2)
    await world.advance(hours=2)

    assert await world.news(issue) == [
        f"**Gate 1 is overdue** after 2 hours, @writer: #{pull} has to merge. "
        "It stays shut until then, or until `/dibs gate resolve 1`."
    ]
    assert await world.status(issue) == f"**Blocked** by gate 1 (overdue): #{pull} has to merge."
    [gate] = (await world.agent()("gate list")).gates
    assert (gate.state, gate.escalated) == ("pending", True)
    assert len(await world.events("gate.escalated")) == 1

    await world.admin.merge(pull)
    assert await states(world) == ["open"]


async def test_only_a_person_resolves_a_human_gate(world):
    await world.configure("bots: [helper]")
    pull = await world.writer.open_pull(body="Agent: ada")
    await world.writer.comment(pull, "/dibs gate add")

    await world.agent("ada")("gate resolve 1", status=403)
    await world.agent(login="reader")("gate resolve 1", status=403)
    for person, words in (
        (world.person("helper[bot]"), ""),
        (world.admin, "--as ben"),
        (world.writer, ""),  # On this pull request, the login is the agent.
    ):
        await person.comment(pull, f"/dibs gate resolve 1 {words}")
        assert "waits for a person" in (await world.news(pull))[-1]

    await world.admin.comment(pull, "/dibs gate resolve 1")
    assert await world.news(pull) == ["**Gate 1 is open:** `admin` resolved it."]


async def test_by_names_who_alone_may_resolve_it(world):
    await world.agent("ada")("gate add human --by @Writer --blocks bd-1")

    refusal = await world.agent(login="admin")("gate resolve 1", status=403)
    assert refusal.message.startswith("Only `writer` may resolve gate 1.")
    await world.agent("ada")("gate resolve 1", status=403)
    assert (await world.agent()("gate resolve 1")).gate.state == "open"
