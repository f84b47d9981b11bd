"""Git's smart HTTP protocol (gitprotocol-http and gitprotocol-pack).

Fetches go to `git upload-pack`. Pushes are received here, so that each ref passes the same rules
as one moved through the API.
"""

import asyncio
import subprocess

from aiohttp import web

from bot.sandbox import access, pushes
from bot.sandbox.caller import Caller
from bot.sandbox.context import HUB
from bot.sandbox.errors import ApiError, found
from bot.sandbox.git import GIT_ENVIRONMENT, ZERO
from bot.sandbox.hub import Hub
from bot.sandbox.model import Repository

routes = web.RouteTableDef()

_REPOSITORY = "/{owner}/{name}"
_CAPABILITIES = "report-status delete-refs atomic ofs-delta object-format=sha1"
_FLUSH = b"0000"


@routes.get(f"{_REPOSITORY}/info/refs", name="git.refs")
async def advertise(request: web.Request) -> web.Response:
    service = request.query.get("service", "")
    if service == "git-upload-pack":
        repo, _ = _admit(request, "read")
        refs = await _upload_pack(request, repo, "--advertise-refs")
    elif service == "git-receive-pack":
        repo, _ = _admit(request, "write")
        tips = [f"{sha} {ref}" for ref, sha in repo.git.refs().items() if "refs/pull/" not in ref]
        first, *rest = tips or [f"{ZERO} capabilities^{{}}"]
        refs = _packets(f"{first}\0{_CAPABILITIES}", *rest)
    else:
        raise web.HTTPForbidden(text="Only git's smart HTTP protocol is served.")
    return _reply(f"{service}-advertisement", _packets(f"# service={service}") + refs)


@routes.post(f"{_REPOSITORY}/git-upload-pack", name="git.fetch")
async def fetch(request: web.Request) -> web.Response:
    repo, _ = _admit(request, "read")
    return _reply("git-upload-pack-result", await _upload_pack(request, repo))


@routes.post(f"{_REPOSITORY}/git-receive-pack", name="git.push")
async def receive(request: web.Request) -> web.Response:
    repo, caller = _admit(request, "write")
    assert caller
    lines, pack = _split_packets(await request.read())
    commands = [line.partition("\0") for line in lines if not line.startswith("shallow ")]
    if not commands:  # Before a large push, git probes with an empty one.
        return _reply("git-receive-pack-result", b"")
    if pack and not await _git(repo, "index-pack", "--stdin", "--fix-thin", stdin=pack):
        return _reply("git-receive-pack-result", _packets("unpack index-pack failed"))
    updates = [command.split(" ", 2) for command, _, _ in commands]
    atomic = "atomic" in commands[0][2].split()
    report = _update_refs(request.app[HUB], repo, caller, updates, atomic=atomic)
    return _reply("git-receive-pack-result", _packets("unpack ok", *report))


def _update_refs(
    hub: Hub, repo: Repository, caller: Caller, updates: list[list[str]], *, atomic: bool
) -> list[str]:
    def refusal(old: str, new: str, ref: str) -> str | None:
        try:
            pushes.check_push(repo, caller, ref, None if new == ZERO else new)
        except ApiError as error:
            return error.message
        if (tip := repo.git.ref(ref) or ZERO) != old:
            return f"cannot lock ref '{ref}': is at {tip} but expected {old}"
        return None

    doomed = atomic and any(refusal(*update) for update in updates)
    report = []
    for old, new, ref in updates:
        if reason := refusal(old, new, ref) or (doomed and "atomic push failure"):
            report.append(f"ng {ref} {reason}")
        else:
            pushes.move_ref(hub, repo, caller.account, ref, None if new == ZERO else new)
            report.append(f"ok {ref}")
    return report


def _admit(request: web.Request, level: str) -> tuple[Repository, Caller | None]:
    hub, place = request.app[HUB], request.match_info
    caller = None
    try:
        caller = access.authenticate(hub, request.headers.get("Authorization"))
        repo = found(hub.repository(f"{place['owner']}/{place['name'].removesuffix('.git')}"))
        access.require(caller, repo, f"contents:{level}")
    except ApiError as error:
        if caller is None:
            challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'}
            raise web.HTTPUnauthorized(headers=challenge, text="Invalid token.") from None
        if error.status == 404:
            raise web.HTTPNotFound(text="Repository not found.") from None
        raise web.HTTPForbidden(text=f"Permission denied to {caller.account.login}.") from None
    return repo, caller


async def _upload_pack(request: web.Request, repo: Repository, *options: str) -> bytes:
    protocol = request.headers.get("Git-Protocol", "")
    arguments = "upload-pack", "--stateless-rpc", *options, "."
    return await _git(repo, *arguments, stdin=await request.read(), protocol=protocol)


async def _git(repo: Repository, *arguments: str, stdin: bytes, protocol: str = "") -> bytes:
    environment = {**GIT_ENVIRONMENT, "GIT_DIR": ".", "GIT_PROTOCOL": protocol}
    # uvloop would start it with a fork, which costs more as the sandbox fills.
    ran = await asyncio.to_thread(
        subprocess.run,
        ["git", *arguments],
        cwd=repo.path,
        env=environment,
        input=stdin,
        capture_output=True,
    )
    return ran.stdout


def _packets(*lines: str) -> bytes:
    encoded = (f"{line}\n".encode() for line in lines)
    return b"".join(b"%04x%s" % (len(line) + 4, line) for line in encoded) + _FLUSH


def _split_packets(data: bytes) -> tuple[list[str], bytes]:
    """The lines before the first flush packet, and what follows it."""
    lines, start = [], 0
    try:
        while size := int(data[start : start + 4], 16):
            lines.append(data[start + 4 : start + size].decode().rstrip("\n"))
            start += max(size, 4)
    except ValueError:
        raise web.HTTPBadRequest(text="Malformed pkt-line.") from None
    return lines, data[start + 4 :]


def _reply(kind: str, body: bytes) -> web.Response:
    headers = {"Cache-Control": "no-cache"}
    return web.Response(body=body, content_type=f"application/x-{kind}", headers=headers)
