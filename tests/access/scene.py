"""A repository with something to read, something to change, and a caller of every kind."""

import itertools
from dataclasses import dataclass, replace

from bot.sandbox.caller import Caller
from tests.world import Person

SECRET = "secret"  # It is in all that can be read, and so must be in no refusal.
FILES = {
    ".github/dibs.yml": "bots: [listed]",
    ".github/dibs/rules/money.md": "The secret rule.",
    "secret-skill/SKILL.md": "How to deploy.",
}


@dataclass(frozen=True)
class Who:
    login: str
    token: str


class Scene:
    def __init__(self, world, tls):
        self.world, self.tls = world, tls
        self.admin = world.agent("director", "admin")
        self.numbers = itertools.count(1)

    async def set(self):
        world, github = self.world, self.world.github
        await world.admin.commit("main", FILES)
        self.pulls = [await world.writer.open_pull(title) for title in ("Secret coupons", "Tax")]
        self.branches = ["east", "west"]
        for branch in self.branches:
            await world.admin.commit(branch, {"a.txt": "new\n"})
        for line in (
            "pause",
            "claim bd-secret --ttl 30d",
            "gate add human --blocks bd-gated --reason secret-reason",
            "note The secret decision",
        ):
            await self.admin(line)
        await world.agent("secret-holder")("slot acquire vault --ttl 30d")

        world.person("triager")
        await world.admin.do("PUT", "/collaborators/triager", permission="triage")
        await github.add_repository("beta/app")
        self.other_installation = github.install("beta", ["beta/app"])
        await world.settle()

    def user(self, login):
        return Who(login, self.world.github.add_user(login))

    def bot(self, login, installation):
        """With an installation's token, as an app has."""
        github = self.world.github
        return Who(
            login, github.issue_token(Caller(github.add_account(login, "Bot"), installation))
        )

    def person(self, who):
        return Person(self.world, replace(self.world.admin.user, login=who.login, token=who.token))

    async def state(self):
        """What the commands can change, as an admin sees it."""
        seen = await self.admin("status")
        decisions = (await self.admin("decisions")).decisions
        seen["decisions"] = {each.text: each.state for each in decisions}
        seen["distinct"] = await self.world.db.column(
            list[int], "SELECT ARRAY[earlier, later] FROM overlaps_found WHERE dismissed"
        )
        seen["paused"] = await self.world.db.column(
            str, "SELECT branch FROM queues WHERE paused IS NOT NULL"
        )
        return seen

    async def stored(self, but):
        """Every row of every table but these."""
        db = self.world.db
        tables = await db.column(str, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        each = (f"SELECT '{t} ' || t::text FROM {t} AS t" for t in tables if t not in but)
        return set(await db.column(str, " UNION ALL ".join(each)))
