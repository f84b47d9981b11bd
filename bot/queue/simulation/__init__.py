"""Plays a workload through a queueing policy, to measure waits and CI time without any CI."""

from bot.queue.simulation.engine import Policy, PolicyError, simulate
from bot.queue.simulation.figures import Figures, average
from bot.queue.simulation.workload import Workload, WorkloadError, generate, load

__all__ = [
    "Figures",
    "Policy",
    "PolicyError",
    "Workload",
    "WorkloadError",
    "average",
    "generate",
    "load",
    "simulate",
]
