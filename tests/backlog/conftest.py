import pytest

from bot.sandbox import issues


@pytest.fixture
def file(world):
    """Open an issue as a maintainer, with its labels."""

    async def file(*labels, title="Task", body="", by=None, **fields):
        fields |= {"title": title, "body": body, "labels": list(labels)}
        return str((await (by or world.admin).do("POST", "/issues", **fields))["number"])

    return file


@pytest.fixture
def offer(world):
    async def offer(options=""):
        return (await world.agent()(f"next --dry-run {options}")).task

    return offer


@pytest.fixture
def old_backlog(world):
    """Make `old/shop`, which has issues from yesterday and no Dibs yet."""

    async def make(count, body=lambda number: None):
        repository = await world.github.add_repository("old/shop", roles={"writer": "write"})
        author = world.github.account("writer")
        for number in range(1, count + 1):
            issues.open_issue(world.github, repository, author, f"Task {number}", body(number))
        world.clock.advance(days=1)
        return repository

    return make
