"""Git's refs and objects."""

from typing import Literal, NotRequired, TypedDict

from bot.sandbox import pushes
from bot.sandbox.errors import ApiError, found
from bot.sandbox.git import Entry
from bot.sandbox.model import Json
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.contents import Signer, check_path, decoded, encoded, person
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import commits as shapes

routes = Routes()
_KINDS = {0o040000: "tree", 0o160000: "commit"}  # Any other mode is a blob's.


class TreeEdit(TypedDict):
    path: str
    mode: Literal["100644", "100755", "040000", "160000", "120000"]
    sha: NotRequired[str | None]
    content: NotRequired[str]


def _object(ask: Ask, sha: str, kind: str, *, missing: int = 422) -> str:
    if ask.repo.git.kind(sha) != kind:
        raise ApiError(missing, "Not Found" if missing == 404 else "Object does not exist")
    return sha


def _existing_tip(ask: Ask, ref: str) -> str:
    if not (sha := ask.repo.git.ref(f"refs/{ref}")):
        raise ApiError(422, "Reference does not exist")
    return sha


@routes("GET /git/ref/{ref*}", "contents:read")
def get_ref(ask: Ask, ref: str) -> Json:
    return shapes.ref(ask.repo, f"refs/{ref}", found(ask.repo.git.ref(f"refs/{ref}")))


@routes("GET /git/matching-refs/{ref*}", "contents:read")
def list_refs(ask: Ask, ref: str) -> list[Json]:
    return [shapes.ref(ask.repo, *each) for each in ask.repo.git.refs(f"refs/{ref}").items()]


@routes("POST /git/refs", "contents:write", status=201)
def create_ref(ask: Ask, ref: str, sha: str) -> Json:
    if ask.repo.git.ref(ref):
        raise ApiError(422, "Reference already exists")
    pushes.push(ask.hub, ask.repo, ask.caller, ref, _object(ask, sha, "commit"))
    return shapes.ref(ask.repo, ref, sha)


@routes("PATCH /git/refs/{ref*}", "contents:write")
def update_ref(ask: Ask, ref: str, sha: str, force: bool = False) -> Json:
    old, new = _existing_tip(ask, ref), _object(ask, sha, "commit")
    if not force and not ask.repo.git.contains(new, ask.commit(old)):
        raise ApiError(422, "Update is not a fast forward")
    pushes.push(ask.hub, ask.repo, ask.caller, f"refs/{ref}", new)
    return shapes.ref(ask.repo, f"refs/{ref}", new)


@routes("DELETE /git/refs/{ref*}", "contents:write")
def delete_ref(ask: Ask, ref: str) -> None:
    _existing_tip(ask, ref)
    pushes.push(ask.hub, ask.repo, ask.caller, f"refs/{ref}", None)


@routes("GET /git/commits/{sha}", "contents:read")
def get_commit(ask: Ask, sha: str) -> Json:
    commit = ask.repo.git.commit(_object(ask, sha, "commit", missing=404))
    return shapes.git_commit(ask.repo, commit)


@routes("POST /git/commits", "contents:write", status=201)
def create_commit(
    ask: Ask,
    message: str,
    tree: str,
    parents: tuple[str, ...] = (),
    author: Signer | None = None,
    committer: Signer | None = None,
) -> Json:
    sha = ask.repo.git.write_commit(
        _object(ask, tree, "tree"),
        [_object(ask, parent, "commit") for parent in parents],
        message,
        person(ask, author),
        person(ask, committer or author),
    )
    return shapes.git_commit(ask.repo, ask.repo.git.commit(sha))


def _tree_of(ask: Ask, name: str) -> str:
    git = ask.repo.git
    return name if git.kind(name) == "tree" else git.commit(found(git.resolve(name))).tree


def _tree(ask: Ask, sha: str, *, recursive: bool = False) -> Json:
    entries = []
    for path, entry in ask.repo.git.entries(sha, recursive=recursive):
        kind = _KINDS.get(entry.mode, "blob")
        size = {"size": len(ask.repo.git.blob(entry.sha))} if kind == "blob" else {}
        pointer = shapes.pointer(ask.repo, entry.sha, f"git/{kind}s")
        entries.append({"path": path, "mode": f"{entry.mode:06o}", "type": kind, **pointer, **size})
    return {**shapes.pointer(ask.repo, sha, "git/trees"), "tree": entries, "truncated": False}


@routes("GET /git/trees/{name*}", "contents:read")
def get_tree(ask: Ask, name: str, recursive: str | None = None) -> Json:
    return _tree(ask, _tree_of(ask, name), recursive=recursive is not None)


@routes("POST /git/trees", "contents:write", status=201)
def create_tree(ask: Ask, tree: list[TreeEdit], base_tree: str | None = None) -> Json:
    git = ask.repo.git
    edits: dict[str, Entry | None] = {}
    for edit in tree:
        check_path(edit["path"])
        mode = int(edit["mode"], 8)
        sha = git.write_blob(edit["content"].encode()).sha if "content" in edit else edit.get("sha")
        kind = _KINDS.get(mode, "blob")
        edits[edit["path"]] = Entry(mode, _object(ask, sha, kind)) if sha else None
    return _tree(ask, git.write_tree(base_tree and _tree_of(ask, base_tree), edits))


@routes("GET /git/blobs/{sha}", "contents:read")
def get_blob(ask: Ask, sha: str) -> Json:
    content = ask.repo.git.blob(_object(ask, sha, "blob", missing=404))
    pointer = shapes.pointer(ask.repo, sha, "git/blobs")
    return {**pointer, "node_id": f"B_{sha}", "size": len(content), **encoded(content)}


@routes("POST /git/blobs", "contents:write", status=201)
def create_blob(ask: Ask, content: str, encoding: Literal["utf-8", "base64"] = "utf-8") -> Json:
    entry = ask.repo.git.write_blob(decoded(content) if encoding == "base64" else content.encode())
    return shapes.pointer(ask.repo, entry.sha, "git/blobs")
