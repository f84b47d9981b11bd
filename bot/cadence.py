"""How often a repository is read. An installation's repositories share one rate limit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

_GOLDEN_RATIO = 0.6180339887


@dataclass(frozen=True)
class Cadence:
    shortest: timedelta
    spacing: timedelta  # What each repository adds to a round of them all.

    def among(self, repositories: int) -> timedelta:
        return max(self.shortest, self.spacing * repositories)

    def turn(self, repository: int, repositories: int, now: datetime) -> datetime:
        """Its next moment in the round, over which the repositories are spread evenly."""
        period = self.among(repositories).total_seconds()
        offset = round(repository * _GOLDEN_RATIO % 1 * period)
        return now + timedelta(seconds=period - (int(now.timestamp()) - offset) % period)


# These cost quota: at most 900 reconciles of each sort an hour, and 720 busy polls.
RECONCILE = Cadence(timedelta(minutes=5), timedelta(seconds=4))
DORMANT_RECONCILE = Cadence(timedelta(hours=1), timedelta(seconds=4))
BUSY_POLL = Cadence(timedelta(seconds=15), timedelta(seconds=5))
# This costs none, but its two requests count towards the 900 that GitHub allows in a minute.
QUIET_POLL = Cadence(timedelta(seconds=15), timedelta(seconds=0.5))
POLLED_SURVEY = Cadence(timedelta(seconds=30), timedelta(seconds=1))
