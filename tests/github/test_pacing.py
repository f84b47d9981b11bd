import asyncio
from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.errors import RateLimited
from bot.github.pacing import CEILINGS, HOUR, SPACING, Pacer, Urgency
from bot.store.database import connect
from bot.store.writes import Writes
from tests.clock import ManualClock
from tests.github.notebook import Notebook

LANDING, NOTICE, DISPLAY = Urgency


class PatientClock(ManualClock):
    """Lets other tasks join the line before time moves."""

    async def sleep_until(self, moment):
        await asyncio.sleep(0)
        self.moment = max(self.moment, moment)


async def write_until_shed(pacer, clock, urgency, most=1000):
    moments = []
    for _ in range(most):
        try:
            await pacer.take_turn(urgency)
        except RateLimited:
            break
        moments.append(clock.now())
    return moments


async def test_the_more_urgent_go_first_and_a_long_line_is_put_off():
    pacer = Pacer(PatientClock(), Notebook())
    await pacer.take_turn(DISPLAY)
    order = []

    async def write(name, urgency):
        await pacer.take_turn(urgency)
        order.append(name)

    line = [*((f"label {n}", DISPLAY) for n in range(5)), ("reply", NOTICE), ("merge", LANDING)]
    outcomes = await asyncio.gather(*(write(*each) for each in line), return_exceptions=True)

    assert order == ["merge", "reply", "label 0", "label 1", "label 2"]
    assert [type(outcome) for outcome in outcomes[3:5]] == [RateLimited] * 2


async def test_a_cancelled_write_gives_up_its_place():
    clock = PatientClock()
    pacer = Pacer(clock, Notebook())
    start = clock.now()
    await pacer.take_turn(NOTICE)
    first, second = (asyncio.create_task(pacer.take_turn(NOTICE)) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    await second
    assert clock.now() == start + SPACING


async def test_display_is_shed_first_then_notices():
    clock = ManualClock()
    pacer = Pacer(clock, Notebook())
    counts = [len(await write_until_shed(pacer, clock, u)) for u in (DISPLAY, NOTICE, LANDING)]
    assert counts == [300, 100, 100]


async def test_a_refusal_says_exactly_when_there_is_room():
    clock = ManualClock()
    pacer = Pacer(clock, Notebook())
    moments = await write_until_shed(pacer, clock, NOTICE)
    await pacer.check_budget(100, LANDING)
    with pytest.raises(RateLimited) as limited:
        await pacer.check_budget(103, LANDING)
    assert limited.value.retry_at == moments[2] + HOUR
    clock.moment = limited.value.retry_at
    await pacer.check_budget(103, LANDING)
    with pytest.raises(ValueError, match="never fit"):
        await pacer.check_budget(501, LANDING)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(Urgency), st.integers(1, 400), st.integers(0, 2400))))
def test_no_mix_of_bursts_passes_githubs_limits(bursts):
    async def play():
        clock = ManualClock()
        pacer = Pacer(clock, Notebook())
        moments = []
        for urgency, size, pause in bursts:
            moments += await write_until_shed(pacer, clock, urgency, size)
            clock.advance(seconds=pause)
        return moments

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        moments = runner.run(play())
    assert all(later - earlier >= SPACING for earlier, later in pairwise(moments))
    for limit, window in ((80, timedelta(minutes=1)), (CEILINGS[LANDING], HOUR)):
        assert all(b - a >= window for a, b in zip(moments, moments[limit:], strict=False))


async def test_three_processes_keep_one_pace_and_one_budget(database_url):
    clock = ManualClock()
    async with connect(database_url) as db:
        ledger = Writes(db, 1)
        earlier = [clock.now() - n * SPACING for n in range(490, 0, -1)]
        await db.run("INSERT INTO writes VALUES (1, $1)", earlier)
        pacers = [Pacer(clock, Writes(db, 1)) for _ in range(3)]
        made = await asyncio.gather(*(write_until_shed(p, clock, LANDING) for p in pacers))
        assert sum(map(len, made)) == 10
        await Pacer(clock, Writes(db, 2)).take_turn(DISPLAY)

        clock.advance(hours=1)
        await pacers[0].take_turn(DISPLAY)
        moments = await ledger.read()

    assert (len(moments), moments[0], moments[-1]) == (500, earlier[1], clock.now())
    assert all(later - earlier >= SPACING for earlier, later in pairwise(moments))
