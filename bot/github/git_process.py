"""Runs the git program, apart from the machine's own git settings."""

import asyncio
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bot.github.errors import GitHubError

_INHERITED = re.compile(
    r"PATH|TMPDIR|GIT_EXEC_PATH|(?i:(https?|all|no)_proxy)"
    r"|GIT_(PROXY_)?SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE"
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:file",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",  # Failures are told apart by git's wording.
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    # After a redirect, git would send the token to the new host.
    "http.followRedirects": "false",
    # Give up on a connection that is silent for a minute.
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
_WAITERS = ThreadPoolExecutor(256)  # More than there can be gits, so that none waits for another.


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str


async def run_git(
    repository: Path,
    *arguments: str,
    stdin: str = "",
    settings: Mapping[str, str] = {},
    environment: Mapping[str, str] = {},
) -> Outcome:
    """`settings` travel in the environment, which other users cannot read, so may hold secrets."""
    require_recent_git()
    config = {**_SETTINGS, **settings}
    variables = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    variables |= {**_ENVIRONMENT, **environment, "GIT_CONFIG_COUNT": str(len(config))}
    variables["GIT_DIR"] = variables["HOME"] = str(repository)  # So curl finds no ~/.netrc.
    for index, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}

    # uvloop would start it with a fork, whose cost grows with this process's memory.
    process = subprocess.Popen(  # noqa: ASYNC220
        ["git", "--bare", *arguments],
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd="/",  # Not a folder that may be deleted, or that holds a .gitattributes.
        env=variables,
        start_new_session=True,
    )
    ended = asyncio.wrap_future(_WAITERS.submit(process.communicate, stdin.encode() or None))
    try:
        output, errors = await asyncio.shield(ended)
    except BaseException:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # The transfer itself runs in git's children.
        await ended
        raise
    return Outcome(
        process.returncode,
        output.decode(errors="backslashreplace"),
        errors.decode(errors="backslashreplace").strip(),
    )


@cache
def require_recent_git() -> None:
    needed = "Dibs needs git 2.38 or newer on PATH"
    try:
        version = subprocess.check_output(["git", "version"], text=True).strip()
    except FileNotFoundError as error:
        raise GitHubError(f"{needed}, and found none") from error
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [2, 38]:
        raise GitHubError(f"{needed}, and found {version}")
