"""Running `pg_dump` and `pg_restore` for one database."""

import asyncio
import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs, unquote, urlsplit

import asyncpg

from bot.store.embedded.account import Account
from bot.store.embedded.programs import find_programs


class ProgramFailed(Exception):
    """With what the program said."""


@dataclass(frozen=True)
class Archiver:
    address: str
    password: str = field(repr=False)
    schema: str  # Dibs's own. A host's extensions and other apps' tables are left alone.
    programs: Path

    @classmethod
    async def matching(cls, connection: asyncpg.Connection, url: str) -> Self:
        """An older program refuses the server, and a newer one writes SQL that it may not know."""
        major = connection.get_server_version().major
        programs = await find_programs(Account(), major, ("pg_dump", "pg_restore"))
        schema = await connection.fetchval("SELECT current_schema")
        return cls(*without_password(url), schema, programs)

    async def dump(self, file: Path) -> None:
        options = ("--format=custom", f'--schema="{self.schema}"', f"--file={file}")
        await self._run("pg_dump", *options, f"--dbname={self.address}")

    async def restore(self, file: Path) -> None:
        options = ("--single-transaction", "--no-owner", "--no-privileges", "--no-tablespaces")
        await self._read(file, *options, f"--dbname={self.address}")

    async def table(self, file: Path, name: str) -> str:
        """The script that would fill one table, with a line for each row."""
        return await self._read(file, "--data-only", f"--table={name}", "--file=-")

    async def _read(self, file: Path, *options: str) -> str:
        return await self._run("pg_restore", f"--schema={self.schema}", *options, "--", str(file))

    async def _run(self, program: str, *arguments: str) -> str:
        process = await asyncio.create_subprocess_exec(
            self.programs / program,
            "--no-password",
            *arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | ({"PGPASSWORD": self.password} if self.password else {}),
        )
        try:
            output, errors = await process.communicate()
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()
        if process.returncode:
            raise ProgramFailed(errors.decode(errors="replace").strip() or f"{program} was killed")
        return output.decode(errors="replace")


def without_password(url: str) -> tuple[str, str]:
    """The address and the password apart, since every user can read a command line."""
    parts = urlsplit(url)
    password = unquote(parts.password or "") or parse_qs(parts.query).get("password", [""])[-1]
    address = url.replace(f":{parts.password}@", "@", 1) if parts.password else url
    return re.sub(r"(?<=[?&])password=[^&]*&?", "", address).rstrip("?&"), password
