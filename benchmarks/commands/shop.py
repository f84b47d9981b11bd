"""A repository in the middle of a working day. Dibs's own code makes all but its old log."""

from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import astuple, dataclass

from benchmarks import history
from benchmarks.commands.words import Words
from benchmarks.estate import FILES
from benchmarks.rig import DIBS, Rig, prepared
from bot.briefing import decisions
from bot.briefing.documents import RULES
from bot.change import Change
from bot.clock import Clock
from bot.commands.results import Decision
from bot.github.pacing import CEILINGS, Urgency
from bot.people import Agent
from bot.sandbox import issues
from bot.sandbox.git import HEADS
from handlers.playground import REPOSITORY

PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Size:
    agents: int
    pulls: int
    issues: int
    queued: int
    gates: int
    rules: int
    decisions: int
    events: int

    def times(self, factor: float) -> "Size":
        return Size(*(round(factor * each) for each in astuple(self)))


USUAL = Size(32, 100, 500, 30, 50, 20, 1000, 100_000)


class Shop:
    """Pull request n closes issue n. The first are the agents', and the last are queued."""

    def __init__(self, rig: Rig, size: Size) -> None:
        self.rig, self.size, self.words = rig, size, Words(folders=size.pulls // 10)
        self.repository = rig.github.repositories[REPOSITORY]
        self.author = rig.github.add_account(rig.writer.login, "User")
        self.issues: list[int] = []
        self.pulls: list[int] = []

    @property
    def spare_issues(self) -> list[int]:
        return self.issues[self.size.pulls + self.size.gates :]

    @property
    def spare_pulls(self) -> list[int]:
        return self.pulls[self.size.agents : -self.size.queued]

    async def fill_github(self) -> None:
        github, size, words = self.rig.github, self.size, self.words
        github.ci.script = lambda job: None if job.branch.startswith("dibs/") else "success"
        code = {path: "".join(lines) for path, lines in words.files.items()}
        rules = {f"{RULES}/{n}.md": self._rule(n) for n in range(size.rules)}
        skills = {f"skills/{n}/SKILL.md": words.prose(200) for n in range(size.rules)}
        self._commit("main", FILES | code | rules | skills)
        for _ in range(size.issues):
            body = f"It is in `{words.folder()}/`. {words.prose(60)}"
            issue = issues.open_issue(github, self.repository, self.author, words.title(), body)
            self.issues.append(issue.number)
        for n, issue in enumerate(self.issues[: size.pulls]):
            self._commit(f"topic-{n}", words.change())
            body = f"{words.prose(40)}\n\nCloses #{issue}\nAgent: agent-{n}"
            self.pulls.append(
                await self.rig.writer.open_pull(f"topic-{n}", words.title(), body=body)
            )

    def _rule(self, n: int) -> str:
        """A tenth are for everyone."""
        scope = f"---\npaths: {self.words.folder()}/\n---\n" if n % 10 else ""
        return scope + self.words.prose(60)

    def _commit(self, branch: str, files: dict[str, str]) -> None:
        git, person = self.repository.git, self.rig.github.person(self.author)
        main = git.branch("main")
        tree = git.write_tree(main, {path: git.write_blob(t.encode()) for path, t in files.items()})
        git.set_ref(HEADS + branch, git.write_commit(tree, [main], "Change", person, person))

    async def fill_the_past(self) -> None:
        db, size, words, now = self.rig.db, self.size, self.words, Clock().now()
        await history.append(
            db, self.repository.id, now, size.events, first_pull=10**6, agents=size.agents
        )
        for start in range(0, size.decisions, 100):
            async with db.locking(self.repository.id) as locked:
                change = Change(locked, self.repository.id, now)
                for n in range(start, start + 100):
                    state, author = "kept" if n % 3 else "candidate", Agent(self.author.login)
                    new = Decision(0, state, words.prose(15), author, now, None, (words.folder(),))
                    await decisions.add(change, new, None)
                await change.flush()

    async def set_to_work(self) -> None:
        size = self.size
        for n, issue in enumerate(self.issues[: size.agents]):
            path = [f"{self.words.folder()}/**"]
            await self._do("claim", agent=f"agent-{n}", task=str(issue), path=path, ttl="8h")
            await self._do("brief", agent=f"agent-{n}")
        for n, issue in enumerate(self.issues[size.pulls :][: size.gates]):
            awaited = {"kind": "gh:pr", "target": str(self.pulls[n])} if n % 2 else {}
            await self._do("gate add", blocks=[str(issue)], **awaited)
        rule = b64encode(self._rule(0).encode()).decode()  # No agent has acknowledged it.
        await self.rig.writer.call("PUT", f"/contents/{RULES}/new.md", message="Add", content=rule)
        await self._do("pause")
        for pull in self.pulls[-size.queued :]:
            await self._do("queue", pr=str(pull))
        await self._do("resume")

    async def _do(self, name: str, **arguments: object) -> None:
        status, answer = await self.rig.command(name, **arguments)
        assert status == 200, answer

    async def spend_the_hours_writes(self) -> None:
        """Comments and labels would trickle out at one a second all through the run."""
        await self.rig.db.run(
            "INSERT INTO writes VALUES ($1, array_fill($2::timestamptz, ARRAY[$3::integer]))",
            self.rig.github.installation_on(self.repository).id,
            Clock().now(),
            CEILINGS[Urgency.NOTICE],
        )


@asynccontextmanager
async def opened(size: Size) -> AsyncIterator[Shop]:
    async with prepared(PATIENCE_SECONDS) as rig:
        shop, app = Shop(rig, size), rig.github.app
        await shop.fill_github()
        await shop.spend_the_hours_writes()
        sign_in = {"GITHUB_CLIENT_ID": app.client_id, "GITHUB_CLIENT_SECRET": app.client_secret}
        async with rig.serving(DIBS, "serve", **sign_in) as server:
            rig.servers.append(server.url)
            rig.github.webhook_url = rig.webhook_url
            await rig.until("SELECT done FROM adoptions", every=0.1)
            await rig.idle()
            await shop.fill_the_past()
            await shop.set_to_work()
            await rig.idle()
            await rig.db.run("ANALYZE")  # As autovacuum would have, long ago.
            yield shop
