"""All that goes wrong. A process is struck at the moment when the sandbox sees one of its calls."""

import asyncio
import itertools
import os
import signal
from datetime import timedelta
from functools import partial

from bot.store.jobs import Kind

WEATHER = {
    "lose_deliveries": 0.08,
    "repeat_deliveries": 0.05,
    "reorder_deliveries": 0.2,
    "server_errors": 0.02,
    "lose_answers": 0.02,
    "git_errors": 0.005,
    "rate_limits": True,
}
WEATHER_NAMES = {
    "lose_deliveries": "lost delivery",
    "repeat_deliveries": "repeated delivery",
    "reorder_deliveries": "reordered delivery",
    "server_errors": "5xx",
    "lose_answers": "time-out after effect",
    "git_errors": "git error",
}
CALLS = {
    "merge": (Kind.QUEUE, "PUT", "/merge$"),
    "ls-remote": (Kind.QUEUE, "GIT", "service=git-upload-pack"),
    "push": (Kind.QUEUE, "GIT", "/git-receive-pack$"),
    "comment": (Kind.PUBLISH, "POST", "/comments$"),
    "edit": (Kind.PUBLISH, "PATCH", "/comments/"),
    "label": (Kind.PUBLISH, "POST", "/labels$"),
}
# The blow, and what becomes of the call. One with an expired token is the caller's to send again.
STRIKES = [
    ("freeze", "expired"),
    ("kill", "served"),
    ("kill", "late"),
    ("freeze", "served"),
    ("kill", "expired"),
]
LATE_BY = timedelta(seconds=10)  # GitHub works on a request for no longer.
TAKEN_FOR_DEAD_AFTER = timedelta(minutes=1)


class Mishaps:
    def __init__(self, soak, dice, pace):
        self._soak, self._dice, self._pace = soak, dice, pace
        self._faults, self._count = soak.github.faults, soak.record.faults
        self._strikes = {call: itertools.cycle(STRIKES) for call in CALLS}
        self._aimed_at = {"merge"}
        self._thaw_at, self._frozen_at = {}, None
        self.unnoticed = []  # Frozen, with their sessions and locks still standing.
        self._landings_to_spoil = {}
        self._late = set()
        self._upsets = itertools.cycle(
            [
                self._crash_database,
                self._black_out,
                self._throttle,
                self._half_merge,
                self._expire_tokens,
            ]
        )

    def begin(self):
        for call, (_, method, pattern) in CALLS.items():
            self._faults.before(method, pattern, partial(self._strike, call), times=None)

    def end(self):
        self._faults.clear()
        self._thaw(list(self._thaw_at))

    def tally(self):
        self._count.update({WEATHER_NAMES[name]: n for name, n in (+self._faults.struck).items()})
        calls = self._soak.github.calls
        self._count["rate limit"] = sum(call.status in (403, 429) for call in calls)

    def round(self, storming):
        self._thaw([each for each, at in self._thaw_at.items() if at <= self._soak.rounds])
        if not storming:
            return
        vars(self._faults).update(WEATHER)
        for call in CALLS:
            if self._dice.random() < self._pace * (1 if call == "merge" else 0.25):
                self._aimed_at.add(call)
        if self._dice.random() < self._pace:
            next(self._upsets)()

    async def time_out_the_frozen(self):
        """PostgreSQL would end their sessions by itself, but only in real time."""
        if self.unnoticed and not self._late:
            process = self.unnoticed[0]
            await self._soak.clock.sleep_until(self._frozen_at + TAKEN_FOR_DEAD_AFTER)
            if self._landings_to_spoil.pop(process, False) and not self._soak.base.untested():
                self._soak.push_to_main()  # What it was about to land is then untested.
            await self._soak.db.run(
                """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                   WHERE application_name = $1""",
                process.name,
            )
            self.unnoticed.remove(process)

    def serve_late_calls(self):
        """For when the other processes have done all that they can. False if there were none."""
        late = set(self._late)
        for turn in late:
            turn.set()
        return bool(late)

    async def _strike(self, call):
        fleet, (kind, _, _) = self._soak.fleet, CALLS[call]
        process = fleet.running(kind)
        fewest_up = 2 if call == "merge" else 3  # So there is always room to strike a landing.
        if call not in self._aimed_at or process not in fleet.up or len(fleet.up) < fewest_up:
            return
        self._aimed_at.remove(call)
        blow, fate = next(self._strikes[call])
        self._count[f"{blow} at {call}"] += 1
        if blow == "kill":
            fleet.kill(process)
        else:
            fleet.freeze(process)
            self._frozen_at = self._soak.clock.now()
            self._thaw_at[process] = self._soak.rounds + self._dice.randint(1, 2)
            self._landings_to_spoil[process] = call == "merge" and fate == "expired"
            self.unnoticed.append(process)
        if fate == "expired":
            self._expire_tokens()
        elif fate == "late":
            await self._hold_back()

    async def _hold_back(self):
        clock, turn = self._soak.clock, asyncio.Event()
        until = clock.now() + LATE_BY
        self._late.add(turn)
        while not (turn.is_set() or self.unnoticed) and clock.now() < until:  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        self._late.remove(turn)

    def _thaw(self, processes):
        for process in processes:
            self._soak.fleet.thaw(process)
            del self._thaw_at[process]

    def _crash_database(self):
        """It stops without a checkpoint, and recovers from its log when it is started again."""

        async def crash():
            if postmaster := self._soak.postmaster():
                self._count["database crash"] += 1
                os.kill(postmaster, signal.SIGQUIT)

        self._faults.before("POST", "/graphql$", crash)  # In the midst of some job.

    def _expire_tokens(self):
        self._count["token expiry"] += 1
        self._soak.github.revoke(lambda caller: caller.installation is not None)

    def _black_out(self):
        self._count["round without deliveries"] += 1
        self._faults.lose_deliveries = 1

    def _throttle(self):
        method, status = self._dice.choice(["PUT", "POST", "GET"]), self._dice.choice([403, 429])
        message = "You have exceeded a secondary rate limit."
        self._faults.fail(method, "^/repos/acme/shop/", status=status, message=message)

    def _half_merge(self):
        """The next merge lands, fails, and leaves its pull request open."""
        self._faults.merge_leaves_pull_open = True
