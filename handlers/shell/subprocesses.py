"""Running git, and the other programs of the user's machine."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bot.commands.results import Failure
from bot.markdown import code
from handlers.shell.failed import Failed

# Inside a hook, these would point git at another worktree than the one that is meant.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


class ProgramFailed(Failed):
    def __init__(self, program: str | Path, said: str) -> None:
        lines = _CREDENTIALS.sub("", said).splitlines()
        complaint = [line for line in lines if line.strip() and not line.startswith("hint:")]
        shown = "\n".join(f"  {code(line, limit=500)}" for line in complaint[-20:])
        super().__init__(Failure("refused", message=f"`{program}` failed:\n{shown}"))
        self.complaint = " ".join(complaint)


def run(*words: str | Path, environment: Mapping[str, str] = {}) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        done = subprocess.run(
            words,
            env={**inherited, "LANGUAGE": "en", "GIT_TERMINAL_PROMPT": "0", **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise ProgramFailed(words[0], error.strerror or "") from None
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace")
        raise ProgramFailed(words[0], said or f"exit code {done.returncode}")
    return os.fsdecode(done.stdout).rstrip("\n")


def answer(*words: str | Path) -> str:
    """What it prints, or nothing if it fails."""
    try:
        return run(*words)
    except ProgramFailed:
        return ""
