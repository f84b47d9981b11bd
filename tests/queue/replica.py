"""Playing a simulator's workload through the real app and the sandbox, on the test clock."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from statistics import mean

from bot.queue.candidates import is_candidate
from bot.queue.simulation.runners import Runners


@dataclass
class Played:
    mean_wait_minutes: float
    merged: int
    hours: float
    calls: Counter
    throttled: int


async def play(world, workload, seed=0, limited=False):
    """Every pull request is open, and has passed its own checks, before the first is queued."""
    ci, clock, runners = world.github.ci, world.clock, Runners(workload, seed)
    git, numbers, endings = world.repository.git, {}, {}

    def changes_in(commit):
        return {int(path.split(".")[0]) for path, _ in git.entries(commit) if ".change" in path}

    def script(job):
        """The simulator's own CI decides, so that the same builds have the same luck in both."""
        if not is_candidate(job.branch):
            return "success"
        runners.base = changes_in(git.branch("main"))
        runners.start(0, changes_in(job.sha) - runners.base, now=0)
        run = runners.running.pop(0)
        ends_at = clock.now() + timedelta(seconds=run.ends_at)
        endings[job] = ends_at, "success" if run.passes else "failure"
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
