BLOCKED = {"dibs:blocked"}


async def gated(world):
    """A pull request, and the one that it waits for."""
    needed, pull = await world.admin.open_pull(), await world.writer.open_pull()
    await world.writer.comment(pull, f"/dibs gate add gh:pr #{needed}")
    return pull, needed


async def gated_on_a_run(world):
    world.github.ci.script = lambda job: None
    await world.admin.open_pull()
    [job] = world.github.ci.running
    issue = await world.admin.open_issue()
    address = (await world.admin.get(f"/actions/runs/{job.run_id}"))["html_url"]
    await world.writer.comment(issue, f"/dibs gate add gh:run {address}")
    return issue, job


async def check(world, pull):
    run = await world.check(await world.head(pull))
    return run and (run["conclusion"] or "pending")


async def test_a_gate_blocks_until_the_merge(world):
    pull, needed = await gated(world)
    assert await world.labels(pull) == BLOCKED
    assert await world.status(pull) == f"**Blocked** by gate 1: #{needed} has to merge."
    assert (await check(world, pull), await check(world, needed)) == ("pending", None)

    await world.admin.merge(needed)
    assert await world.news(pull) == [f"**Gate 1 is open:** #{needed} has merged."]
    assert await world.labels(pull) == set()
    assert await check(world, pull) == "success"


async def test_the_check_is_pending_on_a_new_push_too(world):
    pull, _ = await gated(world)
    await world.writer.push(pull, {"more.txt": "more\n"})

    assert await check(world, pull) == "pending"


async def test_a_required_check_passes_where_no_gate_blocks(world):
    required = {"required_status_checks": [{"context": "dibs"}]}
    required["strict_required_status_checks_policy"] = False
    await world.admin.do(
        "POST",
        "/rulesets",
        name="Gates",
        enforcement="active",
        conditions={"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
        rules=[{"type": "required_status_checks", "parameters": required}],
    )
    pull, needed = await gated(world)
    await world.admin.push(needed, {"more.txt": "more\n"})

    assert (await check(world, pull), await check(world, needed)) == ("pending", "success")
    assert await check(world, await world.admin.open_pull(draft=True)) == "success"


async def test_closing_fails_the_gate_and_a_later_merge_still_opens_it(world):
    pull, needed = await gated(world)
    await world.admin.close(needed)
    assert await world.news(pull) == [
        f"**Still blocked.** Gate 1 has failed: #{needed} was closed without merging. "
        "It opens if that is put right, or with `/dibs gate resolve 1`."
    ]
    assert (await world.labels(pull), await check(world, pull)) == (BLOCKED, "pending")

    await world.admin.edit(needed, state="open")
    await world.admin.merge(needed)
    assert await world.news(pull) == [f"**Gate 1 is open:** #{needed} has merged."]


async def test_a_failed_run_fails_the_gate_and_a_passing_rerun_opens_it(world):
    issue, job = await gated_on_a_run(world)
    await world.github.ci.finish(job, "failure")
    await world.settle()
    [failed] = await world.news(issue)
    assert f"Gate 1 has failed: [run {job.run_id}](" in failed
    assert "of `CI` ended in `failure`." in failed
    assert await world.labels(issue) == BLOCKED

    world.github.ci.script = lambda job: "success"
    await world.admin.do("POST", f"/actions/runs/{job.run_id}/rerun")
    [opened] = await world.news(issue)
    assert opened.endswith("of `CI` has passed.")
    assert await world.labels(issue) == set()


async def test_reconcile_opens_gates_whose_deliveries_were_lost(world):
    issue, job = await gated_on_a_run(world)
    pull, needed = await gated(world)
    async with world.losing_deliveries():
        await world.github.ci.finish(job, "success")
        await world.admin.merge(needed)
    assert await world.labels(issue) == await world.labels(pull) == BLOCKED

    await world.reconcile()
    await world.reconcile()
    assert await world.labels(issue) == await world.labels(pull) == set()
    assert len(await world.news(issue)) == len(await world.news(pull)) == 1


async def test_an_issues_gate_holds_up_its_pull_request_and_is_told_there(world):
    needed, issue = await world.admin.open_pull(), await world.admin.open_issue()
    await world.writer.comment(issue, f"/dibs gate add gh:pr {needed}")
    pull = await world.writer.open_pull(body=f"Fixes #{issue}")
    assert await check(world, pull) == "pending"

    await world.admin.merge(needed)
    assert len(await world.news(pull)) == 1
    assert await world.news(issue) == []


async def test_a_strangers_pull_request_does_not_divert_the_news(world):
    needed, issue = await world.admin.open_pull(), await world.admin.open_issue()
    await world.writer.comment(issue, f"/dibs gate add gh:pr {needed}")
    await world.reader.open_fork_pull(body=f"Fixes #{issue}")
    await world.admin.merge(needed)

    assert await world.news(issue) == [f"**Gate 1 is open:** #{needed} has merged."]


async def test_closed_work_is_not_told(world):
    pull, needed = await gated(world)
    await world.writer.close(pull)
    await world.admin.merge(needed)

    assert await world.news(pull) == []


async def test_a_task_is_blocked_until_its_last_gate_opens(world):
    pull, needed = await gated(world)
    other = await world.admin.open_pull()
    await world.admin.comment(other, f"/dibs gate add gh:pr {other} --blocks {pull} --blocks bd-1")
    await world.admin.comment(other, "/dibs gate resolve 1\n/dibs gate list")
    assert await world.labels(pull) == BLOCKED
    assert await world.news(other) == [
        f"Gate 2 blocks #{pull} and `bd-1`: #{other} has to merge.",
        f"Gate 1 is open.\n\n- Gate 2, pending, on #{pull} and `bd-1`: #{other} has to merge.",
    ]

    await world.admin.merge(other)
    assert await world.labels(pull) == set()
    assert await world.merged(needed) == []


async def test_a_repeated_gate_is_one_gate_and_a_met_one_blocks_nothing(world):
    pull, needed = await gated(world)
    await world.writer.comment(pull, f"/dibs gate add gh:pr {needed}")
    assert await world.news(pull) == [f"Gate 1 blocks #{pull}: #{needed} has to merge."]

    await world.admin.merge(needed)
    await world.writer.comment(pull, f"/dibs gate add gh:pr {needed}")
    assert (await world.news(pull))[-1] == (
        f"Gate 1 is open already: #{needed} has merged. It blocks nothing."
    )


async def test_gates_that_could_never_open_are_refused(world):
    pull, needed = await gated(world)
    issue = await world.admin.open_issue()
    reasons = {
        f"add gh:pr {needed}": "it would be waiting for itself",
        f"add gh:pr {pull}": "it would be waiting for itself",
        f"add gh:pr {issue}": "That is no pull request. Use `gh:issue` for this issue.",
        "add gh:pr": "A `gh:pr` gate needs a pull request.",
        "add gh:pr other/repo#1": "No such pull request was found.",
        "add gh:run 404": "There is no workflow run `404` here.",
        "add gh:run deploy": "There is no workflow `deploy` here. This repository has `CI`.",
        "add gh:pr 999": "There is no pull request #999 here.",
        "add gh:issue soon": "`soon` is not an issue's or a pull request's number or address.",
        "add timer": "A `timer` gate needs a duration.",
        "add timer 30": "expected a duration with a unit",
        "add timer 1h --timeout 2h": "A timer takes one duration.",
        "add timer 1h --by admin": "Only a `human` gate takes `--by`.",
        "add human approval": "A `human` gate has no target.",
        "add human --by reader": "`reader` could never resolve it.",
        "add human --by cursor[bot]": "is not a person's login.",
        "resolve 9": "There is no gate 9.",
    }
    await world.writer.comment(needed, "\n".join(f"/dibs gate {line}" for line in reasons))

    [reply] = await world.news(needed)
    for answer, reason in zip(reply.split("\n\n"), reasons.values(), strict=True):
        assert reason in answer
    assert len(await world.events("gate.added")) == 1


async def test_an_issues_gate_opens_when_it_closes_and_stays_open(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()
    gate = (await ada(f"gate add gh:issue {issue} --blocks bd-1")).gate
    assert (gate.kind, gate.target, gate.state) == ("gh:issue", str(issue), "pending")

    await world.admin.close(issue)
    assert (await ada(f"gate add gh:issue {issue} --blocks bd-2")).gate.state == "open"
    await world.admin.edit(issue, state="open")
    assert [gate.state for gate in (await ada("gate list --all")).gates] == ["open", "open"]


async def test_cycles_through_issues_and_the_pulls_that_close_them_are_refused(world):
    ada = world.agent("ada")
    first, second = await world.admin.open_issue(), await world.admin.open_issue()
    fix = await world.writer.open_pull(body=f"Fixes #{first}")
    await ada(f"gate add gh:issue {first} --blocks {second}")

    for words in (
        f"gh:issue {second} --blocks {first}",
        f"gh:issue {second} --blocks {fix}",
        f"gh:issue {first} --blocks bd-1 --blocks {fix}",
        f"gh:pr {fix} --blocks {first}",
    ):
        assert "waiting for itself" in await ada.refused(f"gate add {words}")
    await ada(f"gate add gh:pr {fix} --blocks {second}")


async def test_a_link_that_closes_a_cycle_is_pointed_out(world):
    issue, pull = await world.admin.open_issue(), await world.writer.open_pull()
    await world.agent()(f"gate add gh:pr {pull} --blocks {issue}")
    await world.writer.edit(pull, body=f"Fixes #{issue}")
    await world.writer.edit(pull, title="Reworded")

    [warning] = await world.news(pull)
    assert warning.startswith("**Gate 1 now waits for itself:**")


async def test_a_retried_request_makes_no_second_gate(world):
    ada, issue = world.agent("ada"), await world.admin.open_issue()
    requests = ["", "--reason legal", "--by admin", "timer 1h", "timer 2h", "gh:run CI"]
    requests += [f"gh:issue {issue}", f"gh:issue {issue} --timeout 1h"]
    for _ in range(2):
        ids = [(await ada(f"gate add {words} --blocks bd-1")).gate.id for words in requests]
        assert ids == list(range(1, len(requests) + 1))
        await world.advance(seconds=10)

    await world.agent()("gate resolve 1")
    assert (await ada("gate add --blocks bd-1")).gate.state == "pending"


async def test_a_gate_is_listed_only_while_it_blocks_open_work(world):
    ada = world.agent("ada")
    first, second = await world.admin.open_issue(), await world.admin.open_issue()
    pull = await world.writer.open_pull(body=f"Fixes #{second}")
    await ada(f"gate add --blocks {first} --blocks {second}")

    listed = []
    for number in (first, second, pull):
        await world.admin.close(number)
        listed.append(len((await ada("gate list")).gates))
    assert listed == [1, 1, 0]
    await world.admin.edit(first, state="open")
    assert len((await ada("gate list")).gates) == 1


async def test_gate_check_finds_at_once_what_no_delivery_told(world):
    issue, job = await gated_on_a_run(world)
    pull, needed = await gated(world)
    await world.agent()("gate add --blocks bd-1")
    async with world.losing_deliveries():
        await world.github.ci.finish(job, "success")
        await world.admin.merge(needed)

    assert [gate.kind for gate in (await world.agent()("gate check")).gates] == ["human"]
    assert await world.labels(issue) == await world.labels(pull) == set()
