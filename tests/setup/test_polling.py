from collections import Counter
from datetime import timedelta

import pytest

from bot import cadence
from bot.github.news import Quota


@pytest.fixture
async def laptop(world, restart_with):
    await restart_with(webhook_secret="")
    world.github.faults.lose_deliveries = 1
    await world.advance(seconds=15)
    return world


async def test_a_queued_pull_request_lands_well_before_the_usual_reconcile(laptop):
    number = await laptop.writer.open_pull()
    await laptop.writer.comment(number, "/dibs queue")
    for _ in range(3):
        await laptop.advance(seconds=15)

    assert await laptop.merged(number) == [number]


async def test_a_push_brings_the_config_and_the_rules(laptop):
    files = {".github/dibs.yml": "bots: [helper]", "AGENTS.md": "Be brief.\n"}
    tip = await laptop.admin.commit("main", files)
    await laptop.advance(seconds=15)

    assert len(await laptop.events("config.changed")) == 1
    assert await laptop.db.column(str, "SELECT tip FROM libraries") == [tip]


async def test_a_push_renews_the_claim_on_its_branch(laptop):
    issue = await laptop.admin.open_issue()
    await laptop.agent("ada")(f"claim {issue} --branch work")
    expiry = "SELECT max(expires_at) FROM claims"
    before = await laptop.db.value(expiry)
    await laptop.writer.commit("work", {"a.txt": "a\n"})
    await laptop.advance(seconds=15)

    assert await laptop.db.value(expiry) == before + timedelta(seconds=15)


async def test_the_end_of_a_run_opens_its_gate(laptop):
    issue = await laptop.admin.open_issue()
    script, laptop.github.ci.script = laptop.github.ci.script, lambda job: None
    await laptop.writer.open_pull()
    [run] = (await laptop.writer.get("/actions/runs"))["workflow_runs"]
    await laptop.writer.comment(issue, f"/dibs gate add gh:run {run['id']}")
    await laptop.advance(seconds=15)
    assert await laptop.labels(issue) == {"dibs:blocked"}

    laptop.github.ci.script = script
    for action in ("cancel", "rerun"):
        await laptop.writer.do("POST", f"/actions/runs/{run['id']}/{action}")
    await laptop.advance(seconds=15)

    assert await laptop.labels(issue) == set()


async def test_while_nothing_changes_polls_cost_no_quota(laptop):
    await laptop.writer.open_pull(draft=True)
    for minutes in (1, 11, 1):
        await laptop.advance(minutes=minutes)
    before = len(laptop.calls())

    for _ in range(4):
        await laptop.advance(seconds=15)

    polls = [call for call in laptop.calls()[before:] if call.path != "/rate_limit"]
    assert len(polls) >= 8
    assert [call for call in polls if call.status != 304] == []


async def test_polls_stop_short_of_the_rate_limit_until_it_is_renewed(laptop, monkeypatch):
    renewal = int(laptop.clock.now().timestamp()) + 180

    async def quotas(client):
        return [Quota(5000, 1999 if laptop.clock.now().timestamp() < renewal else 5000, renewal)]

    monkeypatch.setattr("bot.github.news.quotas", quotas)
    issue = await laptop.admin.open_issue()
    await laptop.writer.comment(issue, "/dibs claim")
    await laptop.advance(minutes=2)
    assert await laptop.labels(issue) == set()

    await laptop.advance(seconds=75)
    assert await laptop.labels(issue) == {"dibs:claimed"}


async def test_a_config_file_or_a_command_starts_a_dormant_repository(laptop):
    await laptop.github.add_repository("acme/docs", roles={"writer": "write"})
    await laptop.github.add_repository("acme/site", roles={"writer": "write"})
    laptop.github.install("acme")
    for _ in range(2):
        await laptop.advance(seconds=30)
    active = "SELECT count(*) FROM repositories WHERE active"
    assert await laptop.db.value(active) == 1

    docs, site = (laptop.person("writer", f"acme/{name}") for name in ("docs", "site"))
    await docs.commit("main", {".github/dibs.yml": "bots: []"})
    await site.comment(await site.open_issue(), "/dibs claim")
    await laptop.advance(seconds=15)

    assert await laptop.db.value(active) == 3


@pytest.mark.parametrize("count", [1, 200, 5000])
def test_however_many_repositories_there_are_they_are_spread_over_the_round(count, clock):
    now = clock.now()
    period = cadence.QUIET_POLL.among(count)
    waits = [cadence.QUIET_POLL.turn(id, count, now) - now for id in range(1000, 1000 + count)]

    assert timedelta(0) < min(waits) <= max(waits) <= period
    assert max(Counter(wait // timedelta(minutes=1) for wait in waits).values()) < 150
    assert count * timedelta(hours=1) / cadence.BUSY_POLL.among(count) <= 720
