"""A git worktree, and the manifest that says whose it is."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from bot.commands.results import Lease
from bot.markdown import code
from handlers.shell import subprocesses
from handlers.shell.failed import Failed
from handlers.shell.origin import Origin


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    repository: str
    agent: str
    task: str
    branch: str
    base: str
    lease: Lease | None = None
    paths: tuple[str, ...] = ()
    pull: int | None = None
    adopted: bool = False  # Dibs did not make the worktree, and so never removes it.


@dataclass(frozen=True)
class Checkout:
    path: Path
    git_dir: Path  # This worktree's own.

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        """Git never checks out a `.git`, so no repository's files can pose as one."""
        for path in (folder, *folder.parents):
            entry = path / ".git"
            if entry.is_file():
                return cls(path, follow(entry))
            if (entry / "HEAD").exists():
                return cls(path, entry.resolve())
        return None

    def git(self, *words: str | Path) -> str:
        return subprocesses.run("git", "-C", self.path, *words)

    def ask(self, *words: str | Path) -> str:
        """As `git`, but empty if that fails."""
        return subprocesses.answer("git", "-C", self.path, *words)

    def origin(self) -> Origin | None:
        return Origin.parse(self.ask("remote", "get-url", "origin"))

    def branch(self) -> str:
        """Empty if HEAD is detached."""
        return self.git("branch", "--show-current")

    def has_uncommitted_work(self) -> bool:
        everything = "--untracked-files=normal", "--ignore-submodules=none"
        return bool(self.git("--no-optional-locks", "status", "--porcelain", *everything))

    def has_hidden_edits(self) -> bool:
        """In files that git was told not to look at. A sparse checkout's absent ones have none."""
        for entry in self.git("ls-files", "-v", "--stage", "-z").split("\0")[:-1]:
            facts, _, name = entry.partition("\t")
            tag, _, blob, _ = facts.split()
            unwatched = (tag == "S" or tag.islower()) and (self.path / name).is_file()
            if unwatched and self.git("hash-object", "--", name) != blob:
                return True
        return False

    @property
    def manifest_path(self) -> Path:
        """Among git's own files, where no commit, checkout or `git clean` can reach it."""
        return self.git_dir / "dibs.json"

    def manifest(self) -> Manifest | None:
        try:
            return msgspec.json.decode(self.manifest_path.read_bytes(), type=Manifest)
        except FileNotFoundError:
            return None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Failed.because(
                "refused",
                f"{code(self.manifest_path)} is damaged: {code(error)}. "
                "Delete it, and run `dibs start TASK --here --as NAME` in its worktree.",
            ) from None

    def write(self, manifest: Manifest) -> None:
        draft = self.manifest_path.with_suffix(".new")
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        draft.replace(self.manifest_path)


def follow(pointer: Path) -> Path:
    """Where one of git's pointer files leads: a `.git`, a `gitdir` or a `commondir`."""
    target = pointer.read_text("utf-8", "surrogateescape").removeprefix("gitdir: ").rstrip("\r\n")
    return (pointer.parent / target).resolve()
