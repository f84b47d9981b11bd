import json
import os
import shlex
import signal
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from bot.commands.table import COMMANDS
from bot.markdown import code, link
from handlers.cli import main
from handlers.shell import terminal
from handlers.shell.origin import Origin


def dibs(line, **environment):
    return CliRunner().invoke(main, shlex.split(line), env=environment, catch_exceptions=False)


@pytest.fixture
def offline(home, dead_url, monkeypatch):
    monkeypatch.chdir(home)
    for name, value in {
        "DIBS_URL": dead_url,
        "DIBS_REPO": "acme/shop",
        "GH_TOKEN": "s3cret",
    }.items():
        monkeypatch.setenv(name, value)


def test_every_command_of_the_table_has_help_with_its_examples():
    for name, command in COMMANDS.items():
        assert f"dibs {command.examples[-1]}" in dibs(f"help {name}").stdout


def test_a_name_of_two_words_may_be_in_quotes():
    assert dibs("help 'gate add'").stdout == dibs("help gate add").stdout
    assert "dibs gate add timer" in dibs("'gate add' --help").stdout


def test_an_unknown_command_gets_the_nearest():
    assert "Did you mean 'release'?" in dibs("relase 12").stderr
    assert "Did you mean 'slot acquire'?" in dibs("acquire").stderr
    assert "Did you mean 'acquire'?" in dibs("slot aquire").stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ga", "gate"), ("gate add ti", "timer"), ("--as a claim --st", "--strict")],
)
def test_completion(typed, offered):
    place = {"COMP_WORDS": f"dibs {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert dibs("", _DIBS_COMPLETE="bash_complete", **place).stdout == f"plain,{offered}\n"


@pytest.mark.parametrize(
    ("line", "environment", "exit_code", "error"),
    [
        ("--json", {}, 2, "usage"),
        ("--json nonsense", {}, 2, "usage"),
        ("claim --nonsense --json", {}, 2, "usage"),
        ("log --limit 0 --json", {}, 2, "usage"),
        ("claim \udcff --json", {}, 2, "usage"),
        ("gate --json resolve", {}, 2, "usage"),
        ("push --json", {}, 2, "usage"),
        ("--json claims", {"DIBS_URL": None}, 2, "usage"),
        ("--json claims", {"DIBS_URL": "http://dibs.invalid"}, 2, "usage"),
        ("--json claims", {"DIBS_URL": "http://["}, 2, "usage"),
        ("--json claims", {"DIBS_REPO": None}, 2, "usage"),
        ("--json claims", {"DIBS_REPO": "../.."}, 2, "usage"),
        ("--json claims", {"GH_TOKEN": None, "PATH": ""}, 3, "unauthorized"),
        ("--json claims", {"GH_TOKEN": "s3cret\nmore"}, 3, "unauthorized"),
        ("--json claims", {}, 3, "unavailable"),
        ("--json claim 1 --wait", {}, 3, "unavailable"),
        ("--json watch", {}, 3, "unavailable"),
    ],
)
def test_a_failure_is_one_json_document(offline, line, environment, exit_code, error):
    result = dibs(line, **environment)
    assert (result.exit_code, json.loads(result.stdout)["error"]) == (exit_code, error)
    assert "s3cret" not in result.output


async def test_exit_codes_and_streams(world, shell, monkeypatch):
    assert (await shell("next --as ada", exits=1)).outcome == "nothing_ready"
    assert (await shell("claim bd-1", exits=2)).error == "usage"
    claimed = await shell.run("--as ada claim bd-1 --ttl 1m")
    assert claimed.stdout == "Claimed bd-1 for ada (writer). The lease is for 1 minute.\n"
    refused = await shell.run("release bd-1 --as ben", exits=1)
    assert (refused.stdout, "Only its holder" in refused.stderr) == ("", True)
    assert (await shell("claim bd-1 --as ben --wait --timeout 1s", exits=4)).error == "timed_out"

    await world.advance(minutes=2)
    with_news = await shell.run("claims --as ada")
    assert ("yours again" in with_news.stderr, "yours again" in with_news.stdout) == (True, False)
    monkeypatch.setenv("GH_TOKEN", "expired")
    await shell("claims", exits=3)


async def test_the_settings_file_and_gh_stand_in_for_the_environment(
    world, shell, home, monkeypatch
):
    monkeypatch.delenv("DIBS_URL")
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    (home / "gh").write_text(f"#!/bin/sh\necho {world.writer.user.token}\n")
    (home / "gh").chmod(0o755)
    (home / "dibs").mkdir()
    settings = home / "dibs/settings.toml"
    settings.write_text(f'url = "{world.server.url}/"\r\n', encoding="utf-8-sig")
    assert (await shell("claims")).claims == []
    settings.write_text('ulr = "typo"')
    assert "ulr" in (await shell("claims", exits=2)).message


@pytest.fixture
def interruptible():
    """A background job ignores SIGINT, and its children would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


async def test_watch_prints_an_event_a_line_and_ends_quietly(world, shell, interruptible):
    ada = world.agent("ada")
    await ada("claim bd-1")
    line = "watch --json --kind claim --after 0"
    async with shell.process(line) as interrupted, shell.process(line) as cut_off:
        for process in (interrupted, cut_off):
            assert json.loads(await process.stdout.readline())["kind"] == "claim.granted"
        cut_off._transport.get_pipe_transport(1).close()
        await ada("release bd-1")
        assert json.loads(await interrupted.stdout.readline())["kind"] == "claim.ended"
        interrupted.send_signal(signal.SIGINT)
        for process, exit_code in ((interrupted, 130), (cut_off, 141)):
            assert ((await process.stderr.read()).strip(), await process.wait()) == (b"", exit_code)
    assert len((await shell.run(f"{line} --timeout 1s")).stdout.splitlines()) == 2


async def test_a_json_watch_shows_a_directive_that_starts_with_a_dash(world, shell):
    await shell("heartbeat --as ada")
    await shell("direct ada '--force is banned'")

    watched = await shell.run("watch --json --as ada --after 0 --timeout 1s")
    assert "\n    --force is banned\n" in watched.stderr


def test_starting_imports_nothing_slow():
    probe = "import sys, handlers.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"aiohttp", "asyncio", "httpx", "markdown_it", "mcp", "numpy", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("**Released.** `/dibs claim` takes it.", "Released. `dibs claim` takes it."),
        (f"{code('**/*.py')} and {code('a/**')}", "**/*.py and a/**"),
        (code("`b`[c](d)"), "`b`[c](d)"),
        (link(code("CI"), "https://example.com/a_(b)"), "CI (https://example.com/a_(b))"),
        ("```\n/dibs a\n/dibs b\n```", "dibs a\ndibs b"),
        ("a\x1b[2Jb\x9b\r\u202ec", "a [2Jb   c"),
    ],
)
def test_markdown_reads_as_text(markdown, text):
    assert click.unstyle(terminal.styled(markdown)) == text


@pytest.mark.parametrize(
    ("url", "own_host", "api"),
    [
        ("git@github.com:acme/shop.git", "", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop", "", "https://api.github.com"),
        ("https://ada:p@ss@GitHub.com/acme/shop.git/", "", "https://api.github.com"),
        ("http://x:token@127.0.0.1:8123/acme/shop.git", "", "http://127.0.0.1:8123/api/v3"),
        ("git@git.example:acme/shop.git", "git.example", "https://git.example/api/v3"),
        ("https://git.example:8443/acme/shop", "git.example", "https://git.example:8443/api/v3"),
        ("http://git.example/acme/shop", "git.example", "https://git.example/api/v3"),
        ("https://acme.ghe.com/acme/shop", "acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example/acme/shop", "", None),
        ("https://github.com@git.example/acme/shop", "", None),
        ("https://github.com.example/acme/shop", "", None),
        ("https://github.com/acme/shop", "git.example", None),
    ],
)
def test_a_token_goes_only_to_the_users_own_github(home, monkeypatch, url, own_host, api):
    monkeypatch.setenv("GH_HOST", own_host)
    origin = Origin.parse(url)
    assert (origin.repository, (origin.api_urls() or [None])[0]) == ("acme/shop", api)
    assert not origin.takes_token or api.startswith(origin.scheme + ":")


async def test_an_error_in_the_server_ends_even_a_wait(shell, monkeypatch, caplog):
    async def broken(*_):
        raise KeyError("a private detail")

    monkeypatch.setattr("bot.gates.store.blocking", broken)
    answer = await shell("wait bd-1", exits=1)

    assert (answer.error, "private" in answer.message) == ("failed", False)
    assert "a private detail" in caplog.text


async def test_start_has_the_brief_and_a_later_change_shows_until_it_is_acknowledged(world, shell):
    rule = ".github/dibs/rules/style.md"
    await world.admin.commit("main", {rule: "Use **tabs**."})
    started = await shell.run("start bd-1 --as ada")
    assert "Use **tabs**." in started.stderr
    worktree = shell.cd(started.stdout.strip())

    await world.admin.commit("main", {rule: "Use spaces.\x1b[2J"})

    told = (await worktree.run("heartbeat nearly there")).stderr
    assert f"Changed rule: {rule}@v2\n    Use spaces. [2J" in told
    assert len((await worktree("claims")).updates) == 1
    assert "Use spaces." in (await worktree.run("ack")).stderr
    assert (await worktree("claims")).updates == []
