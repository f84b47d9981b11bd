"""Awkward text goes through every feature, and then all that Dibs put out is judged."""

import json
import re
import shlex
from dataclasses import dataclass, field
from urllib.parse import quote

import mcp
import msgspec
import pytest

from bot.commands.syntax import MAX_COMMANDS
from bot.commands.table import COMMANDS
from handlers.api import contract
from handlers.playground import REPOSITORY
from handlers.shell.client import Client
from handlers.shell.mcp import Session
from tests.text import readers

MARKUP = "` @zq fixes #1 [zq](http://zq.example) ![](zq) <zq> `` [skip ci]"
CONTROLS = "\x1b]0;zq\x07\x9b2J\u202e"
LINE = f"{MARKUP} {CONTROLS} {'`' * 80} @zq"
TEXT = f"{LINE}\r zq\n\n## zq\n- [zq] zq\n/dibs pause --reason zq\n```\n<!--"
NAME = "`@zq`<zq>$(zq)"  # Fit for a component, a glob or a branch.
FILE = f"src/{NAME}{CONTROLS}\n## zq"
BRANCH = f"{NAME}#1%2F{{}}\u2028\x9b"
AGENT, TASK = "zq _zq_ www.zq.example", "zq._zq_"

WORKFLOW = {
    "name": LINE,
    "on": "pull_request",
    "jobs": {"tests": {"name": LINE, "runs-on": "ubuntu-latest", "steps": [{"run": "true"}]}},
}
LISTINGS = ("status", "claims", "gate list --all", "log", "decisions", "skills", "direct", "doctor")


@dataclass
class Outputs:
    exchanges: list = field(default_factory=list)
    answers: list = field(default_factory=list)

    def on_github(self):
        """Every version of every comment, check summary and pull request's description."""
        for exchange in self.exchanges:
            if exchange.method in ("POST", "PATCH") and isinstance(exchange.response, dict):
                written = exchange.response
                if (written.get("user") or {}).get("type") == "Bot":
                    yield from filter(None, [written.get("title"), written["body"]])
                if (exchange.request or {}).get("output"):
                    yield from (written["output"][part] for part in ("title", "summary"))

    def in_answers(self):
        """A brief is for a model, and is judged by its outline."""
        for answer in self.answers:
            yield from answer["news"]
            if not answer["message"].startswith("# Brief"):
                yield answer["message"]


@pytest.fixture(autouse=True)
def outputs(monkeypatch):
    outputs = Outputs()
    monkeypatch.setattr("tests.world.record", outputs.exchanges.append)
    return outputs


@pytest.fixture
def ask(world, outputs):
    async def ask(command, agent=AGENT, /, **arguments):
        response = await world.http.post(
            world.server.url + contract.path(COMMANDS[command], REPOSITORY),
            json=arguments | {"as": agent},
            headers={"Authorization": f"Bearer {world.writer.user.token}"},
        )
        assert response.status_code < 500
        outputs.answers.append(response.json())
        return response.json()

    return ask


async def test_users_text_stays_text(world, shell, visit, outputs, ask):
    await fill_the_repository(world)
    landed = await start_and_land_a_strangers_issue(world, shell)
    await use_every_feature(world, ask)
    await queue_on_an_awkward_branch(world, ask)
    await misuse_every_command(world, ask)
    desk = await world.admin.open_issue()
    lines = [*LISTINGS, "brief", "skills zq"]
    await world.writer.comment(desk, "\n".join(f"/dibs {line}" for line in lines))

    written = list(outputs.on_github())
    assert {text: found for text in written if (found := readers.escapes(text))} == {}
    assert {text: found for text in outputs.in_answers() if (found := readers.escapes(text))} == {}
    for words in (
        *("**Claimed**", "**Contested.**", "**Overlap**", "**Blocked**", "has failed", "overdue"),
        *("**Queued**", "**Ejected.**", "paused it", "**Will conflict**", "may duplicate"),
        *("**Directive**", "rules have changed", "**Refused**", "made no gate", "unknown setting"),
    ):
        assert any(words in text and readers.TRACER in text for text in written), words

    assert readers.commit_directives(landed) == []
    assert (await world.admin.get("/issues/1"))["state"] == "open"

    brief = (await ask("brief"))["message"]
    assert "## zq" in brief
    assert not [line for line in readers.outline(brief) if line.startswith("## zq")]
    assert not re.search(r"^- \[zq", brief, re.MULTILINE)

    printed = await everything_printed(world, shell)
    assert readers.controls(printed) == []

    visitor = await visit("writer")
    for path in ("", "/queue", "/knowledge", "/trends", "/log"):
        page = await visitor.open(path)
        assert (page.status, readers.controls(page.text)) == (200, [])
        active = [f"{tag} {each.get('href')} {each.get('src')}" for tag, each in page.tags]
        assert not [each for each in active if readers.TRACER in each]
    [resume] = [label for label in (await visitor.open()).buttons if label.startswith("Resume")]
    await visitor.press(resume)
    assert not (await ask("status"))["paused"]


async def test_a_pull_requests_branch_is_no_option_and_no_shell_word(world, shell):
    async def start_on_ejected(branch, agent, exits=0):
        writer, ref = world.writer, f"refs/heads/{branch}"
        await writer.do("POST", "/git/refs", ref=ref, sha=await writer.tip())
        await writer.commit(quote(branch), {"bad.txt": "BROKEN"})
        pull = await writer.user.open_pull(branch, "Update", body=f"Agent: {agent}")
        await writer.comment(pull, "/dibs queue")
        return await shell.run(f"start --as {agent}", exits)

    assert "for an option" in (await start_on_ejected("--detach", "ada", exits=1)).stderr

    started = await start_on_ejected(BRANCH, "ben")
    assert readers.controls(started.output) == []
    work = shell.cd(started.stdout.strip())
    await world.admin.commit(quote(BRANCH), {"theirs.txt": "new"})
    await work.commit()
    assert f"git rebase 'origin/{NAME}" in (await work("push", exits=1)).message
    assert (await shell("gc --dry-run")).kept


async def fill_the_repository(world):
    await world.admin.open_issue("A bystander")
    skill = f"---\nname: zq\ndescription: {json.dumps(TEXT)}\n---\n{TEXT}\n{'`' * 300}\n@zq"
    files = {
        ".github/workflows/ci.yml": json.dumps(WORKFLOW),
        ".github/dibs.yml": json.dumps({"components": {NAME: [f"src/{NAME}*"]}}),
        f".github/dibs/rules/{FILE}.md": TEXT,
        f"{FILE}/SKILL.md": skill,
    }
    await world.admin.commit("main", files)


async def start_and_land_a_strangers_issue(world, shell):
    """Returns the message of the commit that lands."""
    issue = await world.reader.open_issue(f"Co-authored-by: {LINE}", TEXT)
    work = await shell.start(f"{issue} --as '{AGENT}'")
    await work.commit("one.txt")
    await work.commit("two.txt")  # With one commit, a squash would take its subject instead.
    pull = (await work("finish")).pull
    assert readers.escapes((await world.pull(pull))["body"]) == []
    assert {claim.agent.name for claim in (await work("claims")).claims} == {AGENT}
    await world.admin.commit("main", {"NEWS": "moved"})
    await work(f"queue {pull}")
    assert await world.merged(pull) == [pull]
    message = (await world.admin.get(f"/git/commits/{await world.admin.tip()}"))["message"]
    assert readers.TRACER in message
    return message


async def use_every_feature(world, ask):
    admin, writer = world.admin, world.writer
    await ask("brief")
    body = f"Agent: {AGENT}\nTask: {TASK}\nDepends-on: {LINE}\n\n{TEXT}"
    first = await writer.open_pull(LINE, {FILE: "one"}, body=body)
    await ask("claim", component=NAME, path=[NAME], branch=f"own/{BRANCH}")
    second = await admin.open_pull(LINE, {FILE: "two"}, body=f"Task: {TASK}")
    await admin.label(second, f"claim:{NAME}")
    await world.reader.open_fork_pull(LINE, {".github/dibs.yml": json.dumps({TEXT: TEXT})})

    await ask("gate add", kind="human", blocks=[TASK], reason=TEXT, timeout="1m")
    await ask("gate add", kind="gh:run", target="ci.yml@*", blocks=[TASK], reason=TEXT)
    await admin.push(second, {"bad.txt": "BROKEN"})
    await ask("heartbeat", text=TEXT)
    await ask("note", text=TEXT, path=[NAME])
    await ask("direct", "lead", to=AGENT, text=TEXT)
    await ask("overlaps", "lead", text=TEXT, path=["src/"])
    await writer.comment(first, f"Decision: {LINE}\nWe agreed on {LINE}")
    rule = f"---\n{json.dumps(TEXT)}: 1\n---\n{TEXT}"
    await admin.commit("main", {f".github/dibs/rules/{FILE}.md": rule})


async def queue_on_an_awkward_branch(world, ask):
    admin = world.admin
    await admin.do("POST", "/git/refs", ref=f"refs/heads/{BRANCH}", sha=await admin.tip())

    async def open_pull(files):
        await admin.commit(branch := next(world.names), files)
        return await admin.user.open_pull(branch, LINE, BRANCH)

    bad, clash, good = [await open_pull({FILE + "2": text}) for text in ("BROKEN", "one", "two")]
    await admin.commit(quote(BRANCH), {"NEWS": "moved"})
    await admin.comment(bad, "/dibs queue")
    await admin.comment(good, "/dibs queue")
    assert await world.merged(good) == [good]
    await admin.comment(clash, "/dibs queue")
    await ask("pause", branch=BRANCH, reason=TEXT)
    await admin.comment(await open_pull({"b.py": "new"}), "/dibs queue")
    await world.advance(minutes=2)


async def misuse_every_command(world, ask):
    """Each argument of each command in turn, so that a new one is covered too."""
    typed = [LINE]
    for name, kind in COMMANDS.items():
        for argument in msgspec.structs.fields(kind):
            if name not in ("pause", "watch", "wait"):
                many = argument.default == ()
                await ask(name, "other", **{argument.encode_name: [TEXT] if many else TEXT})
        typed += [f"{name} '{LINE}'", f"{name} --zq{NAME}"]
    desk = await world.admin.open_issue()
    for start in range(0, len(typed), MAX_COMMANDS):
        lines = typed[start : start + MAX_COMMANDS]
        await world.writer.comment(desk, "\n\n".join(f"/dibs {line}" for line in lines))


async def everything_printed(world, shell):
    """By the CLI and by the MCP server."""
    lines = [*LISTINGS, "brief", "skills zq", "brief --json", "log --json", "gc"]
    runs = [await shell.run(f"{line} --as {shlex.quote(AGENT)}") for line in lines]
    runs.append(await shell.run("watch --after 0 --timeout 1s --json"))
    client = Client(world.server.url, REPOSITORY, world.writer.user.token, AGENT)
    async with mcp.Client(Session(client).server) as host:
        told = await host.call_tool("status", {})
    return "\n".join([*(run.output for run in runs), told.content[0].text])
