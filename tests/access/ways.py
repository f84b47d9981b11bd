"""The ways in. Each tries some cases as one caller, and gives each one's outcome and answer."""

import asyncio
import json
import shlex

import httpx
import mcp
import msgspec
from click.testing import CliRunner

from bot.commands import parameters, syntax
from bot.commands.declare import Way
from handlers.api import contract
from handlers.cli import main
from handlers.playground import REPOSITORY
from handlers.shell.client import Client
from handlers.shell.mcp import Session
from tests.dashboard.visitor import ROOT, Visitor

STATUSES = {200: "done", 401: "unauthorized", 403: "forbidden", 404: "not_found"}
EXIT_CODES = {"done": 0, "forbidden": 1, "not_found": 1, "unauthorized": 3}
COMMANDS_IN_A_COMMENT = 20


async def http(scene, who, cases, issue):
    for case in cases:
        command = _command(case)
        response = await scene.world.http.post(
            scene.world.server.url + contract.path(type(command), REPOSITORY),
            json=msgspec.to_builtins(command) | {"as": case.agent},
            headers={"Authorization": f"Bearer {who.token}"} if who.token else {},
        )
        assert STATUSES.get(response.status_code) == _outcome(response.json()), response.text
        yield _outcome(response.json()), response.text


async def cli(scene, who, cases, issue):
    settings = {"DIBS_URL": scene.world.server.url, "DIBS_REPO": REPOSITORY, "GH_TOKEN": who.token}
    for case in cases:
        words = [*shlex.split(case.line), "--json", "--as", case.agent]
        ran = await asyncio.to_thread(
            CliRunner().invoke, main, words, env=settings, catch_exceptions=False
        )
        outcome = _outcome(json.loads(ran.stdout))
        assert ran.exit_code == EXIT_CODES.get(outcome), ran.output
        yield outcome, ran.output


async def tool(scene, who, cases, issue):
    sender, answers = Client(scene.world.server.url, REPOSITORY, who.token), []
    async with mcp.Client(Session(sender).server) as host:
        for case in cases:
            sender.agent, command = case.agent, _command(case)
            given = msgspec.to_builtins(command)
            offered = (each.encode_name for each in parameters.fields(type(command), Way.MCP))
            arguments = {name: given[name] for name in offered if given[name] not in (None, ())}
            answers.append(await host.call_tool(case.name.replace(" ", "_"), arguments))
    for answer in answers:
        assert answer.is_error == ("error" in answer.structured_content)
        yield _outcome(answer.structured_content), answer.content[0].text


async def button(scene, who, cases, issue):
    async with httpx.AsyncClient(verify=scene.tls, trust_env=False) as browser:
        visitor, csrf = Visitor(scene.world, browser), ""
        if who.token:
            await visitor.sign_in(who.login)
            csrf = (await visitor.open(root="/")).csrf
        for case in cases:
            path = f"{ROOT}/do/{case.name.replace(' ', '-')}"
            page = await visitor.post(path, case.form | {"csrf": csrf})
            yield STATUSES.get(page.status), page.html


async def comment(scene, who, cases, issue):
    """One reply answers a whole comment. All that it does not refuse was done."""
    for start in range(0, len(cases), COMMANDS_IN_A_COMMENT):
        batch = cases[start : start + COMMANDS_IN_A_COMMENT]
        lines = [f"/dibs {case.line} --as {case.agent}" for case in batch]
        await scene.person(who).comment(issue, "\n".join(lines))
        reply = "\n\n".join(await scene.world.news(issue))
        for case in batch:
            yield _judged(reply, f"**Refused** `/dibs {case.line} --as")


async def label(scene, who, cases, issue):
    for case in cases:
        act, thread, name = case.label
        await getattr(scene.person(who), act)(thread, name)
        yield _judged("\n\n".join(await scene.world.news(thread)), "**Refused**")


def _judged(reply, opening):
    refusal = next((part for part in reply.split("\n\n") if part.startswith(opening)), None)
    if refusal is None:
        return "done", reply
    return "forbidden" if "needs the write role" in refusal else "refused", refusal


def _outcome(answer):
    return answer.get("error", "done")


def _command(case):
    kind, words = syntax.find(shlex.split(case.line))
    with parameters.parser(kind, Way.HTTP).make_context(kind.name, words) as context:
        return parameters.build(kind, context.params)
