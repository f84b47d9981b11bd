import asyncio
from datetime import datetime, timedelta
from types import SimpleNamespace

from handlers.playground import REPOSITORY, settings_for
from handlers.server import serving
from tests.caller import Caller


async def held(world):
    claims = (await world.agent(login="reader")("claims")).claims
    return {claim.name: claim.agent.name for claim in claims if claim.held}


def left(world, lease):
    return datetime.fromisoformat(lease.expires_at) - world.clock.now()


async def test_three_agents_that_share_a_login_make_one_holder(world):
    issue = await world.admin.open_issue()
    agents = [world.agent(name) for name in ("one", "two", "three")]

    answers = await asyncio.gather(*(agent.send(f"claim {issue}") for agent in agents))

    [winner] = [answer for answer in answers if answer.status == 200]
    [lease] = winner.claims
    assert [answer.holder for answer in answers if answer.status == 409] == [lease, lease]
    again = await world.agent(lease.agent.name)(f"claim {issue}")
    assert (winner.outcome, again.outcome) == ("granted", "already_yours")


async def test_a_dead_holders_claim_expires_quietly_and_its_next_call_restores_it(world):
    issue, ada = await world.admin.open_issue(), world.agent("ada")
    await ada(f"claim {issue} --path src/")
    await world.advance(minutes=29)
    assert await held(world) == {str(issue): "ada"}

    await world.advance(minutes=1)
    assert await held(world) == {}
    assert await world.labels(issue) == set()
    assert await world.news(issue) == []

    answer = await ada("claims")
    assert answer.news == [
        f"Your claim on #{issue} had expired. Nobody took it, so it is yours again."
    ]
    assert answer.claims[0].paths == ["src/**"]
    assert (await ada("claims")).news == []


async def test_expiry_frees_the_paths_and_the_old_holder_learns_who_has_the_task(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    await ada("claim bd-1 --path src/** --ttl 5s")
    await world.advance(seconds=5)
    assert (await ben("claim bd-1 --path src/a.py --strict")).overlaps == []

    refusal = await ada("renew bd-1", status=409)

    assert "has expired. `bd-1` is claimed by `ben`" in refusal.news[0]
    assert await held(world) == {"bd-1": "ben"}


async def test_a_lapsed_claim_on_finished_work_is_not_restored(world):
    ada = world.agent("ada")
    await ada("claim bd-1")
    await world.advance(hours=1)
    await world.admin.merge(await world.admin.open_pull(body="Task: bd-1"))

    assert (await ada("claims")).news == ["Your claim on `bd-1` has expired."]
    assert await held(world) == {}


async def test_only_the_holders_own_calls_renew(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    await ada("claim bd-1")
    await ben("claim bd-2")
    await world.advance(minutes=20)
    await ada("status")
    await world.agent("ben", login="admin")("status")
    await world.agent("ben", token=world.github.add_token("writer", read_only=True))("status")
    assert "Only its holder can renew it." in await ada.refused("renew bd-2")
    await world.advance(minutes=20)

    assert await held(world) == {"bd-1": "ada"}
    [lease] = (await ada("renew --ttl 3d")).claims
    assert left(world, lease) == timedelta(days=3)


async def test_pushes_renew_before_and_after_there_is_a_pull_request(world):
    issue, ada = await world.admin.open_issue("Crash on `empty` config!"), world.agent("ada")
    branch = (await ada(f"claim {issue} --new-branch")).branch
    assert branch == f"agent/{issue}-crash-on-empty-config"
    await world.writer.commit(branch, {"a": "1"})
    await world.advance(minutes=20)
    await world.writer.commit(branch, {"a": "2"})
    await world.advance(minutes=20)
    assert await held(world) == {str(issue): "ada"}

    pull = await world.writer.open_pull(branch=branch, draft=True)
    await world.advance(hours=23)
    await world.writer.push(pull, {"a": "3"})
    await world.advance(hours=23)
    assert await held(world) == {str(issue): "ada"}

    await world.advance(hours=1)
    assert await held(world) == {}
    await world.writer.push(pull, {"a": "4"})
    assert await held(world) == {str(issue): "ada"}


async def test_a_lease_does_not_run_out_while_its_holder_has_to_wait(world):
    admin, sheltered = world.agent(login="admin"), {n: n for n in ("gated", "queued", "in-review")}
    _, queued, in_review = [
        await world.writer.open_pull(body=f"Task: {name}\nAgent: {name}", draft=name != "in-review")
        for name in sheltered
    ]
    await admin("gate add human --blocks gated")
    await admin(f"queue {queued}")
    await world.advance(days=3)
    await world.advance(hours=23)
    assert await held(world) == sheltered

    await admin("gate resolve 1")
    await admin(f"unqueue {queued}")
    await world.admin.review(in_review, "REQUEST_CHANGES")
    await world.advance(hours=23)
    assert await held(world) == sheltered
    await world.advance(hours=1)
    assert await held(world) == {}


async def test_a_short_lease_in_review_does_not_poll_github(world):
    await world.writer.open_pull(body="Task: bd-1\nAgent: ada")
    await world.agent("ada")("renew --ttl 1s")
    before = len(world.calls())
    for _ in range(5):
        await world.advance(seconds=1)

    assert (await held(world), len(world.calls()) - before) == ({"bd-1": "ada"}, 1)


async def test_time_without_a_server_does_not_count(world):
    await world.agent("ada")("claim bd-1")
    await world.advance(minutes=20)
    await world.stop()
    world.clock.advance(hours=5)
    await world.start()
    await world.settle()

    await world.advance(minutes=9)
    assert await held(world) == {"bd-1": "ada"}
    await world.advance(minutes=1)
    assert await held(world) == {}


async def test_waiters_are_served_by_priority_and_then_arrival(world):
    ada, ben, cy, di = map(world.agent, ["ada", "ben", "cy", "di"])
    await ada("claim bd-1")
    async with (
        ben.waiting("claim bd-1 --wait") as second,
        cy.waiting("claim bd-1 --wait") as third,
        di.waiting("claim bd-1 --wait --priority high") as first,
    ):
        for holder, waiter in [(ada, first), (di, second), (ben, third)]:
            assert not waiter.done()
            await holder("release bd-1")
            answer = await waiter
            assert answer.outcome == "granted"
            assert left(world, answer.claims[0]) == timedelta(minutes=30)


async def test_a_waiter_that_hangs_up_or_times_out_leaves_the_line(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    await ada("claim bd-1")
    cursor = (await ada("watch")).cursor
    async with ben.waiting("claim bd-1 --wait"):
        assert len((await ada("claims")).claims) == 2
    await ada(f"watch --kind claim.ended --after {cursor}")
    late = await ben("claim bd-1 --wait --timeout 1s", status=408)

    assert late.error == "timed_out"
    assert len((await ada("claims")).claims) == 1


async def test_a_waiter_keeps_its_place_through_a_restart_but_not_if_it_falls_silent(world):
    ada, ben, cy = map(world.agent, ["ada", "ben", "cy"])
    await ada("claim bd-1")
    async with ben.waiting("claim bd-1 --wait") as one, cy.waiting("claim bd-1 --wait") as two:
        await world.restart()
        assert [(await waiter).status for waiter in (one, two)] == [202, 202]
    await world.advance(seconds=30)
    async with cy.waiting("claim bd-1 --wait") as two:
        await ada("release")
        assert await held(world) == {"bd-1": "ben"}
        await world.advance(seconds=15)
        assert (await two).outcome == "granted"


async def test_a_comment_can_get_in_line(world):
    issue, ada = await world.admin.open_issue(), world.agent("ada")
    await ada(f"claim {issue}")
    await world.admin.comment(issue, "/dibs claim --wait")
    await world.advance(minutes=30)

    waiting, claimed = await world.news(issue)
    assert waiting.endswith("You are number 1 in line.")
    assert claimed.endswith("so it is now yours.")


async def test_a_forced_release_is_logged_and_the_holder_is_told(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    await ada("claim bd-1")
    for caller in (ben, world.agent()):
        assert "Only its holder" in await caller.refused("release bd-1")

    await ben("release bd-1 --force")

    answer = await ada("log --kind claim.ended")
    assert answer.news[0].startswith("**Released.** `writer` ended the claim of `ada`")
    assert answer.events[0].data.cause == "forced"
    assert await held(world) == {}


async def test_a_branch_has_one_holder_and_is_never_given_to_a_second_agent(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    first = (await ada("claim bd-1 --new-branch")).branch
    assert "is in use" in await ben.refused(f"claim --branch {first}")
    await ada("release")
    assert (await ben("claim bd-1 --new-branch")).branch == f"{first}-2"
    await ben("release")
    assert (await ada("claim bd-1 --new-branch")).branch == first == "agent/bd-1"


async def test_a_contested_pull_request_cannot_be_queued_until_it_has_the_claim(world):
    issue = await world.admin.open_issue()
    await world.writer.open_pull(body=f"Fixes #{issue}")
    second = await world.admin.open_pull(body=f"Fixes #{issue}")
    admin = world.agent(login="admin")

    assert f"`/dibs release {issue} --force`" in await admin.refused(f"queue {second}")
    await world.admin.comment(second, f"/dibs release {issue} --force")
    await admin(f"queue {second}")
    assert await world.merged(second)


async def test_an_agent_finishes_its_pull_request_before_taking_new_work(world):
    ada = world.agent("ada")
    pull = await world.writer.open_pull(body="Task: bd-1\nAgent: ada", draft=True)
    assert f"has yet to finish #{pull}." in await ada.refused("claim bd-2")
    await ada("claim bd-1 --path src/")

    await ada(f"queue {pull}")
    await ada("claim bd-2")
    await ada(f"unqueue {pull}")
    await ada.refused("claim bd-3")
    await world.configure("claims: {max_open_pulls: 2}")
    await ada("claim bd-3")


async def test_a_merge_ends_the_agents_claims_and_closes_out_the_task(world):
    issue, ada = await world.admin.open_issue(), world.agent("ada")
    await ada(f"claim {issue}")
    await ada("claim --path docs/")
    await world.writer.merge(await world.writer.open_pull(body=f"Task: {issue}\nAgent: ada"))

    assert await held(world) == {}
    assert "has merged" in await world.agent("ben").refused(f"claim {issue}")
    await world.advance(seconds=2)
    assert (await world.admin.get(f"/issues/{issue}"))["state"] == "closed"

    await world.admin.edit(issue, state="open")
    await world.agent("ben")(f"claim {issue}")


async def test_many_claimants_through_two_servers_make_one_winner(world):
    settings = settings_for(world.github, world.database_url, world.folder)
    async with serving(settings, world.clock) as server:
        elsewhere = SimpleNamespace(http=world.http, server=server)
        token = world.github.add_token("writer")
        racers = [
            Caller((world, elsewhere)[n % 2], f"racer-{n}", token, REPOSITORY) for n in range(16)
        ]
        for round in range(5):
            answers = await asyncio.gather(*(racer.send(f"claim bd-{round}") for racer in racers))
            assert sorted(answer.status for answer in answers) == [200] + [409] * 15
