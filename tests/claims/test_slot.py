async def test_the_slot_frees_itself_when_its_holders_pull_request_merges(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    own = await world.writer.open_pull(body="Agent: ada")
    other = await world.writer.open_pull(body="Agent: cy")
    await ada("slot acquire")
    assert "Only its holder" in await ben.refused("slot release")
    async with ben.waiting("slot acquire --wait") as waiter:
        await world.writer.merge(other)
        slot = await ada("slot check")
        assert (slot.yours, [lease.agent.name for lease in slot.waiters]) == (True, ["ben"])

        await world.writer.merge(own)
        assert (await waiter).outcome == "granted"


async def test_a_crashed_holders_slot_goes_to_the_next_live_waiter(world):
    ada, ben, cy = map(world.agent, ["ada", "ben", "cy"])
    await ada("slot acquire --ttl 1m")
    async with ben.waiting("slot acquire --wait"):
        await world.restart()  # It never asks again.
    await world.advance(seconds=50)
    async with cy.waiting("slot acquire --wait") as waiter:
        await world.advance(seconds=10)
        assert (await waiter).outcome == "granted"
    await cy("slot release")

    slot = await ada("slot check")
    assert slot.news == ["Your claim on the merge slot for `main` has expired."]
    assert slot.message == "The merge slot for `main` is free."


async def test_the_queue_and_the_slot_exclude_each_other(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    pull = await world.writer.open_pull(draft=True)
    await ada("slot acquire")
    assert "The queue cannot run meanwhile." in await ben.refused(f"queue {pull}")
    await ada("slot release")

    await ben(f"queue {pull}")
    assert f"The queue is landing #{pull}" in await ada.refused("slot acquire")
    async with ada.waiting("slot acquire --wait") as waiter:
        await world.writer.mark_ready(pull)
        assert (await waiter).outcome == "granted"
    assert await world.merged(pull)


async def test_a_pull_request_with_no_name_neither_borrows_nor_frees_anothers_slot(world):
    ada = world.agent("ada")
    await world.agent("ben")("claim bd-1")
    bens = await world.writer.open_pull(body="Task: bd-1")
    await ada("slot acquire")
    await world.writer.comment(bens, "/dibs slot acquire")
    assert (await world.news(bens))[0].endswith("Get in line with `--wait`.")
    await world.writer.merge(bens)
    assert (await ada("slot check")).yours

    named = await world.writer.open_pull(body="Agent: ada")
    await world.writer.merge(await world.writer.open_pull())
    assert (await ada("slot check")).yours

    await world.writer.close(named)
    await world.writer.merge(await world.writer.open_pull())  # Now it may well be its own.
    assert (await ada("slot check")).holder is None
