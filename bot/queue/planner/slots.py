"""Handing out the slots, to those who ask first."""

from bot.queue.planner.evidence import Evidence
from bot.queue.planner.model import Build

Members = tuple[int, ...]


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
        running = [
            build
            for build in self.evidence.running
            if build.landable and tuple(self.evidence.unlanded(build)) == members
            if members or not build.members
        ][:1]
        if not self.spare or members in self.start or any(it in self.keep for it in running):
            return
        if running:
            self.keep += running
        else:
            self.start.append(members)
