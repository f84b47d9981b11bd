"""A pull request's whole life, from draft to merged, and all that Dibs spends on it."""

import re
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from itertools import product

from tests.queue.bench import Bench

MINUTES_OF_CI = 5
MINUTES_BETWEEN_STEPS = 10
_MENTION = re.compile(r"(?<!\w)@\w")
_CODE = re.compile(r"`[^`]*`")


@dataclass(frozen=True)
class Variant:
    protected: bool  # It needs a passing check and an approval.
    behind: bool  # The base moves before it is queued, so it needs a candidate.
    way: str

    def __str__(self):
        guard = "protected" if self.protected else "unprotected"
        return f"{guard}, {'behind' if self.behind else 'up to date'}, by {self.way}"


VARIANTS = [
    Variant(*each) for each in product((False, True), (False, True), ("label", "comment", "API"))
]


@dataclass(frozen=True)
class Bill:
    charged: Counter  # The calls that count against the installation's quotas, by route.
    free: int  # 304s, and calls as the app itself, such as for a token.
    writes: int
    notifications: int  # New comments and their mentions, on the pull request and its issue.

    @classmethod
    def of(cls, world, comments=()):
        calls = world.calls()
        charged = [call for call in calls if call.status != 304 and "/app/" not in call.path]
        mentions = sum(len(_MENTION.findall(_CODE.sub("", each["body"]))) for each in comments)
        return cls(
            Counter(f"{call.method} {_route(call.path)}" for call in charged),
            free=len(calls) - len(charged),
            writes=len(world.writes()),
            notifications=len(comments) + mentions,
        )


async def stop_reconciling(world):
    await world.db.run("DELETE FROM jobs WHERE kind IN ('reconcile', 'survey', 'redelivery')")


async def live(world, variant):
    """It is opened, pushed to twice, marked ready, pushed to again, queued and merged."""
    writer = world.writer
    name = sha256(next(world.names).encode()).hexdigest()[:12]  # Like no earlier life's.
    issue = await world.admin.open_issue(f"Fault in {name}")
    if variant.protected:
        await Bench(world).protect("tests", reviews=1)
    await world.advance(hours=2)  # No token, role or rule is remembered.
    world.github.calls.clear()
    world.github.ci.script = lambda job: None

    pull = await writer.open_pull(name, {name: f"{name}\n"}, body=f"Closes #{issue}", draft=True)
    for step in ("1\n", "2\n", None, "3\n"):
        await wait(world, MINUTES_BETWEEN_STEPS)
        await (writer.push(pull, {name: name + step}) if step else writer.mark_ready(pull))
    await wait(world, MINUTES_BETWEEN_STEPS)
    if variant.protected:
        await world.admin.review(pull)
    if variant.behind:
        await world.admin.commit("main", {"NEWS": name})
    await _queue(world, pull, variant.way)
    await wait(world, MINUTES_BETWEEN_STEPS)

    assert await world.merged(pull) == [pull]
    assert await world.status(pull) == "This is merged."
    assert await world.status(issue) == "This is closed."
    assert await world.labels(pull) == await world.labels(issue) == set()
    return Bill.of(world, await world.bot_comments(pull) + await world.bot_comments(issue))


async def wait(world, minutes):
    for _ in range(minutes // MINUTES_OF_CI):
        await world.advance(minutes=MINUTES_OF_CI)
        for job in list(world.github.ci.running):
            await world.github.ci.finish(job, "success")
        await world.settle()


async def _queue(world, pull, way):
    if way == "label":
        await world.writer.label(pull, "dibs:queued")
    elif way == "comment":
        await world.writer.comment(pull, "/dibs queue")
    else:
        await world.agent("ada")(f"queue {pull}")


def _route(path):
    return re.sub(r"/\d+\b", "/N", path.removeprefix("/repos/acme/shop"))
