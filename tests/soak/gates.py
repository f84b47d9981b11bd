"""The gates that agents add, each with the truth of its condition, read from the sandbox."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta


@dataclass
class Gate:
    pull: object
    arguments: dict
    holds: Callable[[], bool]
    is_decided: Callable[[], bool] = lambda: True  # If it does not hold then, it never will.
    waived: bool = False  # Its agent has asked to resolve it.


def human(soak, pull):
    return Gate(pull, {"kind": "human"}, lambda: False)


def timer(soak, pull):
    due = soak.clock.now() + timedelta(minutes=12)

    def is_due():
        return soak.clock.now() >= due

    return Gate(pull, {"kind": "timer", "target": "12m"}, is_due, is_due)


def on_issue(soak, pull):
    issue = soak.shop.open_issue(pull.user, f"Decide about {pull.title}")

    def decide():
        soak.shop.close(issue)
        return True

    arguments = {"kind": "gh:issue", "target": str(issue.number)}
    return Gate(pull, arguments, lambda: issue.state == "closed", decide)


def on_pull(soak, pull):
    """Only ever on an older one, so that no two wait for each other."""
    older = [a.pull for a in soak.agents if a.pull and a.pull.number < pull.number]
    if not older:
        return human(soak, pull)
    other = max(older, key=lambda each: each.number)
    arguments = {"kind": "gh:pr", "target": str(other.number)}
    return Gate(pull, arguments, lambda: bool(other.merged_at), lambda: other.state == "closed")


def on_run(soak, pull):
    runs = [run for run in soak.shop.repository.runs if run.actor is not soak.shop.bot]
    going = [run for run in runs if not run.conclusion] or runs
    run = going[pull.number % len(going)]
    if run.number % 2:
        soak.base.silent_runs.add(run.id)
    arguments = {"kind": "gh:run", "target": str(run.id)}
    return Gate(pull, arguments, lambda: run.conclusion == "success", lambda: bool(run.conclusion))


KINDS = human, timer, on_issue, on_pull, on_run, on_run  # A run ends with no trace on any thread.
