import pytest

from handlers.playground import REPOSITORY


@pytest.fixture
async def everywhere(world):
    """The app is installed on all of the owner's repositories, and on none by name."""
    world.github.uninstall(world.installation)
    await world.settle()
    world.installation = world.github.install("acme")
    await world.settle()


async def test_on_all_repositories_it_waits_for_a_writers_first_command(world, everywhere):
    issue = await world.admin.open_issue()
    draft = await world.writer.open_pull(body=f"Closes #{issue}", draft=True)
    await world.reader.comment(issue, "/dibs help")
    await world.advance(hours=2)
    await world.restart()
    assert [call for call in world.writes() if call.path.startswith("/repos/")] == []

    other = await world.admin.open_issue()
    await world.writer.comment(other, "/dibs claim")
    assert await world.labels(other) == {"dibs:claimed"}
    assert await world.bot_comments(draft) == await world.bot_comments(issue) == []

    await world.admin.comment(issue, "/dibs claim")
    assert f"#{draft}" in (await world.news(issue))[0]


async def test_a_config_file_starts_it(world, everywhere):
    await world.configure("")
    draft = await world.writer.open_pull(draft=True)

    assert await world.labels(draft) == {"dibs:claimed"}


async def test_a_first_command_whose_delivery_was_lost_starts_it(world, everywhere):
    issue = await world.admin.open_issue()
    async with world.losing_deliveries():
        await world.writer.comment(issue, "/dibs claim")
    await world.advance(hours=1)

    assert await world.labels(issue) == {"dibs:claimed"}


@pytest.mark.parametrize("lost", [0, 1])
async def test_after_an_uninstall_it_leaves_the_repository_alone(world, lost):
    await world.writer.open_pull(draft=True)
    world.github.faults.lose_deliveries = lost
    world.github.uninstall(world.installation)
    await world.settle()
    for _ in range(2):
        await world.advance(hours=1)
    before = len(world.github.calls)

    await world.advance(hours=1)

    assert [call.path for call in world.github.calls[before:]] == ["/app/installations"]


async def test_a_reinstall_sees_what_closed_and_obeys_nothing_from_meanwhile(world):
    issue, other = await world.admin.open_issue(), await world.admin.open_issue()
    draft = await world.writer.open_pull(body=f"Closes #{issue}", draft=True)
    world.github.uninstall(world.installation)
    await world.settle()
    await world.advance(days=1)
    await world.writer.close(draft)
    await world.writer.comment(other, "/dibs claim")
    await world.advance(days=1)

    world.github.install("acme", [REPOSITORY])
    await world.settle()

    assert await world.labels(issue) == await world.labels(other) == set()


async def claim_works(world, repository=REPOSITORY):
    writer = world.person("writer", repository)
    issue = await writer.open_issue()
    await writer.comment(issue, "/dibs claim")
    return await writer.user.labels(issue) == {"dibs:claimed"}


async def test_repositories_are_added_and_removed(world):
    await world.github.add_repository("acme/docs", roles={"writer": "write"})
    world.github.install("acme", ["acme/docs"])
    await world.settle()
    await world.reconcile()

    assert [await claim_works(world, name) for name in ("acme/docs", REPOSITORY)] == [True, False]


@pytest.mark.parametrize("lost", [0, 1])
async def test_a_renamed_repository_keeps_its_claims_and_its_queue_works(world, lost):
    issue, pull = await world.admin.open_issue(), await world.writer.open_pull()
    await world.agent("ada")(f"claim {issue} --ttl 1d")
    world.github.faults.lose_deliveries = lost
    await world.admin.do("PATCH", "", name="store")
    world.github.faults.lose_deliveries = 0

    writer = world.person("writer", "acme/store")
    await writer.comment(pull, "/dibs queue")

    assert (await writer.get(f"/pulls/{pull}"))["merged"]
    assert "ada" in await world.agent("ben", repository="acme/store").refused(f"claim {issue}")


async def test_a_transferred_repository_follows_its_new_owners_installation(world):
    await world.github.add_repository("globex/other")
    await world.admin.do("POST", "/transfer", new_owner="globex")
    await world.reconcile()
    assert not await claim_works(world, "globex/shop")

    world.github.install("globex", ["globex/shop"])
    await world.settle()
    assert await claim_works(world, "globex/shop")


async def test_a_first_command_after_a_transfer_is_obeyed_though_the_news_was_lost(world):
    await world.github.add_repository("globex/other")
    world.github.install("globex")
    await world.settle()
    async with world.losing_deliveries():
        await world.admin.do("POST", "/transfer", new_owner="globex")

    assert await claim_works(world, "globex/shop")


@pytest.mark.parametrize("pause", ["archive", "suspend"])
async def test_while_archived_or_suspended_it_rests(world, pause):
    await world.agent("ada")(f"claim {await world.admin.open_issue()}")
    if pause == "archive":
        await world.admin.do("PATCH", "", archived=True)
    else:
        world.github.suspend(world.installation)
        await world.settle()
    before = len(world.calls())
    await world.advance(days=1)
    assert [call for call in world.calls()[before:] if "/repos/" in call.path] == []

    if pause == "archive":
        await world.admin.do("PATCH", "", archived=False)
    else:
        world.github.unsuspend(world.installation)
        await world.settle()
    assert await claim_works(world)


async def test_a_new_default_branch_brings_its_config_and_rules(world):
    tip = await world.admin.commit("trunk", {".github/dibs.yml": "claims: {enabled: false}"})
    await world.admin.do("PATCH", "", default_branch="trunk")

    assert not await claim_works(world)
    assert await world.db.column(str, "SELECT tip FROM libraries") == [tip]


async def test_after_downtime_what_failed_is_asked_for_once(world):
    issue = await world.admin.open_issue()
    await world.stop()
    await world.writer.comment(issue, "/dibs claim")
    [comment] = await world.writer.get(f"/issues/{issue}/comments")
    await world.writer.do("PATCH", f"/issues/comments/{comment['id']}", body="Never mind")
    await world.github.idle()
    world.clock.advance(minutes=10)
    await world.restart()
    assert await world.labels(issue) == set()  # Only the delivery still has the command.

    await world.advance(seconds=30)
    assert await world.labels(issue) == {"dibs:claimed"}

    await world.restart()
    await world.advance(minutes=1)
    assert len([call for call in world.github.calls if call.path.endswith("/attempts")]) == 2
