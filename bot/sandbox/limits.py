"""GitHub's rate limits. While they are switched off, nothing is counted."""

import math
from collections import defaultdict
from dataclasses import dataclass

from bot.sandbox.caller import Caller
from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Hub
from bot.sandbox.model import Installation

HOUR = 3600
WRITE_LIMITS = {60: 80, HOUR: 500}  # Writes allowed in a window of so many seconds.


@dataclass
class Quota:
    resource: str
    limit: int
    reset: int
    used: int = 0

    @property
    def figures(self) -> dict[str, int]:
        remaining = self.limit - self.used
        return {"limit": self.limit, "remaining": remaining, "used": self.used, "reset": self.reset}

    @property
    def headers(self) -> dict[str, str]:
        fields = {**self.figures, "resource": self.resource}
        return {f"x-ratelimit-{name}": str(value) for name, value in fields.items()}


class Limits:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._quotas: dict[tuple[object, str], Quota] = {}
        self._writes: defaultdict[object, list[float]] = defaultdict(list)

    def quota(self, caller: Caller | None, resource: str) -> Quota:
        now = int(self._hub.now().timestamp())
        key = _payer(caller), resource
        if key not in self._quotas or self._quotas[key].reset <= now:
            self._quotas[key] = Quota(resource, 5000 if caller else 60, now + HOUR)
        return self._quotas[key]

    def charge(self, caller: Caller | None, quota: Quota, *, write: bool) -> bool:
        """Count a request or refuse it. Return whether it was counted."""
        if not self._hub.faults.rate_limits or (caller and caller.is_app):
            return False
        payer = _payer(caller)
        if quota.used >= quota.limit:
            who = f"installation ID {payer.id}" if isinstance(payer, Installation) else "this user"
            raise ApiError(403, f"API rate limit exceeded for {who}.")
        if write:
            self._count_write(self._writes[payer])
        quota.used += 1
        return True

    def _count_write(self, times: list[float]) -> None:
        now = self._hub.now().timestamp()
        waits = [times[-n] + window - now for window, n in WRITE_LIMITS.items() if len(times) >= n]
        if (wait := max(waits, default=0)) > 0:
            raise ApiError(
                self._hub.faults.dice.choice([403, 429]),
                "You have exceeded a secondary rate limit and have been temporarily blocked from "
                "content creation. Please retry your request again later.",
                headers={"retry-after": str(math.ceil(wait))},
            )
        times.append(now)
        del times[: -max(WRITE_LIMITS.values())]


def _payer(caller: Caller | None) -> object:
    return caller and (caller.installation or caller.account)
