"""Models of GitHub's and Trunk's merge queues: their published policies, not the products.

Both are trains of cumulative builds in arrival order. Trunk's docs do not say who has first call
on the slots, or where a cleared batch rejoins; here the train has, and it rejoins at the back.
"""

from msgspec import Struct

from bot.queue.planner.model import Ejection, Members, Plan, Pull, Situation
from bot.queue.simulation.cars import Bisection, Car


class Settings(Struct, frozen=True):
    batch: int = 4  # A car starts when it holds this many,
    wait: float = 0  # or when one of them has been queued for this many seconds.
    optimistic: bool = True  # A pass lands the cars ahead too, whatever their own results.
    depth: int = 0  # A failed head waits for this many running successors, in case it flaked.
    skip: bool = True  # Bisection splits the last half at once, since it must hold the failure.
    main: float = 1.0  # The share of the slots that the train may use,
    side: float = 1.0  # and that bisection may, of those left.

    def __str__(self) -> str:
        return (
            f"batches of up to {self.batch}, {self.wait:g} s to fill one, "
            f"failure depth {self.depth}, {self.main:.0%} of the slots for the train "
            f"and {self.side:.0%} for bisection, which {'skips' if self.skip else 'repeats'} "
            "a known failure"
        )


GITHUB = Settings(batch=1, optimistic=False)


class Train:
    """A policy. It keeps its own state, so each simulation needs a new one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.waiting: list[Pull] = []
        self.cars: list[Car] = []
        self.bisections: list[Bisection] = []
        self.newest = 0

    def __call__(self, situation: Situation) -> Plan:
        self.observe(situation)
        return self.land() or self.drop_failed_head() or self.bisect() or self.build(situation)

    def parts(self) -> list[Car]:
        return [part for bisection in self.bisections for part in bisection.parts]

    def observe(self, situation: Situation) -> None:
        if situation.pulls and situation.pulls[-1].id > self.newest:
            self.waiting += (pull for pull in situation.pulls if pull.id > self.newest)
            self.newest = situation.pulls[-1].id
        self.bisections = [bisection for bisection in self.bisections if bisection.parts]
        latest = {build.members: build for build in situation.builds}
        for car in self.cars + self.parts():
            car.follow(latest)

    def land(self) -> Plan | None:
        for place, car in enumerate(self.cars if self.settings.optimistic else self.cars[:1]):
            if car.build and car.passed:
                del self.cars[: place + 1]
                for bisection in self.bisections:
                    bisection.base_moved()
                return Plan(land=car.build.id)
        return None

    def drop_failed_head(self) -> Plan | None:
        if not self.cars or not self.cars[0].failed:
            return None
        head, *behind = self.cars
        if any(car.running for car in behind[: self.settings.depth]):
            return None
        self.cars = []
        self.waiting[:0] = (pull for car in behind for pull in car.pulls)
        if len(head.pulls) == 1:
            return ejecting(head.pulls[0])
        self.bisections.append(Bisection(head.pulls, self.settings.skip))
        return None

    def bisect(self) -> Plan | None:
        for bisection in self.bisections:
            if culprit := bisection.settle(self.waiting):
                return ejecting(culprit)
        return None

    def build(self, situation: Situation) -> Plan:
        train = [car for car in self.cars if car.running]
        side = [part for part in self.parts() if part.running]
        wanted = {car.build.id for car in train + side if car.build}
        cancel = tuple(b.id for b in situation.builds if b.passed is None and b.id not in wanted)

        def room(share: float, held: int, starting: int = 0) -> int:
            free = situation.slots - len(wanted) - starting
            return min(free, max(1, round(share * situation.slots)) - held)

        start, wake_at = self.couple(room(self.settings.main, len(train)), situation.now)
        limit = len(start) + room(self.settings.side, len(side), len(start))
        if self.bisections and len(start) < limit:
            queued = {pull.id for pull in situation.pulls}
            for bisection in self.bisections:
                start += bisection.start(limit - len(start), queued)
        return Plan(cancel=cancel, start=tuple(start), wake_at=wake_at)

    def couple(self, limit: int, now: float) -> tuple[list[Members], float | None]:
        """Adds up to `limit` cars. Returns their builds, and when the next car is due."""
        if not self.settings.depth and any(car.failed for car in self.cars):
            return [], None  # It takes a failure at its word, and so builds nothing on top of one.
        start: list[Members] = []
        while self.waiting and len(start) < limit:
            batch = self.waiting[: self.settings.batch]
            due = min(pull.queued_at for pull in batch) + self.settings.wait
            if len(batch) < self.settings.batch and now < due:
                return start, due
            del self.waiting[: len(batch)]
            ahead = [pull for car in self.cars for pull in car.pulls]
            start.append(tuple(pull.id for pull in ahead + batch))
            self.cars.append(Car(batch, start[-1]))
        return start, None


def ejecting(pull: Pull) -> Plan:
    return Plan(eject=(Ejection(pull.id, builds=()),))
