"""Handing out the slots, to those who ask first."""

from bot.queue.planner.evidence import Evidence
from bot.queue.planner.model import Build, Members


class Slots:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.keep: list[Build] = []
        self.start: list[Members] = []

    @property
    def spare(self) -> int:
        return self.evidence.situation.slots - len(self.keep) - len(self.start)

    def want(self, members: Members) -> None:
        """Has these built on the present tip if there is room, by a running build if one fits."""
        running = next((b for b in self.evidence.running if self._tests(b, members)), None)
        if not self.spare or running in self.keep or members in self.start:
            return
        if running:
            self.keep.append(running)
        else:
            self.start.append(members)

    def _tests(self, build: Build, members: Members) -> bool:
        # Only a build that never had members counts as one of the base alone.
        left = tuple(self.evidence.unlanded(build)) or build.members
        return build.landable and left == members
