"""The real app on the sandbox, with real PostgreSQL and git, under a clock that tests move.

Whatever a `Person` does returns once Dibs and CI have finished reacting to it.
"""

import itertools
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import httpx

from bot import events
from bot.publish.publisher import STATUS_MARKER
from bot.sandbox import Sandbox
from bot.sandbox.client import Declined, User
from handlers.playground import REPOSITORY, ROLES, manifest, settings_for, settle
from handlers.server import serving
from tests.caller import Caller
from tests.contract.recorder import record

WORKFLOW_PATH = ".github/workflows/ci.yml"
WORKFLOW = """
name: CI
on: pull_request
jobs:
  tests:
    runs-on: ubuntu-latest
    steps: [{run: "true"}]
"""


def by_content(job):
    """Fails on a file that says BROKEN, or `CLASHES path` when that path is there too."""
    for text in job.files.values():
        if "BROKEN" in text or (text.startswith("CLASHES") and text.split()[1] in job.files):
            return "failure"
    return "success"


@asynccontextmanager
async def open_world(folder, database_url, clock, tls):
    async with (
        Sandbox(folder / "github", manifest(), now=clock.now, recorder=record) as github,
        httpx.AsyncClient(verify=tls, trust_env=False) as http,
    ):
        world = World(folder, database_url, clock, github, http)
        await world.populate()
        await world.start()
        try:
            world.installation = github.install("acme", [REPOSITORY])
            await world.settle()
            yield world
            if world.server and not world.expects_failed_jobs:
                failed = await world.db.column(str, "SELECT error FROM jobs WHERE error <> ''")
                assert not failed, failed
        finally:
            await world.stop()


class World:
    def __init__(self, folder, database_url, clock, github, http):
        self.folder, self.database_url = folder, database_url
        self.clock, self.github, self.http = clock, github, http
        self.server = None
        self.expects_failed_jobs = False
        self.names = (f"topic-{n}" for n in itertools.count(1))
        self._stack = AsyncExitStack()
        self._patient = True
        self._read = set()

    async def populate(self):
        self.admin, self.writer, self.reader = map(self.person, ROLES)
        files = {"README.md": "# Shop\n", WORKFLOW_PATH: WORKFLOW}
        self.repository = await self.github.add_repository(REPOSITORY, files=files, roles=ROLES)
        self.github.ci.script = by_content

    def person(self, login, repository=REPOSITORY):
        token = self.github.add_user(login, bot=login.endswith("[bot]") or login == "Copilot")
        url = f"{self.github.api_url}/repos/{repository}"
        return Person(self, User(self.http, url, login, token))

    def agent(self, name="", login="writer", repository=REPOSITORY, token=None):
        return Caller(self, name, token or self.github.add_token(login), repository)

    async def start(self):
        settings = settings_for(self.github, self.database_url, self.folder)
        self.server = await self._stack.enter_async_context(serving(settings, self.clock))
        self.db = self.server.db
        self.github.webhook_url = f"{self.server.url}/webhook"

    async def stop(self):
        self.github.webhook_url = self.server = None
        await self._stack.aclose()

    async def restart(self):
        await self.stop()
        await self.start()
        await self.settle()

    async def settle(self):
        if self._patient and self.server:
            await settle(self.github, self.server, self.clock)

    async def advance(self, **delta):
        self.clock.advance(**delta)
        await self.server.worker.tick()
        await self.settle()

    async def reconcile(self):
        await self.advance(minutes=5)

    @asynccontextmanager
    async def hurrying(self):
        """Act without waiting for Dibs, as from inside one of its calls. Then settle."""
        with self.meanwhile():
            yield
        await self.settle()

    @contextmanager
    def meanwhile(self):
        was, self._patient = self._patient, False
        try:
            yield
        finally:
            self._patient = was

    @asynccontextmanager
    async def losing_deliveries(self):
        self.github.faults.lose_deliveries = 1
        yield
        await self.github.idle()
        self.github.faults.lose_deliveries = 0

    async def configure(self, text):
        await self.admin.commit("main", {".github/dibs.yml": text})

    async def labels(self, number):
        return await self.admin.user.labels(number)

    async def bot_comments(self, number):
        comments = await self.admin.user.every(f"/issues/{number}/comments")
        return [comment for comment in comments if comment["user"]["login"] == "dibs[bot]"]

    async def status(self, number):
        """The text of the thread's one status comment, or None."""
        found = [c["body"] for c in await self.bot_comments(number) if STATUS_MARKER in c["body"]]
        assert len(found) <= 1
        return _text(found[0]) if found else None

    async def news(self, number):
        """Dibs's other comments on the thread, since a test last asked."""
        comments = [c for c in await self.bot_comments(number) if STATUS_MARKER not in c["body"]]
        unread = [comment for comment in comments if comment["id"] not in self._read]
        self._read.update(comment["id"] for comment in unread)
        return [_text(comment["body"]) for comment in unread]

    async def pull(self, number):
        return await self.admin.get(f"/pulls/{number}")

    async def head(self, number):
        return (await self.pull(number))["head"]["sha"]

    async def merged(self, *numbers):
        return [number for number in numbers if (await self.pull(number))["merged"]]

    async def files(self, branch="main", seen_by=None):
        person = seen_by or self.admin
        tree = await person.get(f"/git/trees/{await person.tip(branch)}?recursive=1")
        return {entry["path"] for entry in tree["tree"] if entry["type"] == "blob"}

    async def check(self, sha, name="dibs"):
        runs = await self.admin.get(f"/commits/{sha}/check-runs?check_name={name}")
        return max(runs["check_runs"], key=lambda run: run["id"], default=None)

    async def events(self, prefix=""):
        log = await events.after(self.db, self.repository.id, 0, limit=100_000)
        return [event for event in log if event.kind.startswith(prefix)]

    def calls(self):
        return [call for call in self.github.calls if call.actor == "dibs[bot]"]

    def writes(self):
        return [call for call in self.calls() if call.method != "GET" and "/repos/" in call.path]


@dataclass
class Person:
    world: World
    user: User

    async def get(self, path):
        return await self.user.call("GET", path)

    async def do(self, method, path, /, **body):
        return await self._settled(self.user.call(method, path, **body))

    async def tip(self, branch="main"):
        return (await self.get(f"/git/ref/heads/{branch}"))["object"]["sha"]

    async def commit(self, branch, files, start="main", message="Change files"):
        """Commit to a branch, which begins at `start` if it is new. None deletes a file."""
        try:
            parent, exists = await self.tip(branch), True
        except Declined:
            parent, exists = await self.tip(start), False
        entries = [
            {
                "path": path,
                "mode": "100644",
                **({"sha": None} if text is None else {"content": text}),
            }
            for path, text in files.items()
        ]
        call = self.user.call
        base = (await self.get(f"/git/commits/{parent}"))["tree"]["sha"]
        tree = (await call("POST", "/git/trees", base_tree=base, tree=entries))["sha"]
        made = await call("POST", "/git/commits", message=message, tree=tree, parents=[parent])
        if exists:
            await self.do("PATCH", f"/git/refs/heads/{branch}", sha=made["sha"])
        else:
            await call("POST", "/git/refs", ref=f"refs/heads/{branch}", sha=made["sha"])
        return made["sha"]

    async def push(self, number, files):
        return await self.commit((await self.get(f"/pulls/{number}"))["head"]["ref"], files)

    async def open_issue(self, title="Something is wrong", body=""):
        return await self._settled(self.user.open_issue(title, body))

    async def open_pull(self, title=None, files=None, *, base="main", branch=None, **fields):
        branch = branch or next(self.world.names)
        await self.commit(branch, files or {f"{branch}.txt": "new\n"}, start=base)
        return await self._settled(self.user.open_pull(branch, title or "Update", base, **fields))

    async def fork(self):
        """The same person, at work in their own fork."""
        fork = await self.do("POST", "/forks")
        return self.world.person(self.user.login, fork["full_name"])

    async def open_fork_pull(self, title="Update", files=None, **fields):
        branch = next(self.world.names)
        await (await self.fork()).commit(branch, files or {f"{branch}.txt": "new\n"})
        head = f"{self.user.login}:{branch}"
        return await self._settled(self.user.open_pull(head, title, **fields))

    async def comment(self, number, body):
        return await self._settled(self.user.comment(number, body))

    async def label(self, number, name):
        await self.do("POST", f"/issues/{number}/labels", labels=[name])

    async def unlabel(self, number, name):
        await self.do("DELETE", f"/issues/{number}/labels/{name}")

    async def edit(self, number, **fields):
        await self.do("PATCH", f"/issues/{number}", **fields)

    async def close(self, number):
        await self.edit(number, state="closed")

    async def merge(self, number):
        await self.do("PUT", f"/pulls/{number}/merge")

    async def review(self, number, event="APPROVE"):
        await self.do("POST", f"/pulls/{number}/reviews", event=event, body="Read it.")

    async def mark_ready(self, number):
        await self._settled(self.user.mark_ready(number))

    async def _settled(self, action):
        result = await action
        await self.world.settle()
        return result


def _text(body):
    return body.rpartition("<!--")[0].strip()
