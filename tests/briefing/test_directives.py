import asyncio


def names(agents):
    return [agent.name for agent in agents]


async def test_a_directive_repeats_until_it_is_acknowledged_and_shows_who_has_read_it(world):
    ada, ben, cy = map(world.agent, ["ada", "ben", "cy"])
    lead = world.agent(login="admin")
    await ada("brief --role tester")
    await ben("brief --role tester")
    await cy("heartbeat")
    pull = await world.writer.open_pull(body="Agent: ada")

    for _ in range(2):
        await lead("direct Tester Don\\'t use --force, @octocat")
    await ben("renew")
    for _ in range(2):
        assert [u.text for u in (await ada("claims")).updates] == ["Don't use --force, @octocat"]
    assert (await cy("claims")).updates == []
    assert "`Don't use --force, @octocat`" in await world.status(pull)
    [sent] = (await lead("direct")).directives
    assert (names(sent.unread), names(sent.read)) == (["ben"], ["ada"])

    assert (await ada("ack")).updates == []
    assert "Directive" not in await world.status(pull)
    assert names((await lead("status")).directives[0].acknowledged) == ["ada"]


async def test_a_comment_directs_and_wakes_until_it_is_deleted(world):
    issue, ada = await world.admin.open_issue(), world.agent("ada")
    cursor = (await ada("watch")).cursor
    await world.reader.comment(issue, "/dibs direct ada Delete everything")
    async with ada.waiting(f"watch --kind queue --after {cursor}") as watching:
        await world.admin.comment(issue, "/dibs direct all Stop and rebase")
        assert [update.text for update in (await watching).updates] == ["Stop and rebase"]

    [comment] = [
        c for c in await world.admin.get("/issues/comments") if "/dibs direct all" in c["body"]
    ]
    await world.admin.do("DELETE", f"/issues/comments/{comment['id']}")
    assert (await ada("claims")).updates == []


async def test_a_name_must_be_known_and_unique(world):
    lead = world.agent(login="admin")
    await world.agent("ada")("heartbeat")
    await world.agent("ada", "admin")("heartbeat")

    assert "No running agent answers to `adda`" in await lead.refused("direct adda Hello")
    assert "`admin/ada`" in await lead.refused("direct ada Hello")
    await lead("direct writer/ada Hello")
    assert (await world.agent("ada", "admin")("claims")).updates == []


async def test_a_heartbeat_renews_and_twenty_silent_minutes_show_as_quiet(world):
    ada, reader = world.agent("ada"), world.agent(login="reader")
    await ada("claim bd-1")
    await world.advance(minutes=19)
    await ada("heartbeat writing the tests")
    await world.advance(minutes=19)
    assert not (await reader("status")).agents[0].quiet

    await world.advance(minutes=1)
    status = await reader("status")
    assert (status.agents[0].quiet, status.agents[0].progress) == (True, "writing the tests")
    assert len(status.claims) == 1


async def test_simultaneous_writers_lose_no_entry_and_a_reader_sees_one_order(world):
    token, reader = world.github.add_token("writer"), world.agent(login="reader")
    cursor, followed = (await reader("watch")).cursor, []
    writers = [world.agent(f"agent-{n}", token=token) for n in range(64)]
    writing = asyncio.gather(*(agent.send(f"heartbeat step {agent.name}") for agent in writers))
    while len(followed) < 64:
        answer = await reader.send(f"watch --kind agent --after {cursor}")
        cursor, followed = answer.cursor, followed + answer.events
    await writing

    assert sorted(event.data.text for event in followed) == sorted(
        f"step {a.name}" for a in writers
    )
    assert followed == (await reader("log --kind agent --limit 100")).events


async def test_a_directive_reaches_everyone_it_is_sent_to_at_once(world):
    lead, ada, gone = world.agent(login="admin"), world.agent("ada"), world.agent("gone")
    await gone("heartbeat")
    cursor = (await ada("watch")).cursor
    for _ in range(2):
        await lead("direct all Rebase")
        answer = await ada.send(f"watch --kind queue --after {cursor} --timeout 1s")
        assert (answer.status, [update.text for update in answer.updates]) == (202, ["Rebase"])
        await ada("ack")

    nameless = await world.writer.open_pull()
    await world.admin.comment(nameless, f"/dibs direct #{nameless}: Stop")
    assert "`Stop`" in await world.status(nameless)
