"""The pieces of a merge train: batches, and the search of a failed batch for its culprit."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.queue.planner.model import Build, Members, Pull


@dataclass
class Car:
    """A batch, which is built on top of the cars ahead of it."""

    pulls: list[Pull]
    members: Members | None = None  # Those of its build, once that has been started.
    build: Build | None = None
    presumed_failed: bool = False

    def follow(self, builds: Mapping[Members, Build]) -> None:
        if self.members:
            self.build = builds[self.members]

    @property
    def passed(self) -> bool:
        return self.build is not None and self.build.passed is True

    @property
    def failed(self) -> bool:
        return self.presumed_failed or (self.build is not None and self.build.passed is False)

    @property
    def running(self) -> bool:
        return self.members is not None and not self.passed and not self.failed


class Bisection:
    """Tests the halves of a failed batch as prefixes, on top of the parts that it has cleared."""

    def __init__(self, pulls: list[Pull], skip: bool) -> None:
        self.skip = skip
        self.cleared: list[Pull] = []
        self.parts = self.split(pulls)

    def split(self, pulls: list[Pull]) -> list[Car]:
        half = (len(pulls) + 1) // 2
        first, rest = Car(pulls[:half]), pulls[half:]
        if self.skip and len(rest) > 1:
            return [first, *self.split(rest)]
        # The last prefix is the very batch that failed, so `skip` does not build it again.
        return [first, Car(rest, presumed_failed=self.skip)]

    def base_moved(self) -> None:
        self.parts[-1].presumed_failed = False

    def settle(self, rejoining: list[Pull]) -> Pull | None:
        """Adds the parts that are free to go to `rejoining`. Returns the culprit, once known."""
        while self.parts and self.parts[0].passed:
            pulls = self.parts.pop(0).pulls
            self.cleared += pulls
            rejoining.extend(pulls)
        if self.parts and self.parts[0].failed:
            failed, *behind = self.parts
            rejoining.extend(pull for part in behind for pull in part.pulls)
            if len(failed.pulls) == 1:
                self.parts = []
                return failed.pulls[0]
            self.parts = self.split(failed.pulls)
        return None

    def start(self, limit: int, queued: set[int]) -> list[Members]:
        """Starts at most `limit` of the parts that are still untested."""
        started: list[Members] = []
        prefix = tuple(pull.id for pull in self.cleared if pull.id in queued)
        for part in self.parts:
            prefix += tuple(pull.id for pull in part.pulls)
            if part.members is None and not part.failed and len(started) < limit:
                part.members = prefix
                started.append(prefix)
        return started
