import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest

from bot.store.embedded import EmbeddedError, download, embedded_postgres, programs
from bot.store.embedded.account import Account
from bot.store.embedded.locks import opened, try_lock
from tests.postgres import connected

# Stands for Dibs: prints its address, and after a Ctrl-C still has a use for the database.
APP = """
import asyncio, pathlib, signal, sys
import asyncpg
from bot.store.embedded import account, embedded_postgres

async def main(folder, *flags):
    if "--orphan" in flags:
        account.PR_SET_PDEATHSIG = 0  # As on a system without that feature.
    interrupted = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupted.set)
    async with embedded_postgres(pathlib.Path(folder)) as dsn:
        print(dsn, flush=True)
        await interrupted.wait()
        connection = await asyncpg.connect(dsn)
        await connection.execute("CREATE TABLE drained ()")

asyncio.run(main(*sys.argv[1:]))
"""


@asynccontextmanager
async def app(folder, *flags):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", APP, folder, *flags),
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def address_of(process):
    return (await process.stdout.readline()).decode().strip()


async def ask(dsn, query):
    async with connected(dsn) as connection:
        return await connection.fetchval(query)


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.005)


def pid_file(folder):
    return folder / "postgres" / "postmaster.pid"


def postmaster_lines(folder):
    with suppress(FileNotFoundError):
        return [line.strip() for line in pid_file(folder).read_text().splitlines()]
    return []


def postmaster(folder):
    return int(postmaster_lines(folder)[0])


def has_server(folder):
    with opened(folder / "postgres") as descriptor:
        return not try_lock(descriptor)


async def refusal(folder):
    with pytest.raises(EmbeddedError) as raised:
        async with embedded_postgres(folder):
            pass
    return str(raised.value)


@pytest.fixture(scope="module")
def used_folder(tmp_path_factory):
    """A folder that has been used once, shared because initdb is slow."""
    folder = tmp_path_factory.mktemp("used")

    async def use():
        async with embedded_postgres(folder) as dsn:
            await ask(dsn, "CREATE TABLE kept AS SELECT 'naïve' AS word")

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(use())
    return folder


async def test_data_outlives_a_clean_stop(used_folder):
    async with embedded_postgres(used_folder) as dsn:
        assert await ask(dsn, "SELECT word FROM kept") == "naïve"
    assert not pid_file(used_folder).exists()
    assert not has_server(used_folder)


async def test_the_server_is_durable_and_private(used_folder, monkeypatch):
    monkeypatch.setenv("PGPORT", "1")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    expected = {"fsync": "on", "listen_addresses": "", "server_encoding": "UTF8", "timezone": "UTC"}
    async with embedded_postgres(used_folder) as dsn:
        assert {name: await ask(dsn, f"SHOW {name}") for name in expected} == expected
        assert pid_file(used_folder).stat().st_uid != 0
    for folder in (used_folder, used_folder / "postgres"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["a b&c=%41+#?", 'it\'s, "$HOME" \\ 数据', "long " * 30 + "name"])
async def test_any_folder_name_works(tmp_path_factory, monkeypatch, name):
    monkeypatch.chdir(tmp_path_factory.mktemp("n"))
    async with embedded_postgres(Path(name)) as dsn:
        assert await ask(dsn, "SELECT 1") == 1


async def test_a_second_dibs_is_refused_and_the_first_runs_on(used_folder):
    async with embedded_postgres(used_folder) as dsn, connected(dsn) as connection:
        assert "several processes, set DATABASE_URL" in await refusal(used_folder)
        assert await connection.fetchval("SELECT word FROM kept") == "naïve"


async def test_ctrl_c_leaves_the_server_up_until_dibs_has_drained(used_folder):
    async with app(used_folder) as process:
        await address_of(process)
        assert os.getpgid(postmaster(used_folder)) != process.pid
        os.killpg(process.pid, signal.SIGINT)
        assert await process.wait() == 0
    assert not has_server(used_folder)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals an orphan")
async def test_the_server_stops_when_dibs_is_killed(used_folder):
    async with app(used_folder) as process:
        await address_of(process)
        assert has_server(used_folder)
    await until(lambda: not has_server(used_folder))
    assert not pid_file(used_folder).exists()


async def test_an_orphaned_server_is_replaced(used_folder):
    async with app(used_folder, "--orphan") as process:
        dsn = await address_of(process)
    assert await ask(dsn, "SELECT word FROM kept") == "naïve"
    orphan = postmaster(used_folder)

    async with embedded_postgres(used_folder) as dsn:
        assert postmaster(used_folder) != orphan
        assert await ask(dsn, "SELECT word FROM kept") == "naïve"


async def test_a_killed_server_comes_back_with_what_was_committed(used_folder):
    async with embedded_postgres(used_folder) as dsn:
        await ask(dsn, "CREATE TABLE committed AS SELECT 7 AS n")
        killed = postmaster(used_folder)
        os.kill(killed, signal.SIGKILL)
        await until(
            lambda: {"ready", str(killed)} & set(postmaster_lines(used_folder)) == {"ready"}
        )
        assert await ask(dsn, "SELECT n FROM committed") == 7


async def test_a_process_that_reuses_the_servers_id_is_left_alone(used_folder):
    async with app(used_folder, "--orphan") as process:
        await address_of(process)
    os.kill(postmaster(used_folder), signal.SIGKILL)
    await until(lambda: not has_server(used_folder))
    bystander = Account.for_data(used_folder / "postgres").spawn(["sleep", "600"], subprocess.PIPE)
    try:
        lines = [str(bystander.pid), *postmaster_lines(used_folder)[1:]]
        pid_file(used_folder).write_text("\n".join(lines))

        async with embedded_postgres(used_folder) as dsn:
            assert await ask(dsn, "SELECT word FROM kept") == "naïve"
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.communicate()


async def test_a_kill_during_initdb_is_forgotten(tmp_path):
    async with app(tmp_path):
        await until(lambda: any(tmp_path.glob("postgres-unfinished-*/PG_VERSION")))
    assert not (tmp_path / "postgres").exists()

    async with embedded_postgres(tmp_path) as dsn:
        assert await ask(dsn, "SELECT 1") == 1


async def test_a_failed_start_shows_the_log(used_folder):
    settings = used_folder / "postgres" / "postgresql.auto.conf"
    settings.write_text("shared_buffers = plenty\n")
    try:
        message = await refusal(used_folder)
    finally:
        settings.write_text("")
    assert 'invalid value for parameter "shared_buffers"' in message
    assert "DATABASE_URL" in message


async def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert f"Cannot keep a database in {tmp_path}/file" in await refusal(tmp_path / "file")


async def test_someone_elses_files_are_left_alone(tmp_path):
    notes = tmp_path / "postgres" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    assert "not a PostgreSQL data folder" in await refusal(tmp_path)
    assert notes.read_text() == "mine"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    for name in ("site_cache_path", "user_cache_path"):
        monkeypatch.setattr(download.platformdirs, name, lambda _: tmp_path / "cache")
    return tmp_path / "cache"


async def fetch_half(major, scratch, prefix):
    (scratch / "prefix" / "bin").mkdir(parents=True)
    raise ConnectionError("the network went away")


async def test_data_from_another_major_version_asks_for_that_one(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(download, "_fetch", fetch_half)
    data = tmp_path / "postgres"
    data.mkdir()
    Account.for_data(tmp_path / "new").take(data)
    (data / "PG_VERSION").write_text("99\n")

    message = await refusal(tmp_path)

    assert "no PostgreSQL 99" in message
    assert "the network went away" in message


async def test_a_broken_download_is_redone_once_for_all_who_wait(cache, monkeypatch):
    monkeypatch.setattr(download, "_fetch", fetch_half)
    with pytest.raises(EmbeddedError):
        await download.download(17)
    fetched = []

    async def fetch(major, scratch, prefix):
        fetched.append(major)
        (scratch / "prefix" / "bin").mkdir(parents=True)
        return scratch / "prefix"

    monkeypatch.setattr(download, "_fetch", fetch)
    first, second = await asyncio.gather(download.download(17), download.download(17))

    assert first == second == cache / "postgresql-17" / "bin"
    assert fetched == [17]
    assert os.listdir(cache) == ["postgresql-17"]  # noqa: PTH208


async def test_links_on_path_are_followed_and_wrappers_skipped(tmp_path, monkeypatch):
    real = await programs.find_programs(Account.for_data(tmp_path / "new"), None)
    wrappers, links = tmp_path / "wrappers", tmp_path / "links"
    wrappers.mkdir()
    links.mkdir()
    (wrappers / "postgres").write_text("#!/bin/sh\necho 'postgres (PostgreSQL) 99.0'\n")
    (wrappers / "postgres").chmod(0o755)
    shutil.copy(wrappers / "postgres", wrappers / "initdb")
    (links / "postgres").symlink_to(real / "postgres")
    monkeypatch.setenv("PATH", f"{wrappers}:{links}")
    monkeypatch.setattr(programs, "PACKAGE_FOLDERS", ())

    assert await programs.find_programs(Account(), None) == real
