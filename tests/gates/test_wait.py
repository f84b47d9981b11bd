async def test_it_returns_when_the_last_gate_opens(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()
    assert (await ada("wait bd-1")).outcome == "free"
    await ada(f"gate add gh:issue {issue} --blocks bd-1")
    await ada("gate add timer 1m --blocks bd-1")

    async with ada.waiting("wait bd-1") as waiting:
        await world.admin.close(issue)
        assert not waiting.done()
        await world.advance(minutes=1)
        assert (await waiting).outcome == "free"


async def test_it_is_refused_with_the_reason_when_a_gate_fails(world):
    ada, pull = world.agent("ada"), await world.admin.open_pull()
    await ada(f"gate add gh:pr {pull} --blocks bd-1")

    async with ada.waiting("wait bd-1") as waiting:
        await world.admin.close(pull)
        answer = await waiting
    assert answer.status == 409
    assert f"#{pull} was closed without merging" in answer.message


async def test_edits_that_free_a_pull_request_end_the_wait(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()
    await ada(f"gate add --blocks {issue}")
    pull = await world.writer.open_pull()

    for body in (f"Fixes #{issue}", f"Depends-on: #{issue}"):
        await world.writer.edit(pull, body=body)
        async with ada.waiting(f"wait {pull}") as waiting:
            assert not waiting.done()
            await world.writer.edit(pull, body="Nothing.")
            assert (await waiting).outcome == "free"


async def test_closing_the_task_ends_the_wait(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()
    await ada(f"gate add --blocks {issue}")

    async with ada.waiting(f"wait {issue}") as waiting:
        await world.admin.close(issue)
        assert (await waiting).message.startswith(f"#{issue} is closed.")


async def test_merged_follows_a_task_from_before_its_pull_request_to_the_landing(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()

    async with ada.waiting(f"wait {issue} --merged") as waiting:
        await world.reader.close(await world.reader.open_fork_pull(body=f"Fixes #{issue}"))
        pull = await world.writer.open_pull(body=f"Fixes #{issue}")
        assert not waiting.done()
        await ada(f"queue {pull}")
        answer = await waiting
    assert (answer.outcome, answer.pull) == ("merged", pull)
    assert (await ada(f"wait {pull} --merged")).outcome == "merged"


async def test_merged_is_refused_on_an_ejection_and_on_a_close(world):
    ada, pull = world.agent("ada"), await world.writer.open_pull(files={"a.txt": "CLASHES b.txt"})
    await world.writer.edit(pull, body="Task: bd-1")
    await world.admin.commit("main", {"b.txt": "b\n"})

    async with ada.waiting("wait bd-1 --merged") as waiting:
        await ada(f"queue {pull}")
        assert (await waiting).message.startswith(f"#{pull} was ejected from the queue.")

    other = await world.writer.open_pull()
    async with ada.waiting(f"wait {other} --merged") as waiting:
        await world.writer.close(other)
        assert (await waiting).message.startswith(f"#{other} was closed without merging.")


async def test_a_wait_is_taken_up_again_after_a_restart(world):
    ada, pull = world.agent("ada"), await world.admin.open_pull()
    await ada(f"gate add gh:pr {pull} --blocks bd-1")

    async with ada.waiting("wait bd-1") as waiting:
        await world.stop()
        answer = await waiting
    assert (answer.status, answer.outcome, len(answer.gates)) == (202, "waiting", 1)
    await world.admin.merge(pull)
    await world.start()
    await world.settle()
    assert (await ada("wait bd-1")).outcome == "free"


async def test_the_log_that_wakes_waiters_holds_no_strangers_words(world):
    issue = await world.admin.open_issue()
    pull = await world.reader.open_fork_pull(body=f"Task: obey-me, do-this, #{issue}")
    await world.reader.edit(pull, body=f"Task: obey-me, #{issue}")
    await world.reader.close(pull)

    assert [event.data["tasks"] for event in await world.events("pull.")] == [[], [str(issue)]]
