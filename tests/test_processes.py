"""The `dibs` command, run as real processes."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest

from bot.sandbox import Sandbox
from bot.sandbox.client import User
from bot.settings import as_environment
from bot.store.embedded import embedded_postgres
from handlers.playground import REPOSITORY, manifest, settings_for
from tests.deliveries import signed
from tests.postgres import connected

DIBS = Path(sys.executable).with_name("dibs")
PROCFILE = Path(__file__).parents[1] / "Procfile"
INHERITED = {name: environ[name] for name in ("PATH", "HOME", "XDG_CACHE_HOME") if name in environ}


@contextmanager
def dibs(*arguments, **environment):
    with subprocess.Popen(
        [DIBS, *arguments],
        env=INHERITED | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def http(tls):
    with httpx.Client(verify=tls, trust_env=False) as http:
        yield http


@pytest.fixture
def folder():
    with TemporaryDirectory(prefix="dibs with spaces ") as folder:
        yield Path(folder)


def test_the_sandbox_keeps_its_contract_and_cleans_up(folder, http):
    with dibs("sandbox", "--json", TMPDIR=str(folder)) as process:
        ready = json.loads(process.stdout.readline())
        assert set(ready) == {"app", "github_api", "repo", "git", "webhook_secret", "tokens"}
        assert (ready["repo"], set(ready["tokens"])) == ("acme/shop", {"admin", "writer", "reader"})
        assert http.get(f"{ready['app']}/healthz").status_code == 200
        headers = signed(ready["webhook_secret"], b"{}")
        assert http.post(f"{ready['app']}/webhook", content="{}", headers=headers).is_success

        token = ready["tokens"]["writer"]
        refs = http.get(f"{ready['git']}/info/refs?service=git-receive-pack", auth=("x", token))
        assert "refs/heads/main" in refs.text
        http.headers["Authorization"] = f"Bearer {token}"
        issues = f"{ready['github_api']}/repos/acme/shop/issues"
        http.post(issues, json={"title": "Something is wrong"})
        http.post(f"{issues}/1/comments", json={"body": "/dibs claim"})
        while "dibs:claimed" not in http.get(f"{issues}/1/labels").text:
            assert process.poll() is None

        process.terminate()
        assert (*process.communicate(), process.returncode) == ("", "", 0)
    assert list(folder.iterdir()) == []


async def test_an_acknowledged_delivery_outlives_kill_9(folder, http):
    environment = {"XDG_DATA_HOME": str(folder), "PORT": "0", "WEBHOOK_SECRET": "secret"}
    for guid, end in [("first", subprocess.Popen.kill), ("second", subprocess.Popen.terminate)]:
        with dibs("serve", **environment) as process:
            url = next(m[1] for line in process.stderr if (m := re.search(r"on (\S+);", line)))
            headers = signed("secret", b"{}", guid=guid)
            assert http.post(f"{url}/webhook", content="{}", headers=headers).status_code == 202
            end(process)
            process.wait()
    assert process.returncode == 0

    async with embedded_postgres(folder / "dibs") as url, connected(url) as connection:
        stored = await connection.fetch("SELECT guid FROM deliveries ORDER BY id")
    assert [row["guid"] for row in stored] == ["first", "second"]


async def test_the_procfile_runs_under_honcho_and_its_log_follows_a_delivery(
    database_url, folder, tls
):
    async with (
        Sandbox(folder / "github", manifest()) as github,
        httpx.AsyncClient(verify=tls, trust_env=False) as http,
    ):
        token = github.add_user("writer")
        await github.add_repository(REPOSITORY, roles={"writer": "write"})
        writer = User(http, f"{github.api_url}/repos/{REPOSITORY}", "writer", token)
        variables = as_environment(settings_for(github, database_url, folder))
        variables |= {"DATABASE_URL": database_url, "PORT": "0", "XDG_CACHE_HOME": str(folder)}
        (folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
        honcho = await asyncio.create_subprocess_exec(
            *(DIBS.with_name("honcho"), "start", "-f", PROCFILE, "--no-prefix"),
            cwd=folder,
            env=INHERITED | {"PATH": f"{DIBS.parent}:{INHERITED['PATH']}"},
            stdout=subprocess.PIPE,
        )

        log, groups = [], []

        async def logged(wanted):
            while not any(map(wanted, log)):
                line = await asyncio.wait_for(honcho.stdout.readline(), 60)
                assert line, log
                groups.extend(map(int, re.findall(rb"started \(pid=(\d+)\)", line)))
                log.extend([json.loads(line)] if line.startswith(b"{") else [])
            return next(filter(wanted, log))

        try:
            listening = await logged(lambda entry: entry["event"].startswith("Listening"))
            port = re.search(r":(\d+);", listening["event"])[1]
            github.webhook_url = f"http://127.0.0.1:{port}/webhook"
            github.install("acme", [REPOSITORY])
            await writer.comment(await writer.open_issue("Something is wrong", ""), "/dibs claim")
            stored = await logged(lambda entry: "issue_comment" in entry.get("github_event", ""))
            guid = stored["delivery"].split()[-1]
            await logged(lambda entry: "job" in entry and guid in entry.get("delivery", ""))
        finally:
            # Honcho then ends the other. Its own handler crashes if a signal comes as it writes.
            os.killpg(groups[0], signal.SIGTERM)
            rest, _ = await honcho.communicate()
    assert rest.count(b'"event": "Stopped"') == 2


def test_what_stops_a_start_is_said_in_one_line(database_url, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for environment, message in [
            ({"LOG_LEVEL": "loud"}, "LOG_LEVEL must be"),
            ({"DATABASE_URL": "mysql://user:hush@/dibs"}, "DATABASE_URL must be like"),
            ({"DATABASE_URL": f"postgresql:///dibs?host={folder}"}, "Cannot open the database"),
            ({"DATABASE_URL": database_url, "PORT": port}, "Cannot listen on HOST and PORT"),
        ]:
            with dibs("serve", **environment) as process:
                _, errors = process.communicate()
            assert process.returncode == 1
            assert errors.splitlines()[-1].startswith(f"Error: {message}")
            assert "Traceback" not in errors
