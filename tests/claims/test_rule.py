from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.claims.model import Claim, Resource, Ruling, rule
from bot.people import Agent

names = st.sampled_from(["", "one", "two"])
agents = st.builds(Agent, st.sampled_from(["a", "b"]), names, st.sampled_from([None, 1, 2]))


def held_by(agent, lent_by=None):
    since = datetime(2030, 1, 1, tzinfo=UTC)
    return Claim(1, Resource.of_task("9"), agent, True, since, agent.pull, lent_by)


@pytest.mark.parametrize(
    ("holder", "lent_by", "claimant", "ruling"),
    [
        (("", None), None, ("", 1), Ruling.INHERITED),
        (("", None), None, ("one", 1), Ruling.INHERITED),
        (("one", None), None, ("", 1), Ruling.INHERITED),
        (("one", None), None, ("one", 1), Ruling.INHERITED),
        (("one", None), None, ("One", 1), Ruling.HELD_BY_ANOTHER),
        (("one", None), None, ("", None), Ruling.HELD_BY_ANOTHER),
        (("", 1), None, ("", 2), Ruling.HELD_BY_ANOTHER),
        (("one", 1), None, ("one", None), Ruling.ALREADY_YOURS),
        (("one", 1), None, ("one", 2), Ruling.ALREADY_YOURS),
        (("", 1), "one", ("one", 2), Ruling.TAKEN_BACK),
        (("", 1), "one", ("two", 2), Ruling.HELD_BY_ANOTHER),
    ],
)
def test_within_one_login(holder, lent_by, claimant, ruling):
    assert rule(held_by(Agent("a", *holder), lent_by), Agent("a", *claimant)) is ruling


@settings(derandomize=True)
@given(agents, agents, st.sampled_from([None, "one"]))
def test_a_held_claim_is_never_granted_and_never_changes_login(owner, claimant, lent_by):
    ruling = rule(held_by(owner, lent_by), claimant)

    assert ruling is not Ruling.GRANTED
    assert owner.login == claimant.login or ruling is Ruling.HELD_BY_ANOTHER
    assert owner != claimant or ruling is Ruling.ALREADY_YOURS
