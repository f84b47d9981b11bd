"""One bare repository on disk, and which commits it holds whole, with all that they refer to.

A killed fetch can leave a commit without its files, so a commit counts as whole only once it has
a mark: a ref named after it. Marks also tell the remote what it need not send again.

Nothing here takes a lock that a killed process could leave behind. Git adds objects by atomic
renames, and the layout and the marks are written the same way, not by `init` and `update-ref`.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from bot.github.errors import Unavailable
from bot.github.git_process import Outcome, run_git

MAX_MARKS = 256  # Each one slows every fetch a little.


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    message: str


class GitStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._marks = path / "refs" / "whole"

    async def run(
        self,
        *arguments: str,
        stdin: str = "",
        settings: Mapping[str, str] = {},
        environment: Mapping[str, str] = {},
    ) -> Outcome:
        self._lay_out()
        return await run_git(
            self._path, *arguments, stdin=stdin, settings=settings, environment=environment
        )

    async def output(
        self, *arguments: str, stdin: str = "", environment: Mapping[str, str] = {}
    ) -> str:
        outcome = await self.run(*arguments, stdin=stdin, environment=environment)
        if outcome.status:
            raise await self.failure(outcome)
        return outcome.output

    async def failure(self, outcome: Outcome) -> Unavailable:
        """The error for a failed local command. If objects were lost, a retry fetches them."""
        await self._survey(())
        return Unavailable(f"git failed in the cache: {outcome.errors}")

    async def commits(self, *selection: str) -> list[Commit]:
        """The commits that these arguments of `git log` select, oldest first."""
        log = await self.output(
            "log", "-z", "--reverse", "--topo-order", "--format=%H%n%T%n%P%n%B", *selection, "--"
        )
        entries = (entry.split("\n", 3) for entry in log.split("\0")[:-1])
        return [
            Commit(sha, tree, tuple(parents.split()), message.removesuffix("\n"))
            for sha, tree, parents, message in entries
        ]

    def all_marked(self, shas: Collection[str]) -> bool:
        return all((self._marks / sha).exists() for sha in shas)

    async def lacking(self, shas: Collection[str]) -> set[str]:
        """Those of the commits that are not whole here."""
        unmarked = {sha for sha in shas if not self.all_marked([sha])}
        absent = await self._survey(unmarked)
        if doubtful := unmarked - absent:
            walk = await self.run("rev-list", "--objects", "--quiet", *doubtful, "--not", "--all")
            if walk.status:
                absent |= doubtful
            else:
                self.mark(doubtful)
        return absent.intersection(shas)

    def mark(self, shas: Collection[str]) -> None:
        with self._disk_errors():
            for sha in shas:
                self._write(self._marks / sha, sha)

    async def tidy(self) -> None:
        """Once marks pile up, drop the older half, so that git may prune what only they held."""
        with suppress(FileNotFoundError):  # Another process is tidying.
            marks = list(self._marks.iterdir())
            if len(marks) > MAX_MARKS:
                marks.sort(key=os.path.getmtime)
                for mark in marks[: -MAX_MARKS // 2]:
                    mark.unlink()

    async def _survey(self, shas: Collection[str]) -> set[str]:
        """Which of these and of the marked commits are absent. Their marks are dropped."""
        asked = {*shas, *(mark.name for mark in self._marks.glob("*"))}
        survey = await self.run("cat-file", "--batch-check", stdin="\n".join(asked))
        if survey.status:
            raise Unavailable(f"git cannot read the cache: {survey.errors}")
        absent = {line.split()[0] for line in survey.output.splitlines() if "missing" in line}
        for sha in absent:
            (self._marks / sha).unlink(missing_ok=True)
        return absent

    def _lay_out(self) -> None:
        """Make whichever part of a bare repository is missing."""
        with self._disk_errors():
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds private code.
            for folder in (self._path / "objects", self._marks):
                folder.mkdir(parents=True, exist_ok=True)
            if not (self._path / "HEAD").exists():
                self._write(self._path / "HEAD", "ref: refs/heads/unborn")
            os.utime(self._path / "HEAD")  # It tells a sweep that the store is in use.

    def _write(self, file: Path, line: str) -> None:
        draft = self._path / f"draft-{uuid4()}"
        draft.write_text(f"{line}\n")
        draft.replace(file)

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"Cannot write the git cache: {error}") from error
