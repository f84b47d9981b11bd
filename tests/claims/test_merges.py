"""Once work has merged, nobody is sent to do it again."""


async def claims(world):
    return [claim.name for claim in (await world.agent(login="reader")("claims")).claims]


async def test_a_waiter_is_not_handed_a_task_that_has_merged(world):
    ben = world.agent("ben")
    pull = await world.writer.open_pull(body="Task: bd-1\nAgent: ada")
    async with ben.waiting("claim bd-1 --wait") as waiter:
        await world.writer.merge(pull)
        answer = await waiter

    assert answer.message == "The work on `bd-1` ended while you waited for it. Pick other work."
    assert (answer.status, answer.news, await claims(world)) == (409, [], [])
    assert (await ben("claim bd-1 --wait")).outcome == "granted"  # More work, by its own choice.


async def test_a_pull_request_that_merges_before_dibs_sees_it_open_counts(world):
    issue, ada = await world.admin.open_issue(), world.agent("ada")
    for line in ("claim bd-1", "slot acquire"):
        await ada(line)
    async with world.losing_deliveries():
        pull = await world.writer.open_pull(body=f"Task: bd-1, #{issue}\nAgent: ada")
    await world.writer.merge(pull)

    assert await claims(world) == []
    await world.advance(seconds=2)
    assert (await world.admin.get(f"/issues/{issue}"))["state"] == "closed"


async def test_a_merge_that_is_learnt_of_late_ends_no_later_claim(world):
    async with world.losing_deliveries():
        await world.writer.merge(await world.writer.open_pull(body="Task: bd-1\nAgent: ada"))
    await world.advance(seconds=5)
    for line in ("claim bd-1", "slot acquire"):
        await world.agent("ada")(line)
    await world.reconcile()

    assert len(await world.events("pull.merged")) == 1
    assert await claims(world) == ["bd-1", "main"]


async def test_a_merged_task_that_stays_open_is_offered_only_once_it_is_reopened(world):
    await world.configure("claims: {close_tasks: false}")
    issue, ada = await world.admin.open_issue(), world.agent("ada")
    await world.writer.merge(await world.writer.open_pull(body=f"Task: #{issue}"))
    await world.admin.edit(issue, title="Read again")
    await world.reconcile()

    assert "1 has a merged pull request" in (await ada("next")).message
    await ada(f"claim {issue}")
    await world.admin.close(issue)
    await world.admin.edit(issue, state="open")
    assert (await ada("next")).task == str(issue)
