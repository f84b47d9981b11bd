"""The user's own choices, from the environment or their settings file. Never from a repository."""

import os
import re
from pathlib import Path

import msgspec

from bot.markdown import code
from handlers.shell import subprocesses
from handlers.shell.failed import Failed

GITHUB = "github.com"


class _File(msgspec.Struct, forbid_unknown_fields=True):
    url: str = ""
    github_host: str = ""
    worktrees: str = ""


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def server_url() -> str:
    if url := variable("DIBS_URL") or _read().url.strip():
        return url
    raise Failed.because(
        "usage",
        "The server's address is not set. "
        f'Set `DIBS_URL`, or put `url = "https://dibs.example.com"` in {code(_path())}.',
    )


def github_host() -> str:
    host = variable("GH_HOST") or _read().github_host.strip() or GITHUB
    return host.lower().removeprefix("https://").rstrip("/")


def worktrees_folder() -> Path | None:
    folder = variable("DIBS_WORKTREES") or _read().worktrees
    return Path(folder).expanduser() if folder else None


def token() -> str:
    found = (
        variable("GH_TOKEN")
        or variable("GITHUB_TOKEN")
        or subprocesses.answer("gh", "auth", "token", "--hostname", github_host())
    )
    if not found:
        message = "There is no GitHub token. Set `GH_TOKEN`, or run `gh auth login`."
        raise Failed.because("unauthorized", message)
    if not re.fullmatch("[!-~]+", found):
        message = "The GitHub token has a space or an odd character in it. Check `GH_TOKEN`."
        raise Failed.because("unauthorized", message)
    return found


def _path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("dibs", appauthor=False) / "settings.toml"


def _read() -> _File:
    path = _path()
    if not (path.is_absolute() and path.exists()):  # A relative one could be a repository's.
        return _File()
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=_File)
    except (msgspec.DecodeError, UnicodeError, OSError) as error:
        raise Failed.because("usage", f"Cannot read {code(path)}: {code(error)}.") from None
