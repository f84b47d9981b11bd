from tests.life import Variant, live, stop_reconciling


async def test_a_life_costs_at_most_25_calls_and_3_notifications(world):
    await stop_reconciling(world)
    first = await live(world, Variant(protected=True, behind=True, way="API"))
    later = await live(world, Variant(protected=True, behind=True, way="label"))

    assert first.charged.total() <= 27  # It has no ETags, and opens the candidate pull request.
    assert later.charged.total() <= 25
    assert first.notifications == later.notifications == 2
