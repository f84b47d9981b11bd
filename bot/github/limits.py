"""Remembers the rate limits that GitHub has imposed, so that nothing is sent while they last."""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal

import httpx

from bot.clock import Clock
from bot.github.errors import RateLimited

Budget = Literal["core", "graphql", "search"]

SHORTEST_WAIT = timedelta(seconds=1)
FIRST_BACKOFF = timedelta(minutes=1)
LONGEST_BACKOFF = timedelta(minutes=16)
_LONG_AGO = datetime.fromtimestamp(0, UTC)
_SPEAKS_OF_A_LIMIT = re.compile(r"rate limit|abuse detection|submitted too quickly", re.IGNORECASE)


class RateLimits:
    """A primary limit stops one budget's requests; a secondary limit stops them all."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._primary: dict[Budget, datetime] = {}
        self._secondary = _LONG_AGO
        self._backoff = FIRST_BACKOFF

    def check(self, budget: Budget) -> None:
        if (until := self._until(budget)) > self._clock.now():
            raise RateLimited(until)

    def observe(self, budget: Budget, response: httpx.Response, complaint: str) -> None:
        """Learn from an answer, and raise RateLimited if a limit is why it failed."""
        now = self._clock.now()
        retry_after = _seconds(response, "retry-after")
        reset = _seconds(response, "x-ratelimit-reset")
        spent = False
        if reset is not None and response.headers.get("x-ratelimit-remaining") == "0":
            spent = True
            # Our clock may run ahead of GitHub's.
            self._primary[budget] = max(datetime.fromtimestamp(reset, UTC), now + SHORTEST_WAIT)

        status = response.status_code
        limited = (
            status == 429
            or (status == 403 and (spent or retry_after is not None))
            or (status in (200, 403, 422) and _SPEAKS_OF_A_LIMIT.search(complaint))
        )
        if not limited:
            return
        if retry_after is not None:
            self._secondary = max(self._secondary, now + timedelta(seconds=retry_after))
        elif not spent and now >= self._secondary:  # Requests in flight together count once.
            again = now < self._secondary + LONGEST_BACKOFF
            self._backoff = min(2 * self._backoff, LONGEST_BACKOFF) if again else FIRST_BACKOFF
            self._secondary = now + self._backoff
        raise RateLimited(self._until(budget))

    def _until(self, budget: Budget) -> datetime:
        return max(self._secondary, self._primary.get(budget, _LONG_AGO))


def _seconds(response: httpx.Response, header: str) -> int | None:
    value = response.headers.get(header, "")
    return int(value) if value.isdecimal() else None
