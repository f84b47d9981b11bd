"""A real bare repository, worked on in-process with libgit2.

Nothing here waits, so a request changes refs and records its effects in one atomic step.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pygit2
from pygit2.enums import ConfigLevel, FileMode, SortMode

ZERO = "0" * 40
HEADS = "refs/heads/"

# The user's own git settings must not change what the sandbox does.
for _level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
    pygit2.settings.search_path[_level] = ""
GIT_ENVIRONMENT = {
    "PATH": os.environ.get("PATH", os.defpath),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}

_CONFIG = """\
[core]
bare = true
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
"""
_STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


@dataclass(frozen=True)
class Person:
    name: str
    email: str
    date: datetime


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: Person
    committer: Person
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class Entry:
    mode: int
    sha: str


@dataclass(frozen=True)
class Change:
    path: str
    previous_path: str
    status: str  # added, removed, modified, renamed or changed
    blob: str
    additions: int
    deletions: int
    patch: str | None


class Git:
    def __init__(self, path: Path, objects_of: "Git | None" = None) -> None:
        """Create an empty repository. As on GitHub, a fork shares its parent's objects."""
        self.path = path
        (path / "refs").mkdir(parents=True)
        (path / "config").write_text(_CONFIG)
        self.set_default_branch("main")
        if objects_of:
            (path / "objects").symlink_to(objects_of.path / "objects")
        else:
            (path / "objects" / "pack").mkdir(parents=True)
        self._repo = pygit2.Repository(str(path))
        self._refs: dict[str, str] = {}  # Listing them from disk costs a file for each.
        self._merge_base = cache(self._repo.merge_base)
        self._changes: dict[tuple[str | None, str], list[Change]] = {}
        self._merges: dict[tuple[str, str], str | None] = {}

    def close(self) -> None:
        self._repo.free()

    def set_default_branch(self, branch: str) -> None:
        (self.path / "HEAD").write_text(f"ref: {HEADS}{branch}\n")

    def refs(self, prefix: str = "refs/") -> dict[str, str]:
        return {name: sha for name, sha in sorted(self._refs.items()) if name.startswith(prefix)}

    def ref(self, name: str) -> str | None:
        return self._refs.get(name)

    def branch(self, name: str) -> str | None:
        return self.ref(HEADS + name)

    def set_ref(self, name: str, sha: str | None) -> None:
        if sha:
            self._repo.references.create(name, sha, force=True)
            self._refs[name] = sha
        elif self._refs.pop(name, None):
            self._repo.references.delete(name)

    def resolve(self, name: str) -> str | None:
        """The commit that a sha, branch, tag or ref stands for."""
        try:
            return str(self._repo.revparse_single(name).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def kind(self, sha: str) -> str | None:
        try:
            return self._repo[sha].type_str if len(sha) == len(ZERO) else None
        except (KeyError, ValueError):
            return None

    def commit(self, sha: str) -> Commit:
        commit = self._repo[sha].peel(pygit2.Commit)
        author, committer = (
            Person(who.name, who.email, datetime.fromtimestamp(who.time, UTC))
            for who in (commit.author, commit.committer)
        )
        parents = tuple(map(str, commit.parent_ids))
        message = commit.message.rstrip("\n")
        return Commit(str(commit.id), str(commit.tree_id), parents, author, committer, message)

    def log(self, head: str, *excluding: str) -> list[Commit]:
        """The commits that only `head` reaches, oldest first."""
        walker = self._repo.walk(head, SortMode.TOPOLOGICAL | SortMode.TIME | SortMode.REVERSE)
        for sha in excluding:
            walker.hide(sha)
        return [self.commit(str(commit.id)) for commit in walker]

    def merge_base(self, one: str, other: str) -> str | None:
        base = self._merge_base(one, other)
        return str(base) if base else None

    def contains(self, tip: str, sha: str) -> bool:
        return tip == sha or self._repo.descendant_of(tip, sha)

    def blob(self, sha: str) -> bytes:
        return self._repo[sha].read_raw()

    def entry(self, treeish: str, path: str) -> Entry | None:
        tree = self._tree(treeish)
        if not path:
            return Entry(FileMode.TREE, str(tree.id))
        return Entry(tree[path].filemode, str(tree[path].id)) if path in tree else None

    def entries(self, treeish: str, *, recursive: bool = False) -> Iterator[tuple[str, Entry]]:
        for child in self._tree(treeish):
            yield str(child.name), Entry(child.filemode, str(child.id))
            if recursive and child.filemode == FileMode.TREE:
                for path, entry in self.entries(str(child.id), recursive=True):
                    yield f"{child.name}/{path}", entry

    def text(self, treeish: str, path: str) -> str | None:
        entry = self.entry(treeish, path)
        if entry and self.kind(entry.sha) == "blob":
            return self.blob(entry.sha).decode(errors="replace")
        return None

    def changes(self, old: str | None, new: str) -> list[Change]:
        """How two trees differ, renames included. With no `old`, everything is added."""
        if (old, new) not in self._changes:
            tree = self._tree(new)
            diff = self._tree(old).diff_to_tree(tree) if old else tree.diff_to_tree(swap=True)
            diff.find_similar()
            self._changes[old, new] = [_change(patch) for patch in diff if patch]
        return self._changes[old, new]

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """The tree that merging two commits gives, or None when they conflict."""
        if (ours, theirs) not in self._merges:
            self._merges[ours, theirs] = self._write(self._repo.merge_commits(ours, theirs))
        return self._merges[ours, theirs]

    def picked_tree(self, onto: str, commit: Commit) -> str | None:
        """The tree that cherry-picking gives, or None on a conflict."""
        ancestor, ours, theirs = map(self._tree, (commit.parents[0], onto, commit.sha))
        return self._write(self._repo.merge_trees(ancestor, ours, theirs))

    def write_blob(self, content: bytes) -> Entry:
        return Entry(FileMode.BLOB, str(self._repo.create_blob(content)))

    def write_tree(self, base: str | None, edits: Mapping[str, Entry | None]) -> str:
        """`base` with paths replaced, or removed where the edit is None."""
        builder = self._repo.TreeBuilder(self._tree(base)) if base else self._repo.TreeBuilder()
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            present = builder.get(name)
            if rest:
                folder = str(present.id) if isinstance(present, pygit2.Tree) else None
                subtree = self.write_tree(folder, {rest: entry})
                entry = Entry(FileMode.TREE, subtree) if len(self._tree(subtree)) else None
            if entry:
                builder.insert(name, entry.sha, entry.mode)
            elif present is not None:
                builder.remove(name)
        return str(builder.write())

    def write_commit(
        self, tree: str, parents: Sequence[str], message: str, author: Person, committer: Person
    ) -> str:
        wrote, committed = (
            pygit2.Signature(who.name, who.email, int(who.date.timestamp()), 0)
            for who in (author, committer)
        )
        return str(self._repo.create_commit(None, wrote, committed, message, tree, list(parents)))

    def _tree(self, treeish: str) -> pygit2.Tree:
        return self._repo[treeish].peel(pygit2.Tree)

    def _write(self, index: pygit2.Index) -> str | None:
        return None if index.conflicts else str(index.write_tree(self._repo))


def is_ref_name(name: str) -> bool:
    return name.startswith("refs/") and "\0" not in name and pygit2.reference_is_valid_name(name)


def _change(patch: pygit2.Patch) -> Change:
    delta = patch.delta
    _, additions, deletions = patch.line_stats
    _, marker, hunks = patch.data.decode(errors="replace").partition("\n@@")
    status = _STATUSES[delta.status_char()]
    blob = str((delta.old_file if status == "removed" else delta.new_file).id)
    text = "@@" + hunks.removesuffix("\n") if marker else None
    return Change(
        delta.new_file.path, delta.old_file.path, status, blob, additions, deletions, text
    )
