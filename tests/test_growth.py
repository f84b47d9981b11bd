"""What a command asks of GitHub and of the database does not grow with the repository."""

import asyncpg

from bot.briefing.documents import RULES

RULE = "---\nblocking: true\npaths: src/\n---\n{}"


async def test_more_agents_and_gates_take_no_more_queries_or_calls(world, monkeypatch):
    lead, queries = world.agent("lead"), []
    fetch = asyncpg.Connection.fetch

    async def counted(connection, sql, *arguments, **options):
        queries.append(sql)
        return await fetch(connection, sql, *arguments, **options)

    async def cost(names):
        for name in names:
            issue, agent = await world.admin.open_issue(), world.agent(name)
            await agent(f"claim {issue} --path src/{name}/")
            await agent(f"gate add gh:issue {issue} --blocks bd-{name}")
        await world.admin.commit("main", {f"{RULES}/money.md": RULE.format(names)})
        calls = len(world.calls())
        await lead.send("gate check")
        calls = len(world.calls()) - calls
        await world.settle()
        queries.clear()
        status = await lead.send("status")
        assert set(names) <= {each.agent.name for each in status.agents if each.old_rules}
        return calls, sum("FROM given" in sql for sql in queries)  # An idle worker asks others.

    monkeypatch.setattr(asyncpg.Connection, "fetch", counted)
    await lead("heartbeat")

    assert await cost(["ada"]) == await cost(["ben", "cleo", "dan"]) > (0, 0)
