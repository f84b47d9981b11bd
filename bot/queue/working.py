"""A branch's queue, in memory for the length of one turn."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.change import Change
from bot.claims import store as claim_store
from bot.github.assembly import MergeMethod
from bot.queue import store
from bot.queue.model import Build, Entry, State
from bot.queue.policy import Policy
from bot.repo import Repo

UPDATE_TAKES = timedelta(minutes=5)  # For GitHub to update a branch, and its checks to appear.
MOST_LANDINGS_KEPT = 500


@dataclass
class Queue:
    repo: Repo
    branch: str
    policy: Policy
    state: State
    entries: dict[int, Entry]  # By id, oldest first.
    builds: list[Build]
    build_hints: dict[int, int]

    @classmethod
    async def load(cls, repo: Repo, branch: str) -> "Queue":
        state = await store.state(repo.db, repo.id, branch)  # First: its version covers the rest.
        entries = await store.entries(repo.db, repo.id, branch)
        stored = await store.builds(repo.db, repo.id, branch)
        newcomer = any(entry.progress.status is None for entry in entries)
        starting_up = newcomer and not stored
        rules = await repo.rules(branch, fresh=starting_up)
        return cls(
            repo,
            branch,
            Policy(repo.config.queue, rules, (await repo.app.identity()).id),
            state,
            {entry.id: entry for entry in entries},
            [row.build for row in stored],
            {row.build.id: row.hints for row in stored},
        )

    @property
    def now(self) -> datetime:
        return self.repo.now

    @property
    def tip(self) -> str:
        assert self.state.tip, "a turn reads the base first"
        return self.state.tip

    @property
    def running(self) -> list[Build]:
        return [build for build in self.builds if build.state == "running"]

    @property
    def half_landed(self) -> Build | None:
        return self.build(self.state.half_landed) if self.state.half_landed else None

    @property
    def fast_forwards(self) -> bool:
        return self.policy.config.landing == "fast-forward" and not self.state.push_refused

    @property
    def method(self) -> MergeMethod:
        """Only merge commits keep the heads, and so make a pushed pull request read as merged."""
        return "merge" if self.fast_forwards else self.policy.method

    @property
    def is_strict(self) -> bool:
        return (self.policy.rules.strict or self.state.strict) and not self.fast_forwards

    @property
    def base_is_resting(self) -> bool:
        return bool(self.state.base_rests_until and self.state.base_rests_until > self.now)

    @property
    def timers(self) -> list[datetime]:
        """The times to come at which something changes without an event."""
        progress = [entry.progress for entry in self.entries.values()]
        times = [
            self.state.base_rests_until,
            self.state.sweep_at,
            *(each.rest.until for each in progress if each.rest),
            *(each.updated_at + UPDATE_TAKES for each in progress if each.updated_at),
        ]
        looks = [build.look_at for build in self.running if build.look_at]
        return looks + [time for time in times if time and time > self.now]

    def is_being_updated(self, entry: Entry) -> bool:
        asked_at = entry.progress.updated_at
        return bool(asked_at and self.now < asked_at + UPDATE_TAKES)

    def forget_the_past(self) -> None:
        """Drop the builds and landings that the planner has seen and no entry is left to need."""
        self.builds = [
            build
            for build in self.builds
            if build.state == "running"
            or (build.branch and self.members(build))
            or (self.entries and not build.members and build.base == self.state.tip)
        ]
        times = [entry.queued_at for entry in self.entries.values()]
        horizon = min(times + [build.started_at for build in self.builds], default=self.now)
        kept = [landed for landed in self.state.landed if landed.at >= horizon]
        self.state.landed = kept[-MOST_LANDINGS_KEPT:]

    def build(self, id: int) -> Build:
        return next(build for build in self.builds if build.id == id)

    def members(self, build: Build) -> list[Entry]:
        """Those of a build's members that are still queued."""
        return [self.entries[m.entry] for m in build.members if m.entry in self.entries]

    def is_landable(self, build: Build) -> bool:
        return not build.outdated and len(self.members(build)) == len(build.remaining)

    @asynccontextmanager
    async def change(self) -> AsyncIterator[Change]:
        """A transaction that ends by storing all of the queue, or by raising Overtaken."""
        async with self.repo.change() as change:
            yield change
            await store.save_state(change, self.branch, self.state)
            await store.save_progress(change.db, list(self.entries.values()))
            await store.save_builds(change, self.branch, self.builds)

    async def save(self) -> None:
        async with self.change():
            pass

    async def forget_withdrawn(self) -> None:
        """Catch up with commands that took entries out since this turn began."""
        stored = {
            entry.id for entry in await store.entries(self.repo.db, self.repo.id, self.branch)
        }
        self.entries = {id: entry for id, entry in self.entries.items() if id in stored}

    async def remove(self, change: Change, entry: Entry, kind: str, notice: str | None) -> None:
        self.entries.pop(entry.id, None)
        if await store.remove_entry(change, entry):
            change.log(kind, pull=entry.number, entry=entry.id, reason=notice)
            await claim_store.renew_work(change, [entry.number])
            if notice:
                change.say(entry.number, notice)

    async def eject(self, entry: Entry, notice: str) -> None:
        async with self.change() as change:
            await self.remove(change, entry, "queue.ejected", notice)
