"""Plays workloads through the planner, and keeps what it saw and answered."""

from msgspec.structs import replace

from bot.queue.planner import plan
from bot.queue.simulation.engine import Simulation
from bot.queue.simulation.workload import CI, Workload

RUN = 600  # Seconds of CI.


def workload(*pulls, slots=2):
    return Workload(CI(slots, RUN), pulls)


class Watch:
    """`dress` gives pull requests the traits that a workload lacks. Ids count arrivals from 1."""

    def __init__(self, workload, dress=lambda pull, now: pull, seed=0):
        self.dress = dress
        self.turns, self.landed_at, self.ejections = [], {}, {}
        self.simulation = Simulation(workload, seed)

    def play(self):
        self.figures = self.simulation.run(self.policy)
        self.landed_at = {landing.pull: landing.at for landing in self.simulation.landed}
        return self

    def policy(self, situation):
        pulls = tuple(self.dress(pull, situation.now) for pull in situation.pulls)
        situation = replace(situation, pulls=pulls)
        decision = plan(situation)
        self.turns.append((situation, decision))
        self.ejections |= {ejection.pull: ejection for ejection in decision.eject}
        return decision


def watch(*arguments, **options):
    return Watch(*arguments, **options).play()
