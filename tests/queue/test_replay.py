import msgspec

from bot.queue import planner
from bot.queue.planner.model import Plan, Situation


async def test_every_decision_replays_from_the_event_log(world, bench):
    await bench.queue_together(*await bench.open("one", "CLASHES NEWS", "three"))

    decisions = [event.data for event in await world.events("queue.planned")]
    assert len(decisions) > 3
    for decision in decisions:
        situation = msgspec.convert(decision["situation"], Situation)
        assert planner.plan(situation) == msgspec.convert(decision["plan"], Plan)
