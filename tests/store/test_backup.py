"""Backups as an admin makes them, and what Dibs does once one has been restored."""

import asyncio
import os
import shutil
import stat
import sys
from functools import partial
from pathlib import Path

import pytest

from bot.store import backup
from bot.store.archives import Archiver, without_password
from bot.store.backup import BackupError
from bot.store.embedded import EmbeddedError, cluster, embedded_postgres, existing_postgres
from bot.store.migrate import NewerDatabase, migrate, tables
from handlers import process
from tests.postgres import connected
from tests.queue.bench import Bench

INHERITED = {k: os.environ[k] for k in ("PATH", "HOME", "XDG_CACHE_HOME") if k in os.environ}
NO_GITHUB = {"GHE_HOST": "127.0.0.1:1", "GHE_PROTOCOL": "http", "PORT": "0"}


async def dibs(*arguments, **environment):
    child = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("dibs"), *arguments),
        env=INHERITED | environment,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await child.communicate()
    return child.returncode, output.decode()


async def contents(url):
    async with connected(url) as connection:
        return {
            name: sorted(row for (row,) in await connection.fetch(f"SELECT t::text FROM {name} t"))
            for name in await tables(connection)
        }


async def restart_on(world, url):
    world.database_url = url
    await world.start()
    await world.settle()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my backups").mkdir()
    return tmp_path / "my backups" / "dibs.dump"


@pytest.fixture
def bench(world):
    return Bench(world)


async def test_dibs_carries_on_after_a_move(empty_database_url, world, bench, file):
    queued, gated = await bench.open("fine", "fine")
    issue = await world.admin.open_issue()
    await world.agent("ada")("claim bd-1")
    await world.writer.comment(gated, f"/dibs gate add gh:pr {queued}")
    bench.holding = True
    await bench.queue(queued)
    await world.stop()
    await backup.save(world.database_url, file)
    await world.writer.comment(issue, "/dibs claim")
    world.clock.advance(minutes=5)

    await backup.load(empty_database_url, file, rewinds=False)
    assert await contents(empty_database_url) == await contents(world.database_url)
    await restart_on(world, empty_database_url)
    await bench.release()

    assert await world.merged(queued) == [queued]
    assert len(bench.candidate_jobs) == 1
    assert await world.labels(gated) == set()
    assert await world.labels(issue) == {"dibs:claimed"}
    assert "ada" in await world.agent("ben").refused("claim bd-1")
    log = await world.events()
    assert [event.id for event in log] == list(range(1, len(log) + 1))


async def test_an_older_state_meets_a_github_that_has_moved_on(
    empty_database_url, world, bench, file
):
    landed, withdrawn, kept = await bench.open("fine", "fine", "fine")
    known = await world.admin.open_issue()
    await world.writer.comment(known, "/dibs status")
    bench.holding = True
    await bench.queue(landed, withdrawn, kept)
    await backup.save(world.database_url, file)

    world.clock.advance(minutes=1)
    for pull in (withdrawn, kept):
        await world.agent("ada")(f"unqueue {pull}")
    await bench.release()
    unknown = await world.admin.open_issue()
    for issue in (known, unknown):
        await world.writer.comment(issue, "/dibs claim\n/dibs claims")
    cursor = (await world.events())[-1].id
    threads = landed, withdrawn, kept, known, unknown
    for number in threads:
        await world.news(number)
    await world.stop()
    world.clock.advance(minutes=1)

    await backup.load(empty_database_url, file, rewinds=True, now=world.clock.now())
    with pytest.raises(BackupError, match="Start Dibs on it first"):
        await backup.save(empty_database_url, file)
    await restart_on(world, empty_database_url)
    await world.reconcile()

    assert await world.merged(*threads[:3]) == [landed]
    assert "restored from a backup" in await world.status(withdrawn)
    assert [await world.news(number) for number in threads] == [[]] * 5
    for issue in (known, unknown):
        assert await world.labels(issue) == set()
        assert await world.status(issue) == "Nobody has claimed this."
    first = (await world.agent("ada")(f"log --after {cursor}")).events[0]
    assert (first.kind, first.data) == ("repository.restored", {"paused": ["main"]})

    await world.writer.comment(unknown, "/dibs claim")
    await world.writer.comment(withdrawn, "/dibs unqueue")
    await world.admin.comment(kept, "/dibs resume")
    assert "writer" in await world.status(unknown)
    assert await world.merged(*threads[:3]) == [landed, kept]
    assert await bench.base_is_tested()


async def test_no_failure_destroys_anything(database_url, empty_database_url, file):
    await backup.save(database_url, file)
    whole, before = file.read_bytes(), await contents(database_url)

    for url, target, message in [
        (empty_database_url, file, "never run on this database"),
        ("mysql://user:hush@/dibs", file, "DATABASE_URL must be like"),
        (f"{database_url}&search_path=public", file, "is as it was: pg_dump: .*search_path"),
        (database_url, file.parent, "not an ordinary file"),
        (database_url, file.parent / "missing" / "file", "No such file"),
    ]:
        with pytest.raises(BackupError, match=message):
            await backup.save(url, target)
    assert [(each, each.read_bytes()) for each in file.parent.iterdir()] == [(file, whole)]

    with pytest.raises(BackupError, match="not empty"):
        await backup.load(database_url, file, rewinds=True)
    assert await contents(database_url) == before

    for damaged in (b"", b"SELECT 1;\n", whole[: len(whole) // 2], whole[:-20]):
        file.write_bytes(damaged)
        with pytest.raises(BackupError, match="was not restored"):
            await backup.load(empty_database_url, file, rewinds=True)
        assert (await contents(empty_database_url)).keys() <= {"restored"}
    file.write_bytes(whole)
    await backup.load(empty_database_url, file, rewinds=False)
    assert await contents(empty_database_url) == before


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("postgres://dibs:p%40ss@db/dibs", "postgres://dibs@db/dibs"),
        ("postgres:///dibs?password=p%40ss&host=db", "postgres:///dibs?host=db"),
        ("postgres://db?password=p%40ss", "postgres://db"),
    ],
)
def test_a_password_stays_off_the_command_line(url, address):
    assert without_password(url) == (address, "p@ss")


async def test_the_embedded_database_is_saved_running_or_stopped(tmp_path, file, monkeypatch):
    home, folder = {"XDG_DATA_HOME": str(tmp_path)}, tmp_path / "dibs"
    async with embedded_postgres(folder) as url:
        async with connected(url) as connection:
            await migrate(connection)
        before = await contents(url)
        assert await dibs("backup", file, **home) == (0, f"Saved the database to {file}.\n")
    async with existing_postgres(folder) as url:
        await backup.save(url, file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    shutil.rmtree(folder / "postgres")
    with pytest.raises(EmbeddedError, match="There is no database"):
        async with existing_postgres(folder):
            pass
    assert (await dibs("restore", "--move", file, **home))[0] == 0

    monkeypatch.setattr(cluster, "LONGEST_LOG", 10_000)
    (folder / "postgres.log").write_text("old\n" * 3000)
    async with embedded_postgres(folder) as url:
        assert await contents(url) == before
    assert "old" not in (folder / "postgres.log").read_text()
    assert (folder / "postgres.log.1").read_text().startswith("old\n" * 3000)


async def test_every_command_refuses_a_newer_database_and_writes_nothing(
    database_url, empty_database_url, file, monkeypatch
):
    for name, value in (NO_GITHUB | {"DATABASE_URL": database_url}).items():
        monkeypatch.setenv(name, value)
    await backup.save(database_url, file)
    older, newer = file.read_bytes(), file.with_name("newer.dump")
    async with connected(database_url) as connection:
        await connection.execute("INSERT INTO schema_migrations VALUES (9999, 'future')")
        await (await Archiver.matching(connection, database_url)).dump(newer)
        # Every write to any database of the server, even one rolled back, takes a transaction id.
        next_id = "SELECT pg_current_xact_id()::text::bigint"
        before = await connection.fetchval(next_id)

        for command in (
            partial(process.serve, None),
            process.credentials,
            partial(backup.save, database_url, file),
            partial(backup.load, database_url, file, rewinds=True),
            partial(backup.load, empty_database_url, newer, rewinds=True),
        ):
            with pytest.raises(NewerDatabase, match="schema 9999"):
                await command()

        assert await connection.fetchval(next_id) == before + 1
    assert file.read_bytes() == older
