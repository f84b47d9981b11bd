"""Several pull requests in one build."""

from tests.world import WORKFLOW, WORKFLOW_PATH


async def test_a_batch_is_squashed_on_top_of_what_landed_since_it_branched(world, bench):
    first, second = await bench.open("one", "two")
    await bench.move_base({"x.txt": "x\n"})
    before = len(await bench.history())
    await bench.queue_together(first, second)

    assert await world.merged(first, second) == [first, second]
    assert {"x.txt", "topic-1.txt", "topic-2.txt"} <= await world.files()
    assert await bench.base_is_tested()
    history = await bench.history()
    assert len(history) == before + 2
    assert [commit["author"]["login"] for commit in history[:2]] == ["writer", "writer"]


async def test_a_bad_member_is_ejected_with_evidence_and_the_rest_land(world, bench):
    first, bad, third = await bench.open("one", "CLASHES NEWS", "three")
    await bench.queue_together(first, bad, third)

    assert await world.merged(first, bad, third) == [first, third]
    [notice] = await world.news(bad)
    assert notice.startswith("**Ejected.** [`tests`](<http")
    assert "failed build" in notice
    assert await world.news(first) == await world.news(third) == []
    assert await bench.base_is_tested()


async def test_of_two_that_clash_one_lands_and_the_other_is_ejected(world, bench):
    first, second = await bench.open({"a.txt": "a\n"}, {"b.txt": "CLASHES a.txt\n"})
    await bench.queue_together(first, second)

    [winner] = await world.merged(first, second)
    [notice] = await world.news(first + second - winner)
    assert notice.startswith("**Ejected.**")


async def test_a_flake_ejects_nobody(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    await bench.finish(bench.ci.running[0], "failure")
    await bench.release()

    assert await world.merged(pull) == [pull]
    assert await world.news(pull) == []


async def test_textual_rivals_are_never_built_together(world, bench):
    first, second, third = await bench.open({"f": "1\n"}, {"f": "2\n"}, "three")
    await bench.queue_together(first, second, third)

    for started in await world.events("build.started"):
        assert not {first, second} <= set(started.data["pulls"])
    assert await world.merged(first, second, third) == [first, third]
    assert "It conflicts with `main` in `f`." in (await world.news(second))[0]


async def test_a_waiting_one_leaves_as_soon_as_the_base_conflicts_with_it(world, bench):
    [pull] = await bench.open({"f": "1\n"}, draft=True)
    await bench.queue(pull)
    await bench.move_base({"f": "2\n"})

    assert "It conflicts with `main` in `f`." in (await world.news(pull))[0]


async def test_the_tested_tree_lands_when_one_holds_anothers_commits(world, bench):
    first = await world.writer.open_pull(files={"a.txt": "a\n", "tmp.txt": "t\n"}, branch="a")
    await world.writer.commit("b", {"tmp.txt": None, "b.txt": "b\n"}, start="a")
    second = await world.writer.open_pull(files={"c.txt": "c\n"}, branch="b")
    await bench.move_base()
    await bench.queue_together(first, second)

    assert await world.merged(first, second) == [first, second]
    assert await bench.base_is_tested()


async def test_a_push_to_one_member_spoils_only_the_builds_with_its_old_head(world, bench):
    first, second, third = await bench.open("one", "two", "three")
    bench.holding = True
    await bench.queue_together(first, second, third)
    await world.writer.push(second, {"topic-2.txt": "BROKEN\n"})
    await bench.release()

    assert await world.merged(first, second, third) == [first, third]
    assert "topic-2.txt" not in await world.files()
    assert await bench.base_is_tested()


async def test_base_was_modified_in_mid_batch_is_retried_with_no_new_build(world, bench):
    first, second = await bench.open("one", "two")
    bench.holding = True
    await bench.queue_together(first, second)
    builds = len(bench.candidate_jobs)
    modified = {"status": 405, "message": "Base branch was modified. Try again.", "times": 6}
    world.github.faults.fail("PUT", rf"/pulls/{second}/merge$", **modified)
    await bench.finish(bench.job_with(first, second))
    await world.advance(seconds=10)

    assert await world.merged(first, second) == [first, second]
    assert len(bench.candidate_jobs) == builds
    assert await world.events("queue.untested") == []


async def test_a_refusal_in_mid_batch_is_reported_and_that_tip_is_tested_next(world, bench):
    first, second, third = await bench.open("one", "two", "three")
    bench.holding = True
    await bench.queue_together(first, second, third)
    refusal = {"status": 405, "message": "Commits must be signed", "times": None}
    world.github.faults.fail("PUT", rf"/pulls/{second}/merge$", **refusal)
    builds = len(await world.events("build.started"))
    await bench.finish(bench.job_with(first, second, third))

    assert await world.merged(first, second, third) == [first]
    tip, said = await world.admin.tip(), "\n".join(await world.news(second))
    assert "`Commits must be signed`" in said
    assert f"`main` is untested at {tip}." in said
    following = (await world.events("build.started"))[builds].data
    assert (following["pulls"], following["base"]) == ([], tip)

    await bench.release()
    assert await world.merged(first, second, third) == [first, third]


async def test_all_members_are_checked_before_the_first_is_merged(world, bench):
    first, second = await bench.open("one", "two")
    bench.holding = True
    await bench.queue_together(first, second)
    async with world.losing_deliveries():
        await world.admin.review(second, "REQUEST_CHANGES")
    await bench.release()

    assert await world.merged(first, second) == [first]
    assert await world.events("queue.untested") == []
    assert await bench.base_is_tested()


async def test_a_member_that_github_calls_blocked_is_tried_before_any_other_lands(world, bench):
    first, second = await bench.open("one", "two")
    await bench.protect("tests")
    bench.holding = True
    await bench.queue_together(first, second)
    await bench.report(await world.head(first), "cla", "success")
    await bench.protect("tests", "cla")  # A demand that Dibs does not know of.
    await bench.finish(bench.job_with(first, second))

    assert "GitHub refused to merge it" in (await world.news(second))[0]
    assert await world.events("queue.untested") == []
    await bench.release()
    assert await world.merged(first, second) == [first]


async def test_a_batch_that_a_restart_interrupts_is_finished(world, bench):
    first, second = await bench.open("one", "two")
    bench.holding = True
    await bench.queue_together(first, second)
    world.github.faults.fail("PUT", rf"/pulls/{second}/merge$", status=503)
    await bench.finish(bench.job_with(first, second))
    await world.admin.comment(second, "/dibs pause")
    await world.restart()
    await world.advance(minutes=1)

    assert await world.merged(first, second) == [first, second]
    assert await bench.base_is_tested()


async def test_high_priority_lands_first(world, bench):
    first, urgent = await bench.open({"f": "1\n"}, {"f": "2\n"})
    await world.configure("queue: {slots: 1}")
    await world.admin.comment(first, "/dibs pause")
    await bench.queue(first)
    await bench.queue(urgent, options="--priority HIGH")
    await world.admin.comment(first, "/dibs resume")

    assert await world.merged(first, urgent) == [urgent]


async def test_the_status_gives_its_place_its_company_and_an_estimate(world, bench):
    first, second = await bench.open("one", "two")
    bench.holding = True
    await bench.queue_together(first, second)

    status = await world.status(second)
    assert f"it was number 2 of 2, and being tested with #{first}." in status
    assert "It should land at about 2030-01-07 09:" in status

    writes = len(world.writes())
    await world.advance(minutes=4)
    await world.reconcile()
    assert [call for call in world.writes()[writes:] if "/comments" in call.path] == []


async def test_code_owners_are_asked_once_for_each_slot_and_not_for_each_build(world, bench):
    await bench.move_base({"CODEOWNERS": "* @admin\n"})
    await bench.queue(*await bench.open(*"abcd"))

    [slot] = await bench.candidate_pulls("all")
    events = await world.admin.get(f"/issues/{slot['number']}/events")
    assert [event["event"] for event in events].count("review_requested") == 1


async def test_a_fork_that_is_behind_a_workflow_change_lands_untouched(world, bench):
    pull = await world.reader.open_fork_pull()
    head = await world.head(pull)
    await bench.move_base({WORKFLOW_PATH: WORKFLOW + "# changed\n"})
    await bench.queue(pull, options=f"--sha {head}")

    assert await world.merged(pull) == [pull]
    assert await world.head(pull) == head


async def test_a_missing_permission_is_named_once(world, bench):
    [pull] = await bench.open({WORKFLOW_PATH: WORKFLOW + "# changed\n"})
    await bench.move_base({WORKFLOW_PATH: "# moved on\n\n\n" + WORKFLOW})
    del world.installation.permissions["workflows"]
    await world.advance(hours=1)
    await bench.queue(pull)
    await world.advance(hours=1)

    [notice] = await world.news(pull)
    assert "`workflows` permission" in notice
