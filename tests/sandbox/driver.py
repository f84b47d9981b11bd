"""Talks to the sandbox as any client would: over HTTP and through git."""

import asyncio
import base64
import hmac
import json
from dataclasses import dataclass
from subprocess import PIPE, STDOUT

import jwt
from aiohttp import web

from bot.sandbox.git import GIT_ENVIRONMENT


@dataclass
class Reply:
    status: int
    headers: object
    body: object


class Client:
    """A path with no leading slash lies under acme/shop."""

    def __init__(self, session, github, token):
        self.session, self.github, self.token = session, github, token

    async def request(self, method, path, body=None, *, headers=None):
        if not path.startswith(("/", "http")):
            path = f"/repos/acme/shop/{path}" if path else "/repos/acme/shop"
        url = path if path.startswith("http") else self.github.api_url + path
        credentials = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers = credentials | (headers or {})
        async with self.session.request(method, url, json=body, headers=headers) as response:
            return Reply(response.status, response.headers, await response.json(content_type=None))

    async def ok(self, method, path, /, **body):
        reply = await self.request(method, path, body or None)
        assert reply.status < 300, reply
        return reply.body

    async def refused(self, method, path, /, **body):
        """The status, and the most specific message."""
        reply = await self.request(method, path, body or None)
        assert reply.status >= 400, reply
        error = reply.body.get("errors", [reply.body])[0]
        return reply.status, error.get("message") or error["code"]

    async def get(self, path):
        return await self.ok("GET", path)

    async def pluck(self, path, key):
        return [item[key] for item in await self.get(path)]

    async def tip(self, branch="main"):
        return (await self.get(f"git/ref/heads/{branch}"))["object"]["sha"]

    async def text(self, path, ref="main"):
        file = await self.get(f"contents/{path}?ref={ref}")
        return base64.b64decode(file["content"]).decode()

    async def write_commit(self, parent, files, message="Change files"):
        entries = [
            {"path": path, "mode": "100644", **({"content": text} if text else {"sha": None})}
            for path, text in files.items()
        ]
        base = (await self.get(f"git/commits/{parent}"))["tree"]["sha"]
        tree = (await self.ok("POST", "git/trees", base_tree=base, tree=entries))["sha"]
        commit = await self.ok("POST", "git/commits", message=message, tree=tree, parents=[parent])
        return commit["sha"]

    async def commit(self, branch, files, message="Change files", start="main"):
        """Commit to a branch, which begins at `start` if it is new."""
        exists = (await self.request("GET", f"git/ref/heads/{branch}")).status == 200
        sha = await self.write_commit(await self.tip(branch if exists else start), files, message)
        if exists:
            await self.ok("PATCH", f"git/refs/heads/{branch}", sha=sha)
        else:
            await self.ok("POST", "git/refs", ref=f"refs/heads/{branch}", sha=sha)
        return sha

    async def open_pull(self, branch="topic", files=None, *, base="main", **fields):
        await self.commit(branch, files or {f"{branch}.txt": "new\n"}, start=base)
        return await self.ok("POST", "pulls", title=branch, head=branch, base=base, **fields)

    async def protect(self, **settings):
        off = ("required_status_checks", "required_pull_request_reviews", "restrictions")
        settings = {**dict.fromkeys(off), "enforce_admins": False, **settings}
        return await self.ok("PUT", "branches/main/protection", **settings)

    async def add_ruleset(self, *rules, **settings):
        return await self.ok(
            "POST",
            "rulesets",
            name="main",
            enforcement="active",
            conditions={"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
            rules=list(rules),
            **settings,
        )


class Inbox:
    """A webhook receiver that keeps what is properly signed."""

    def __init__(self, github):
        self.github, self.deliveries, self.status = github, [], 202

    async def receive(self, request):
        body = await request.read()
        digest = hmac.new(self.github.app.webhook_secret.encode(), body, "sha256").hexdigest()
        if request.headers["X-Hub-Signature-256"] == f"sha256={digest}":
            event, guid = request.headers["X-GitHub-Event"], request.headers["X-GitHub-Delivery"]
            self.deliveries.append({"event": event, "guid": guid, **json.loads(body)})
        return web.Response(status=self.status)

    async def take(self):
        await self.github.idle()
        taken, self.deliveries = self.deliveries, []
        return taken

    async def names(self):
        return [".".join(filter(None, (d["event"], d.get("action")))) for d in await self.take()]


def app_jwt(github, *, issued=-60, expires=540, key=None):
    now = int(github.now().timestamp())
    claims = {"iss": str(github.app.id), "iat": now + issued, "exp": now + expires}
    return jwt.encode(claims, key or github.app.private_key, "RS256")


def remote(repo, token):
    return repo.clone_url.replace("://", f"://anyone:{token}@")


async def git(folder, *arguments, fails=False):
    identity = "-c", "user.name=writer", "-c", "user.email=writer@example.com"
    environment = {**GIT_ENVIRONMENT, "GIT_TERMINAL_PROMPT": "0"}
    process = await asyncio.create_subprocess_exec(
        "git", *identity, *arguments, cwd=folder, env=environment, stdout=PIPE, stderr=STDOUT
    )
    output = (await process.communicate())[0].decode().strip()
    assert bool(process.returncode) == fails, output
    return output
