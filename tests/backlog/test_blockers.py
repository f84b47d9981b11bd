import graphql
import pytest

from bot.backlog import lookout
from bot.sandbox.graphql import schema


async def block(world, task, blocker, repository=None):
    id = (repository or world.repository).issues[int(blocker)].id
    await world.admin.do("POST", f"/issues/{task}/dependencies/blocked_by", issue_id=id)
    return id


async def test_a_blocked_issue_is_ready_when_its_blocker_closes(world, file, offer, monkeypatch):
    monkeypatch.setattr(lookout, "BLOCKED_READ_PER_ROUND", 0)  # As if many were ahead of it.
    task, blocker, _ = await file("P0"), await file(), await file()
    await block(world, task, blocker)
    assert await offer() == blocker

    await world.admin.close(blocker)
    assert await offer() == task

    await world.admin.edit(blocker, state="open")
    assert await offer() == blocker


async def test_a_parent_waits_for_its_sub_issues(world, file, offer):
    parent, child = await file(), await file()
    id = world.repository.issues[int(child)].id
    await world.admin.do("POST", f"/issues/{parent}/sub_issues", sub_issue_id=id)

    assert (await world.agent("ada")("next")).task == child
    assert "1 is blocked by an open issue" in (await world.agent("ben")("next")).message

    await world.admin.do("DELETE", f"/issues/{parent}/sub_issue", sub_issue_id=id)
    assert await offer() == parent


async def test_a_blocker_in_another_repository(world, file, offer):
    library = await world.github.add_repository("acme/library", roles={"admin": "admin"})
    there = world.person("admin", "acme/library")
    await world.admin.close(await file())  # It has the blocker's number.
    task, blocker = await file(), await there.open_issue()
    await block(world, task, blocker, library)
    assert await offer() is None

    await there.close(blocker)
    assert await offer() == task


@pytest.mark.parametrize("lacking", [["blockedBy"], ["blockedBy", "subIssues"]])
async def test_an_enterprise_server_without_links(world, file, offer, monkeypatch, lacking):
    older = graphql.build_schema(graphql.print_schema(schema.SCHEMA))
    for field in lacking:
        del older.type_map["Issue"].fields[field]
    monkeypatch.setattr(schema, "SCHEMA", older)
    monkeypatch.setattr(schema, "_prepare", schema._prepare.__wrapped__)

    assert await file() == await offer()
