"""Playing a simulator's workload through the real app and the sandbox, on the test clock."""

import random
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from statistics import mean

from bot.queue.candidates import is_candidate


@dataclass
class Played:
    mean_wait_minutes: float
    merged: int
    hours: float
    calls: Counter
    throttled: int


async def play(world, workload, seed=0, limited=False):
    """Every pull request is open, and has passed its own checks, before the first is queued."""
    dice, ci, clock = random.Random(seed), world.github.ci, world.clock
    numbers, endings = {}, {}

    def script(job):
        if not is_candidate(job.branch):
            return "success"
        present = {int(path.removesuffix(".change")) for path in job.files if ".change" in path}
        bad = any(
            pull.broken or present.intersection(pull.clashes_with)
            for pull in workload.pulls
            if pull.number in present
        )
        fails = bad or dice.random() < workload.ci.flake_rate
        seconds = workload.ci.median_seconds * dice.lognormvariate(0, workload.ci.sigma)
        seconds *= dice.uniform(0.3, 1) if fails else 1
        endings[job] = clock.now() + timedelta(seconds=seconds), "failure" if fails else "success"
        return None

    ci.script = script
    await world.configure(f"queue: {{slots: {workload.ci.slots}}}")
    for pull in workload.pulls:
        numbers[pull.number] = await world.writer.open_pull(
            files={f"{pull.number}.change": "new\n"}
        )
    await world.admin.commit("main", {"NEWS": "So that none of them holds the tip.\n"})
    await world.advance(hours=1)
    if limited:
        world.github.faults.rate_limits = True
        await world.restart()
    await world.reconcile()

    start, first_call = clock.now(), len(world.calls())
    queued_at = {pull.number: start + timedelta(seconds=pull.queued_at) for pull in workload.pulls}
    arrivals = sorted(queued_at, key=queued_at.get)
    while arrivals or await world.db.value("SELECT count(*) FROM entries"):
        moments = [endings[job][0] for job in ci.running] + [queued_at[n] for n in arrivals[:1]]
        moments.append(await world.db.value("SELECT min(due_at) FROM jobs"))
        clock.moment = max(clock.now(), min(moments))
        async with world.hurrying():
            while arrivals and queued_at[arrivals[0]] <= clock.now():
                await world.writer.comment(numbers[arrivals.pop(0)], "/dibs queue")
            for job in [job for job in ci.running if endings[job][0] <= clock.now()]:
                if job in ci.running:
                    await ci.finish(job, endings[job][1])
            await world.server.worker.tick()

    landed = {event.data["pull"]: event.at for event in await world.events("queue.landed")}
    waits = [landed[numbers[n]] - at for n, at in queued_at.items() if numbers[n] in landed]
    calls = world.calls()[first_call:]
    return Played(
        mean_wait_minutes=mean(wait.total_seconds() for wait in waits) / 60,
        merged=len(waits),
        hours=(clock.now() - start) / timedelta(hours=1),
        calls=Counter(f"{call.method} {_route(call.path)}" for call in calls),
        throttled=sum(call.status in (403, 429) for call in calls),
    )


def _route(path):
    return "/".join("N" if part.isdecimal() else part for part in path.split("/"))
