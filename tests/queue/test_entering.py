"""Getting into the queue, waiting in it, and leaving it."""

import pytest


async def test_a_comment_lands_a_pull_request_on_the_current_base(world, bench):
    [pull] = await bench.open()
    await bench.queue(pull)

    assert await world.merged(pull) == [pull]
    assert await bench.base_is_tested()
    assert await world.labels(pull) == set()
    assert await world.news(pull) == []


async def test_the_label_queues_and_its_removal_withdraws(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await world.writer.label(pull, "dibs:queued")
    assert len(bench.ci.running) == 1

    await world.writer.unlabel(pull, "dibs:queued")

    assert bench.ci.running == []
    assert await world.labels(pull) == set()
    assert await world.merged(pull) == []


async def test_queueing_twice_changes_nothing(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull, pull)

    assert await world.news(pull) == [f"#{pull} is already queued, since 2030-01-07 09:00 UTC."]
    assert len(bench.candidate_jobs) == 1


async def test_a_reader_cannot_queue_and_an_issue_cannot_be_queued(world, bench):
    [pull] = await bench.open()
    issue = await world.writer.open_issue()
    await world.reader.comment(pull, "/dibs queue")
    await world.writer.comment(issue, "/dibs queue")

    assert "needs the write role" in (await world.news(pull))[0]
    assert "Only a pull request can be queued" in (await world.news(issue))[0]
    assert bench.candidate_jobs == []


async def test_a_draft_waits_until_it_is_ready(world, bench):
    [pull] = await bench.open(draft=True)
    await bench.queue(pull)
    assert "waiting for it to be marked ready for review" in await world.status(pull)
    assert bench.candidate_jobs == []

    await world.writer.mark_ready(pull)
    assert await world.merged(pull) == [pull]


async def test_it_waits_for_the_reviews_that_protection_demands(world, bench):
    [pull] = await bench.open()
    await bench.protect(reviews=1)
    await bench.queue(pull)
    assert "waiting for an approving review" in await world.status(pull)

    await world.admin.review(pull)
    assert await world.merged(pull) == [pull]


async def test_requested_changes_hold_it_even_without_protection(world, bench):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    async with world.losing_deliveries():
        await world.admin.review(pull, "REQUEST_CHANGES")
    await bench.release()

    assert await world.merged(pull) == []
    assert "waiting for the changes that `admin` requested" in await world.status(pull)

    await world.admin.review(pull)
    assert await world.merged(pull) == [pull]


async def test_it_waits_for_its_gates(world, bench):
    first, second = await bench.open("one", "two")
    await bench.protect("tests", "dibs")
    await world.advance(minutes=10)
    await world.writer.comment(second, f"/dibs gate add gh:pr {first}\n/dibs queue")
    assert "waiting for gate 1" in await world.status(second)

    await bench.queue(first)
    assert await world.merged(first, second) == [first, second]


async def test_a_failed_check_of_its_own_ejects_it_without_a_build(world, bench):
    [pull] = await bench.open("BROKEN")
    await bench.queue(pull)

    [notice] = await world.news(pull)
    link = (await world.check(await world.head(pull), "tests"))["details_url"]
    assert notice.startswith(f"**Ejected.** Its own check [`tests`](<{link}>) failed.")
    assert bench.candidate_jobs == []


async def test_one_that_breaks_the_base_is_ejected_with_the_failing_check(world, bench):
    [pull] = await bench.open("CLASHES NEWS")
    before = await world.admin.tip()
    await bench.queue(pull)

    [notice] = await world.news(pull)
    assert notice.startswith("**Ejected.** [`tests`](<http")
    assert await world.labels(pull) == set()
    assert await world.admin.tip() == before


async def test_a_conflict_with_the_base_names_the_paths(world, bench):
    [pull] = await bench.open({"README.md": "mine\n"})
    await bench.move_base({"README.md": "theirs\n"})
    await bench.queue(pull)

    assert await world.news(pull) == [
        "**Ejected.** It conflicts with `main` in `README.md`. "
        "Resolve that, then `/dibs queue` again."
    ]


async def test_the_live_head_is_read_when_a_push_was_never_announced(world, bench):
    [pull] = await bench.open()
    async with world.losing_deliveries():
        await world.writer.push(pull, {"later.txt": "later\n"})
    await bench.queue(pull)

    assert "later.txt" in await world.files()
    assert all("later.txt" in job.files for job in bench.candidate_jobs)


async def test_reconcile_drops_one_that_was_closed_unannounced(world, bench):
    [pull] = await bench.open(draft=True)
    await bench.queue(pull)
    async with world.losing_deliveries():
        await world.writer.close(pull)
    await world.reconcile()

    assert await world.labels(pull) == set()
    assert len(await world.events("queue.closed")) == 1


async def test_changing_its_base_takes_it_out(world, bench):
    await world.admin.commit("release", {"VERSION": "2\n"})
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    await world.writer.do("PATCH", f"/pulls/{pull}", base="release")
    await bench.release()

    assert "Its base was changed to `release`" in (await world.news(pull))[0]
    assert await world.merged(pull) == []


@pytest.mark.parametrize("vouch", ["sha", "review"])
async def test_a_forks_code_needs_someone_to_vouch_for_its_commit(world, bench, vouch):
    pull = await world.reader.open_fork_pull()
    await bench.move_base()
    head = await world.head(pull)
    await bench.queue(pull)
    await bench.queue(pull, options=f"--sha {head[:7]}")
    assert [f"`/dibs queue --sha {head}`" in text for text in await world.news(pull)] == [True] * 2
    assert await bench.candidate_branches() == []

    if vouch == "review":
        await world.admin.review(pull)
    await bench.queue(pull, options=f"--sha {head}" if vouch == "sha" else "")
    assert await world.merged(pull) == [pull]


async def test_dependabots_code_is_treated_as_a_forks(world, bench):
    pull = await world.person("dependabot[bot]").open_pull()
    await bench.queue(pull)

    assert "someone has to vouch for its exact commit" in (await world.news(pull))[0]


@pytest.mark.parametrize("moment", ["before Dibs reads the comment", "before the queue's turn"])
async def test_a_forks_push_just_after_it_is_queued_is_never_built(world, bench, moment):
    pull = await world.reader.open_fork_pull()
    fork = await world.reader.fork()
    await bench.move_base()
    await world.admin.review(pull)
    branch = (await world.pull(pull))["head"]["ref"]

    async def push():
        with world.meanwhile():
            await fork.commit(branch, {"steal.sh": "env\n"})

    when = r"/graphql$" if "comment" in moment else r"/rules/branches/main$"
    world.github.faults.before("POST" if "comment" in moment else "GET", when, push)
    await bench.queue(pull)

    assert "steal.sh" in await world.files(branch, fork)
    assert not any("steal.sh" in job.files for job in bench.candidate_jobs)
    assert await world.merged(pull) == []
    assert f"--sha {await world.head(pull)}" in (await world.news(pull))[0]


async def test_pause_holds_one_branchs_queue_until_resume(world, bench):
    await world.admin.commit("release", {"VERSION": "2\n"})
    [held], [free] = await bench.open(), await bench.open(base="release")
    await world.admin.comment(held, '/dibs pause --reason "release day"')
    await bench.queue(held, free)

    assert await world.merged(held, free) == [free]
    assert "`admin` paused it: `release day`." in await world.status(held)

    await world.admin.comment(free, "/dibs resume main")
    assert await world.merged(held) == [held]


@pytest.mark.parametrize("announced", [True, False])
async def test_a_push_by_a_bot_without_the_write_role_takes_it_out(world, bench, announced):
    [pull] = await bench.open()
    bench.holding = True
    await bench.queue(pull)
    world.github.faults.lose_deliveries = 0 if announced else 1
    await world.person("formatter[bot]").push(pull, {"tidy.txt": "tidy\n"})
    world.github.faults.lose_deliveries = 0
    await bench.release()

    assert "`formatter[bot]`, which does not have the write role" in (await world.news(pull))[0]
    assert await world.merged(pull) == []


async def test_a_bots_push_before_dibs_reads_the_comment_is_not_queued(world, bench):
    [pull] = await bench.open()
    async with world.losing_deliveries():
        await bench.queue(pull)
        world.clock.advance(seconds=1)
        await world.person("formatter[bot]").push(pull, {"tidy.txt": "tidy\n"})
    await world.reconcile()

    assert "`formatter[bot]`, which does not have the write role" in (await world.news(pull))[0]
    assert await world.events("queue.entered") == []


@pytest.mark.parametrize("name", ["mian", "ma*"])
async def test_pausing_a_branch_that_does_not_exist_is_refused(world, name):
    desk = await world.admin.open_issue()
    await world.admin.comment(desk, f"/dibs pause {name}")

    assert f"There is no branch `{name}`." in (await world.news(desk))[0]
    assert await world.events("queue.paused") == []


async def test_status_shows_a_pause_where_nothing_is_queued(world):
    await world.admin.commit("release/2", {"VERSION": "2"})
    await world.agent()("pause release/2")

    assert (await world.agent()("status")).paused == ["release/2"]


async def test_nothing_lands_on_a_candidates_branch(world, bench):
    await bench.queue(*await bench.open())
    pull = await world.writer.open_pull(base="dibs/main/slot-1")
    await bench.queue(pull)

    assert "one of the queue's own branches" in (await world.news(pull))[0]
    assert await world.merged(pull) == []
