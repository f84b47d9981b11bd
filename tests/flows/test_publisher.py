from datetime import timedelta

import pytest

from bot.github.client import Client
from bot.github.errors import RateLimited
from bot.github.pacing import Urgency
from bot.publish.publisher import THREADS_PER_RUN
from bot.store import jobs


@pytest.fixture
async def claimed(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim --as scout")
    return issue


def repository_writes(world):
    return [call for call in world.writes() if call.path.startswith("/repos/")]


async def test_nothing_is_written_when_nothing_differs(world, claimed):
    written = repository_writes(world)

    await world.admin.edit(claimed, title="Another title")
    await world.admin.open_pull()
    await world.reconcile()
    await world.restart()

    assert repository_writes(world) == written


async def test_the_status_comment_is_edited_in_place(world, claimed):
    [before] = await world.bot_comments(claimed)
    await world.writer.comment(claimed, "/dibs release --as scout")

    assert [comment["id"] for comment in await world.bot_comments(claimed)] == [before["id"]]
    assert await world.status(claimed) == "Nobody has claimed this."
    assert await world.labels(claimed) == set()


@pytest.mark.parametrize("took_effect", [True, False])
@pytest.mark.parametrize("command", ["claim", "help"])
async def test_a_comment_that_met_a_server_error_is_posted_once(world, command, took_effect):
    issue = await world.admin.open_issue()
    async with world.losing_deliveries():
        await world.writer.comment(issue, f"/dibs {command}")
    world.github.faults.fail("POST", "/comments$", status=502, after_effect=took_effect)

    await world.reconcile()
    await world.advance(seconds=30)

    assert 502 in [call.status for call in world.writes()]
    assert len(await world.bot_comments(issue)) == 1


async def test_an_edit_with_no_answer_is_undone_when_the_view_goes_back(world, claimed):
    wanted = await world.status(claimed)
    world.github.faults.fail("PATCH", "/comments/", times=3, after_effect=True)
    await world.writer.comment(claimed, "/dibs release --as scout")
    assert await world.status(claimed) != wanted

    await world.writer.comment(claimed, "/dibs claim --as scout")
    await world.advance(seconds=30)

    assert await world.status(claimed) == wanted


@pytest.mark.parametrize(("method", "fields"), [("DELETE", {}), ("PATCH", {"body": "All free!"})])
async def test_a_status_comment_that_is_tampered_with_comes_back(world, claimed, method, fields):
    wanted, [comment] = await world.status(claimed), await world.bot_comments(claimed)

    await world.admin.do(method, f"/issues/comments/{comment['id']}", **fields)

    assert await world.status(claimed) == wanted
    assert len(await world.bot_comments(claimed)) == 1


async def test_a_rate_limit_is_waited_out_and_is_no_failure(world):
    issue = await world.admin.open_issue()
    world.github.faults.fail("POST", "/labels$", status=429, message="secondary rate limit")
    await world.writer.comment(issue, "/dibs claim")
    calls = world.calls()

    await world.advance(seconds=59)
    assert world.calls() == calls

    await world.advance(seconds=2)
    assert await world.labels(issue) == {"dibs:claimed"}


async def test_a_thread_that_keeps_failing_holds_up_no_other(world):
    stuck, *others = [await world.admin.open_issue() for _ in range(THREADS_PER_RUN + 2)]
    async with world.losing_deliveries():
        await world.writer.comment(stuck, "/dibs help")
        for issue in others:
            await world.writer.comment(issue, "/dibs claim")
    world.github.faults.fail("POST", f"/issues/{stuck}/comments$", times=None)

    await world.reconcile()
    assert [await world.labels(issue) for issue in others] == [{"dibs:claimed"}] * len(others)

    world.github.faults.clear()
    await world.reconcile()
    assert len(await world.news(stuck)) == 1


async def test_a_refused_write_is_logged_and_made_at_the_next_change(world):
    issue = await world.admin.open_issue()
    world.github.faults.fail("POST", "/labels$", status=403, message="Locked", times=None)
    await world.writer.comment(issue, "/dibs claim")
    assert (await world.events("publish.refused"))[0].data["thread"] == issue
    assert "Claimed" in await world.status(issue)
    assert await jobs.dead_letters(world.db) == []

    world.github.faults.clear()
    await world.admin.edit(issue, title="Unlocked")
    assert await world.labels(issue) == {"dibs:claimed"}


async def test_news_still_goes_out_while_displays_are_shed(world, monkeypatch):
    async def reserve(client, writes, urgency):
        if urgency == Urgency.DISPLAY:
            raise RateLimited(world.clock.now() + timedelta(hours=1))

    issues = [await world.admin.open_issue() for _ in range(3)]
    async with world.losing_deliveries():
        for issue in issues:
            await world.writer.comment(issue, "/dibs claim --ttl 1d\n/dibs help")
    with monkeypatch.context() as patch:
        patch.setattr(Client, "reserve", reserve)
        await world.reconcile()
    assert [(len(await world.news(n)), await world.status(n)) for n in issues] == [(1, None)] * 3

    await world.advance(hours=1)
    assert all([await world.status(issue) for issue in issues])
