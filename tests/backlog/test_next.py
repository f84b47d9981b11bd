import asyncio

import pytest

from tests.queue.bench import Bench


async def test_tasks_come_by_priority_then_age(world, file):
    low, plain, high, later_high, urgent = [
        await file(*labels) for labels in (["P3"], [], ["priority: high"], ["p1"], ["Urgent"])
    ]

    taken = [(await world.agent(f"agent-{n}")("next")).task for n in range(6)]

    assert taken == [urgent, high, later_high, plain, low, None]
    assert await world.labels(urgent) == {"Urgent", "dibs:claimed"}


async def test_asking_again_claims_nothing_more(world, file):
    task, _ = await file(title="Fix the cart"), await file()
    ada = world.agent("ada")

    answers = await asyncio.gather(*(ada("next --new-branch --ttl 2h") for _ in range(3)))

    assert sorted(a.outcome for a in answers) == ["already_yours", "already_yours", "granted"]
    assert {(a.task, a.branch) for a in answers} == {(task, "agent/1-fix-the-cart")}
    assert all(a.message.startswith("Next is #1: `Fix the cart`.") for a in answers)
    assert (await ada("next --dry-run")).outcome == "already_yours"


async def test_a_gated_task_leaves_its_agent_free(world, file):
    first, second = await file(), await file()
    ada = world.agent("ada")
    await ada("next")
    await ada(f"gate add gh:pr {await world.admin.open_pull()} --blocks {first}")

    assert (await ada("next")).task == second


async def test_an_open_pull_request_is_finished_first(world, file):
    await file()
    pull = await world.writer.open_pull(body="Agent: ada")

    assert f"has yet to finish #{pull}" in await world.agent("ada").refused("next")


@pytest.mark.parametrize("signature", ["Agent: ada", ""])
async def test_an_ejected_pull_request_comes_first(world, file, signature):
    task, _ = await file(), await file("P0")
    ada = world.agent("ada")
    await ada(f"claim {task}")
    body = f"Closes #{task}\n{signature}"
    pull = await world.writer.open_pull(files={"a": "CLASHES NEWS"}, body=body, branch="fix")
    await world.admin.commit("main", {"NEWS": "News\n"})
    await Bench(world).queue(pull)

    answer = await ada("next")

    assert (answer.outcome, answer.pull, answer.task) == ("ejected", pull, task)
    assert answer.branch == "fix"
    assert answer.message.startswith(f"Your #{pull} was ejected from the queue. [`tests`]")


async def test_an_issue_that_a_pull_request_closes_is_not_handed_out(world, file, offer):
    closed, named, strangers = await file(), await file(), await file()
    for body in (f"Closes #{closed}", f"Task: #{named}"):
        await world.writer.comment(await world.writer.open_pull(body=body), "/dibs release")
    await world.reader.open_fork_pull(body=f"Closes #{strangers}")

    assert (await world.agent()("claims")).claims == []
    assert await offer() == strangers


async def test_a_merged_task_is_not_offered_while_it_is_closed_out(world, file, offer):
    await world.writer.merge(await world.writer.open_pull(body=f"Task: #{await file()}"))

    assert "1 has a merged pull request" in (await world.agent("ada")("next")).message
    await world.advance(seconds=5)
    assert await offer() is None


async def test_a_dead_holders_task_is_ready_again(world, file):
    task = await file()
    await world.agent("ada")("next")
    await world.advance(minutes=31)

    assert (await world.agent("ben")("next")).task == task


async def test_nothing_ready_says_why(world, file):
    ada = world.agent("ada")
    assert (await ada("next")).message == "Nothing is ready: there are no open issues."
    assert "--as" in (await world.agent().send("next")).message  # Mistakes are refused even so.
    assert "`soon`" in (await ada.send("next --ttl soon")).message
    await world.agent("ben")(f"claim {await file()}")
    await file(assignees=["admin"])
    await file("docs")
    await ada(f"gate add gh:pr {await world.admin.open_pull()} --blocks {await file()}")
    for _ in range(2):
        await file(by=world.reader)

    answer = await ada("next --without docs")

    assert answer.outcome == "nothing_ready"
    assert answer.message.startswith(
        "Nothing is ready: of the open issues, 1 does not fit the labels, 1 is claimed, "
        "1 is assigned to someone else, 1 is gated and 2 are untrusted."
    )


async def test_assignment_counts_at_once(world, file, offer):
    task = await file(assignees=["admin"])
    assert await offer() is None
    await world.admin.edit(task, assignees=["writer"])
    assert await offer() == task


async def test_labels_filter_in_any_case(world, file, offer):
    _, both, bug = await file(), await file("Bug", "Docs"), await file("Bug")

    assert await offer("--label BUG --label ' docs'") == both
    assert await offer("--label bug --without DOCS") == bug
    assert await offer("--label nothing") is None
    assert await world.events("claim") == []


async def test_work_clear_of_others_comes_first_within_a_priority(world, file, offer):
    await world.configure("components: {cart: ['src/cart/**']}")
    mentions = await file(body="See `src/auth/login.py:12`.")
    await file("area/Cart")
    clear = await file(body="Reword docs/intro.md")
    await file("P4")
    await world.agent("ben")("claim --path src/auth")
    await world.writer.open_pull(files={"src/cart/total.py": "0\n"})
    await world.reader.open_fork_pull(files={"docs/intro.md": "Hello\n"})

    assert (await world.agent("ben")("next --dry-run")).task == mentions
    assert (await world.agent("ada")("next")).task == clear
    assert await offer() == mentions


async def test_it_works_in_a_comment(world, file):
    task, other = await file(), await file()

    await world.writer.comment(other, "/dibs next")

    assert (await world.news(other))[0].startswith(f"Next is #{task}: `Task`. Claimed")
    assert await world.labels(task) == {"dibs:claimed"}
