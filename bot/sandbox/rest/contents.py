"""Reading and committing one file at a time."""

import base64
from typing import Annotated, NotRequired, TypedDict

from aiohttp import web
from msgspec import Meta

from bot.sandbox import pushes
from bot.sandbox.errors import ApiError, found
from bot.sandbox.gateway import json_response
from bot.sandbox.git import HEADS, Entry, Person
from bot.sandbox.model import Json
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.issues import Moment
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import commits as shapes

routes = Routes()
Signable = Annotated[str, Meta(pattern=r"^[^<>\n]*\w[^<>\n]*$")]


class Signer(TypedDict):
    name: Signable
    email: Signable
    date: NotRequired[Moment]


def person(ask: Ask, signer: Signer | None) -> Person:
    if signer is None:
        return ask.hub.person(ask.actor)
    return Person(signer["name"], signer["email"], signer.get("date") or ask.hub.now())


def check_path(path: str) -> None:
    if {"", ".", "..", ".git"} & set(path.lower().split("/")):
        raise ApiError(422, "path contains a malformed path component")


def encoded(content: bytes) -> Json:
    return {"encoding": "base64", "content": base64.encodebytes(content).decode()}


def decoded(content: str) -> bytes:
    try:
        return base64.b64decode("".join(content.split()), validate=True)
    except ValueError:
        raise ApiError(422, "content is not valid Base64") from None


def _tip(ask: Ask, branch: str) -> str:
    return found(ask.repo.git.branch(branch), f"Branch {branch} not found")


def _commit_file(
    ask: Ask,
    branch: str,
    path: str,
    new: Entry | None,
    replaces: str | None,
    message: str,
    author: Signer | None,
) -> Json:
    repo, tip = ask.repo, _tip(ask, branch)
    check_path(path)
    if old := repo.git.entry(tip, path):
        if replaces is None:
            raise ApiError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
        if replaces != old.sha:
            raise ApiError(409, f"{path} does not match {replaces}")
    elif new is None:
        raise ApiError(404, "Not Found")
    tree = repo.git.write_tree(tip, {path: new})
    sha = repo.git.write_commit(tree, [tip], message, person(ask, author), ask.hub.person())
    pushes.push(ask.hub, repo, ask.caller, HEADS + branch, sha, refusal=409)
    return {
        "content": shapes.content(repo, sha, path, new) if new else None,
        "commit": shapes.git_commit(repo, repo.git.commit(sha)),
    }


@routes("GET /contents", "contents:read")
@routes("GET /contents/{path*}", "contents:read")
def get_contents(
    ask: Ask, path: str = "", ref: str | None = None
) -> Json | list[Json] | web.Response:
    repo, path = ask.repo, path.strip("/")
    sha = found(repo.git.resolve(ref or repo.default_branch), f"No commit found for the ref {ref}")
    entry = found(repo.git.entry(sha, path))
    if repo.git.kind(entry.sha) == "tree":
        return [
            shapes.content(repo, sha, f"{path}/{name}".lstrip("/"), child)
            for name, child in repo.git.entries(entry.sha)
        ]
    content = repo.git.blob(entry.sha)
    if ".raw" in ask.request.headers.get("Accept", ""):
        return web.Response(body=content, content_type="application/vnd.github.raw")
    return {**shapes.content(repo, sha, path, entry), **encoded(content)}


@routes("PUT /contents/{path*}", "contents:write")
def put_file(
    ask: Ask,
    path: str,
    message: str,
    content: str,
    sha: str | None = None,
    branch: str | None = None,
    author: Signer | None = None,
) -> web.Response:
    git, branch = ask.repo.git, branch or ask.repo.default_branch
    status = 200 if git.entry(_tip(ask, branch), path) else 201
    entry = git.write_blob(decoded(content))
    return json_response(_commit_file(ask, branch, path, entry, sha, message, author), status)


@routes("DELETE /contents/{path*}", "contents:write")
def delete_file(
    ask: Ask,
    path: str,
    message: str,
    sha: str,
    branch: str | None = None,
    author: Signer | None = None,
) -> Json:
    return _commit_file(ask, branch or ask.repo.default_branch, path, None, sha, message, author)
