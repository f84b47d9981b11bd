import asyncio
import json
import os

import mcp

from handlers.playground import REPOSITORY
from handlers.shell.client import Client
from handlers.shell.mcp import Session
from tests.examples import block, section
from tests.shell.terminal import DIBS


def session(world):
    return Session(Client(world.server.url, REPOSITORY, world.github.add_token("writer"), "ada"))


async def test_the_sdks_client_takes_a_task_from_next_to_merged(world):
    issue = await world.admin.open_issue()
    documented = json.loads(block(section("docs/agents.md", "MCP"), "json"))["mcpServers"]["dibs"]
    assert documented["env"].keys() == {"DIBS_URL"}
    environment = {
        "PATH": f"{DIBS.parent}{os.pathsep}{os.environ['PATH']}",
        "DIBS_URL": world.server.url,
        "DIBS_REPO": REPOSITORY,
        "GH_TOKEN": world.github.add_token("writer"),
    }
    server = mcp.StdioServerParameters(**documented | {"env": environment})
    async with mcp.Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.structured_content

        taken = await call("next", new_branch=True)
        assert taken["task"] == str(issue)
        pull = await world.writer.open_pull(branch=taken["branch"], body=f"Closes #{issue}")
        await call("queue", pr=pull)
        assert (await call("wait", task=issue, merged=True))["outcome"] == "merged"
        await world.settle()
        assert (await call("claims"))["claims"] == []


async def test_an_agent_can_neither_force_nor_be_another(world):
    await world.agent("ben")("claim bd-1")
    async with mcp.Client(session(world).server) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["release"].input_schema["properties"].keys().isdisjoint({"force", "as"})

        for extra, error in [({"force": True}, "usage"), ({"as": "ben"}, "usage"), ({}, "refused")]:
            result = await client.call_tool("release", {"task": "bd-1", **extra})
            assert (result.is_error, result.structured_content["error"]) == (True, error)


async def test_it_renews_while_it_runs_and_passes_on_what_it_hears(world):
    await world.agent("ada")("claim bd-1")
    await world.advance(hours=1)
    running, reader = session(world), world.agent(login="reader")
    cursor = (await reader("watch")).cursor

    renewing = asyncio.create_task(running.keep_alive())
    await reader(f"watch --kind claim.restored --after {cursor}")
    async with mcp.Client(running.server) as client:
        while not (news := (await client.call_tool("claims")).structured_content["news"]):
            pass
    renewing.cancel()

    assert news == ["Your claim on `bd-1` had expired. Nobody took it, so it is yours again."]
