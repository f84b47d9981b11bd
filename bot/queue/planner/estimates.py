"""When each pull request will probably land."""

import numpy as np

from bot.queue.planner import base
from bot.queue.planner.beliefs import Beliefs
from bot.queue.planner.evidence import Evidence
from bot.queue.planner.forecast import Forecast, Stakes
from bot.queue.planner.model import Situation

YIELD = 0.3  # Under load, a build lands this share of a run of good pull requests.


def estimate(situation: Situation) -> dict[int, float]:
    """For those that may land, supposing that they are good. Nobody can say on a red base."""
    evidence = Evidence(situation)
    if base.red(evidence) or not evidence.ready:
        return {}
    beliefs, habits = Beliefs(evidence), evidence.habits
    stakes = Stakes(beliefs, evidence.ready)
    runs = [beliefs.run(build) for build in evidence.running]
    times = Forecast(stakes, runs).landing_times()
    next_slot = min(run.ends.mean() for run in runs) if len(runs) >= situation.slots else 0
    pace = situation.slots * max(1, YIELD / habits.bad_rate)
    estimates, backlog = {}, 0.0
    for pull in evidence.in_landing_order(list(evidence.ready)):
        place = beliefs.place[pull]
        missed = times[place] >= stakes.horizon
        failed_at = max((run.ends.mean() for run in runs if run.members[place]), default=0)
        good = ~beliefs.bad[place]
        # Builds flake, and a suspect must clear its name however good it is.
        tries = (2 - good.mean()) / (1 - habits.flake_rate)
        later = max(next_slot, failed_at) + tries + backlog / pace
        backlog += missed.mean()
        wait = np.where(missed, later, times[place])[good].mean() if good.any() else later
        estimates[pull] = situation.now + float(wait) * habits.seconds
    return estimates
