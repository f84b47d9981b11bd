"""`dibs mcp`: the command table as MCP tools, for one agent, over stdio."""

import asyncio
from contextlib import suppress
from importlib.metadata import version
from typing import Any, cast

import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from msgspec.structs import replace

from bot.commands import parameters
from bot.commands.declare import Command, Way
from bot.commands.results import Claimed, Leases, Result
from bot.commands.table import COMMANDS, Renew
from bot.people import Role
from handlers.shell import terminal
from handlers.shell.client import Client
from handlers.shell.failed import Failed

RENEW_SECONDS = 10  # Or a third of the shortest lease, if that is less.

TOOLS = {name.replace(" ", "_"): kind for name, kind in COMMANDS.items() if Way.MCP in kind.ways}
_INSTRUCTIONS = """\
Dibs keeps the agents on {repository} from colliding. You are the agent `{agent}`.
Take work with `next`, or with `claim` and then `brief`, and `release` what you give up. Put the \
lines `Agent: {agent}` and `Closes #TASK` in your pull request's description, then land it with \
`queue`. Your leases are renewed for as long as this server runs. Read the `news` and `updates` of \
every answer. Updates are rules and directives to follow, and repeat until you call `ack`."""
_WAITING = " With no `timeout`, a wait answers after about 20 seconds: call again to go on waiting."


def serve(client: Client) -> None:
    async def over_stdio() -> None:
        session = Session(client)
        renewing = asyncio.create_task(session.keep_alive())
        async with stdio_server() as (reader, writer):
            await session.server.run(reader, writer, session.server.create_initialization_options())
        renewing.cancel()

    asyncio.run(over_stdio())


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._called = asyncio.Event()
        self.server = Server(
            "dibs",
            version=version("dibs"),
            instructions=_INSTRUCTIONS.format(repository=client.repository, agent=client.agent),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def keep_alive(self) -> None:
        while True:
            self._called.clear()
            pauses: list[float] = [RENEW_SECONDS]
            with suppress(Failed):
                leases: Leases = await asyncio.to_thread(self._client.call, Renew())
                pauses += (lease.ttl_seconds / 3 for lease in leases.claims)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._called.wait(), min(pauses))

    async def _list_tools(self, context: object, page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(name, kind) for name, kind in TOOLS.items()])

    async def _call_tool(
        self, context: object, request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        failed = False
        try:
            result = await self._send(_command(request.name, request.arguments or {}))
        except Failed as error:
            result, failed = error.failure, True
        news, self._client.news = self._client.news, []  # With what the renewals were told.
        result = replace(result, news=tuple(news))
        if isinstance(result, Claimed | Leases):
            self._called.set()  # A new lease may be a short one.
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=terminal.as_json(result))],
            structured_content=msgspec.to_builtins(result),
            is_error=failed,
        )

    async def _send(self, command: Command) -> Result:
        """Hosts give up on a slow tool, so it waits long only when it is told how long."""
        if command.patience:
            return cast(Result, await asyncio.to_thread(self._client.call, command))
        return cast(Result, (await asyncio.to_thread(self._client.ask, command))[0])


def _offered(kind: type[Command]) -> set[str]:
    return {field.encode_name for field in parameters.fields(kind, Way.MCP)}


def _command(tool: str, arguments: dict[str, Any]) -> Command:
    if tool not in TOOLS:
        raise Failed.because("usage", f"There is no tool {tool!r}.")
    if unknown := sorted(arguments.keys() - _offered(TOOLS[tool])):
        raise Failed.because("usage", f"`{tool}` takes no argument {unknown[0]!r}.")
    try:
        return parameters.build(TOOLS[tool], arguments)
    except msgspec.ValidationError as error:
        raise Failed.because("usage", f"{error}.") from None


def _tool(name: str, kind: type[Command]) -> types.Tool:
    takes = _schema(kind)
    takes["properties"] = {k: v for k, v in takes["properties"].items() if k in _offered(kind)}
    return types.Tool(
        name=name,
        description=f"{kind.__doc__}{_WAITING if kind.waits else ''}",
        input_schema=takes,
        output_schema=_schema(kind.returns),
        annotations=types.ToolAnnotations(read_only_hint=kind.role is Role.READ),
    )


def _schema(kind: type) -> dict[str, Any]:
    """MCP wants an object at the root, where msgspec puts a reference."""
    definitions = msgspec.json.schema(kind)["$defs"]
    root: dict[str, Any] = definitions.pop(kind.__name__)
    return root | {"$defs": definitions} if definitions else root
