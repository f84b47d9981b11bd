"""The README's and the agents' page's examples, run against the sandbox."""

import asyncio
import json
import os
import shutil
from subprocess import PIPE

import pytest

from tests.examples import block, section, spans, with_real
from tests.shell.terminal import DIBS

AGENTS = "docs/agents.md"


async def sh(script, folder):
    path = f"{DIBS.parent}{os.pathsep}{os.environ['PATH']}"
    process = await asyncio.create_subprocess_exec(
        "bash",
        "-ec",
        script,
        cwd=folder,
        env=os.environ | {"PATH": path, "no_proxy": "*"},
        stdout=PIPE,
    )
    output, _ = await process.communicate()
    assert process.returncode == 0, script
    return output.decode()


async def test_the_readmes_comments_label_and_shell_commands(world, shell):
    text = section("README.md", "Using it")
    other, pull = await world.admin.open_pull(), await world.writer.open_pull()
    run = (await world.admin.get("/actions/runs"))["workflow_runs"][0]["id"]
    for example in spans(text, "/dibs "):
        await world.writer.comment(pull, with_real(example, {"12": other, "9876543210": run}))
    assert "Refused" not in str(await world.news(pull))
    assert await world.labels(pull) == {"dibs:claimed", "dibs:blocked", "dibs:queued"}

    [label] = spans(text, "dibs:")
    await world.admin.label(other, label)
    assert await world.merged(other, pull) == [other, pull]

    await shell.git("config", "--global", "credential.helper", "store")
    await world.admin.open_issue()
    start, finish = (each[5:] for each in spans(text, "dibs ") if each != "dibs serve")
    work = shell.cd((await shell(start)).path)
    await work.commit()
    assert await world.merged((await work(finish)).pull)


async def test_an_agent_that_follows_the_block_for_agents_md_lands_its_work(world, shell):
    examples = spans(block(section(AGENTS, "For AGENTS.md"), "markdown"), "dibs ")
    first, second = await world.admin.open_issue("Fix auth"), await world.admin.open_issue("Tidy")
    blocker = await world.admin.open_pull()
    stand_ins = {"12": second, "34": blocker, "TEXT": "Tokens last an hour"}
    start, start_named, *steps, abandon = (with_real(each[5:], stand_ins) for each in examples)
    work, spare = [shell.cd((await shell(line)).path) for line in (start, start_named)]

    await work.commit()
    for line in steps:
        if line == "wait":
            assert await world.labels(first) == {"dibs:claimed", "dibs:blocked"}
            await world.admin.merge(blocker)
        await work(line)
    await spare(abandon)

    assert "work.txt" in await world.files()
    assert (await shell("claims")).claims == []
    assert [each.text for each in (await shell("decisions")).decisions] == [stand_ins["TEXT"]]


async def test_the_settings_file_help_and_the_equivalents_of_other_tools(
    world, shell, home, monkeypatch
):
    text = section(AGENTS, "The shell")
    settings = home / spans(text, "~/.config")[0].removeprefix("~/")
    settings.parent.mkdir(parents=True)
    settings.write_text(
        with_real(block(text, "toml"), {"https://dibs.example.com": world.server.url})
    )
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.delenv("DIBS_URL")
    monkeypatch.setenv("DIBS_AGENT", "ada")
    for example in spans(text, "dibs help"):
        assert "Usage: dibs" in (await shell.run(example[5:])).stdout

    a, b = [await world.admin.open_issue(title) for title in ("Fix auth", "Tidy")]
    pull = await world.admin.open_pull()
    stand_ins = {"ID": "bd-a3f8", "A": b, "B": a, "GLOB": "src/**"}
    # A table names these without the argument that they need, or by their last word alone.
    whole = {"gate resolve": "gate resolve 1", "queue": f"queue {pull}", "check": "slot check"}
    rows = section(AGENTS, "Coming from Beads or Metagit").splitlines()
    ours = [span for row in rows if row.startswith("|") for span in spans(row.split("|")[2])]
    for example in (each for each in ours if each != "dibs" and not each.startswith("Depends-on")):
        await shell(whole.get(example) or with_real(example, stand_ins))
    assert await world.merged(pull)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
async def test_curl(world, shell):
    issue = await world.admin.open_issue()
    script = with_real(block(section(AGENTS, "HTTP"), "sh"), {"12": issue})

    [lease] = json.loads(await sh(script, shell.folder))["claims"]

    assert (lease["name"], lease["paths"]) == (str(issue), ["src/auth/**"])


async def test_bashs_completion(tmp_path):
    [line] = spans(section(AGENTS, "The shell"), 'eval "$(_DIBS_COMPLETE=bash')
    assert "_dibs_completion" in await sh(f"{line}; complete -p dibs", tmp_path)
