"""Listing and reading the files of a repository's default branch."""

from collections.abc import Sequence

from msgspec import Struct

from bot.github.files import Blob, Branch
from bot.github.remote import Node, Remote

_PLAIN_FILE = ("100644", "100755")  # Not a link, whose text is only a path.


class Head(Node, frozen=True):
    is_private: bool
    default_branch_ref: Branch | None


class File(Struct, frozen=True):
    path: str
    sha: str
    mode: str
    size: int = 0


class _Tree(Struct):
    tree: list[File]
    truncated: bool


async def head(remote: Remote) -> Head:
    return await remote.select("isPrivate defaultBranchRef { target { oid } }", Head)


async def files(remote: Remote, commit: str, vital: str) -> list[File]:
    """GitHub lists 100,000 entries. Past that, only the `vital` folder is sure to be whole."""
    listed = await _list(remote, commit)
    found = {file.path: file for file in listed.tree}
    if listed.truncated and (folder := await _find(remote, commit, vital)):
        for file in (await _list(remote, folder)).tree:
            path = f"{vital}/{file.path}"
            found[path] = File(path, file.sha, file.mode, file.size)
    return [file for file in found.values() if file.mode in _PLAIN_FILE]


async def _list(remote: Remote, sha: str) -> _Tree:
    return await remote.get("/git/trees/{sha}?recursive=1", _Tree, sha=sha)


async def _find(remote: Remote, commit: str, folder: str) -> str | None:
    found = await remote.select_each(
        "object(expression: $each) { oid }", dict[str, str], ("String!", [f"{commit}:{folder}"])
    )
    return next((node["oid"] for node in found.values()), None)


async def texts(remote: Remote, blobs: Sequence[str]) -> dict[str, str | None]:
    """None for one that is not text."""
    found = await remote.select_each(
        "object(oid: $each) { ... on Blob { text } }", Blob, ("GitObjectID!", blobs)
    )
    return {sha: blob.text for sha, blob in found.items()}
