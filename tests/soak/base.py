"""CI, and the history of `main` as git and CI saw it."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from bot.queue.candidates import is_candidate

FLAKE_RATE = 0.02


@dataclass(frozen=True)
class Step:
    """A move of `main`. Moments count the moves and the passes, in the order that they came."""

    sha: str
    tree: str
    moment: int
    by_dibs: bool
    pulls: list


class Base:
    def __init__(self, shop, dice):
        self.steps = []
        self.silent_runs = set()  # The deliveries that tell of their end are lost.
        self._shop, self._dice = shop, dice
        self._passed = {}  # By tree: the moment at which it first did.
        self._moments = itertools.count()
        shop.github.ci.script = lambda job: None
        shop.github.listeners.append(self._hear)

    async def end_some_jobs(self):
        git, ci = self._shop.git, self._shop.github.ci
        for job in ci.running:
            if self._dice.random() < 0.7:
                flakes = is_candidate(job.branch) and self._dice.random() < FLAKE_RATE
                passes = self._is_sound(job.sha) and not flakes
                if passes:
                    self._passed.setdefault(git.commit(job.sha).tree, next(self._moments))
                await self._finish(job, "success" if passes else "failure")

    async def _finish(self, job, conclusion):
        faults = self._shop.github.faults
        usual = faults.lose_deliveries
        faults.lose_deliveries = 1 if job.run_id in self.silent_runs else usual
        await self._shop.github.ci.finish(job, conclusion)
        faults.lose_deliveries = usual

    def _is_sound(self, sha):
        """Not with a file `risky/broken-…`, nor with two whose names start alike."""
        folder = self._shop.git.entry(sha, "risky")
        names = self._shop.git.entries(folder.sha) if folder else ()
        kinds = Counter(name.partition("-")[0] for name, _ in names)
        return "broken" not in kinds and max(kinds.values(), default=1) == 1

    def untested(self):
        """Dibs's steps that led, with no push between, to no tree that had passed before them."""
        steps, earliest_pass = [], float("inf")
        for step in reversed(self.steps):
            earliest_pass = min(earliest_pass, self._passed.get(step.tree, float("inf")))
            if not step.by_dibs:
                earliest_pass = float("inf")
            elif earliest_pass > step.moment:
                steps.append(step)
        return steps

    def _hear(self, event):
        if event.name == "push" and event.payload["ref"] == "refs/heads/main":
            git, sha = self._shop.git, event.payload["after"]
            subjects = "\n".join(each.subject for each in git.log(sha, event.payload["before"]))
            pulls = [int(number) for number in re.findall(r"#(\d+)", subjects)]
            by_dibs = event.sender is self._shop.bot
            self.steps.append(Step(sha, git.commit(sha).tree, next(self._moments), by_dibs, pulls))
