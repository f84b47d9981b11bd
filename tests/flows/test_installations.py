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
