"""What the soak saw for itself, to hold Dibs's own account against."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Violation:
    check: str
    detail: str


@dataclass
class Record:
    deliveries: set = field(default_factory=set)  # Those that were answered with 202.
    commands: list = field(default_factory=list)  # The ids of the `/dibs` comments.
    grants: set = field(default_factory=set)  # Each is a name and the agent that was told yes.
    holders: dict = field(default_factory=dict)  # Who is at work on what, by their own account.
    gates: dict = field(default_factory=dict)  # Those that Dibs said it had added, by id.
    faults: Counter = field(default_factory=Counter)
    outcomes: Counter = field(default_factory=Counter)
    violations: list = field(default_factory=list)

    def violate(self, check, detail):
        if (violation := Violation(check, detail)) not in self.violations:
            self.violations.append(violation)

    def grant(self, name, agent, is_at_work):
        """`is_at_work` tells, whenever it is asked, whether the agent still relies on its claim."""
        rival, rival_is_at_work = self.holders.get(name, (agent, None))
        if rival != agent and rival_is_at_work():
            self.violate("one holder", f"{name} went to {agent} while {rival} had it")
        self.holders[name] = agent, is_at_work
        self.grants.add((name, agent))

    @property
    def summary(self):
        found = Counter(violation.check for violation in self.violations)
        return "; ".join(
            f"{title}: {', '.join(f'{what} {n}' for what, n in sorted(counts.items())) or 'none'}"
            for title, counts in [
                ("faults", self.faults),
                ("outcomes", self.outcomes),
                ("violations", found),
            ]
        )
