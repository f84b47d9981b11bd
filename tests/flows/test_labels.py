async def triager(world):
    person = world.person("triager")
    await world.admin.do("PUT", "/collaborators/triager", permission="triage")
    return person


async def test_a_label_claims_for_whoever_added_it(world):
    issue = await world.admin.open_issue()
    await world.writer.label(issue, "dibs:claimed")

    assert (await world.status(issue)).startswith("**Claimed** by `writer` since")
    assert await world.news(issue) == []


async def test_a_label_on_a_pull_request_claims_for_that_pull_request(world):
    pull = await world.writer.open_pull(body="Agent: scout")
    await world.admin.label(pull, "Claim:API/v2")
    assert await world.status(pull) == (
        "**Claimed** by `scout` (`writer`) since 2030-01-07 09:00 UTC, for `api/v2`. "
        "`/dibs release` frees it."
    )

    await world.writer.close(pull)
    assert await world.labels(pull) == set()


async def test_a_refused_label_comes_off(world):
    first, second = await world.admin.open_issue(), await world.admin.open_issue()
    await world.writer.label(first, "claim:db")
    await world.admin.label(second, "claim:db")
    await world.reconcile()

    assert await world.labels(first) == {"claim:db"}
    assert await world.labels(second) == set()
    [refusal] = await world.news(second)
    assert refusal.startswith("**Refused** the `claim:db` label. `db` is claimed by `writer`, ")


async def test_a_label_for_what_is_yours_elsewhere_says_where(world):
    first, second = await world.admin.open_issue(), await world.admin.open_issue()
    await world.writer.label(first, "claim:db")
    await world.writer.label(second, "claim:db")

    [refusal] = await world.news(second)
    assert f"is already yours, since 2030-01-07 09:00 UTC. It shows on #{first}." in refusal


async def test_taking_back_a_label_leaves_the_holders_claim(world):
    first, second = await world.admin.open_issue(), await world.admin.open_issue()
    await world.writer.label(first, "claim:db")
    async with world.losing_deliveries():
        await world.admin.label(second, "claim:db")
        await world.admin.unlabel(second, "claim:db")
    await world.reconcile()

    assert await world.labels(first) == {"claim:db"}
    assert await world.news(first) == []


async def test_each_label_withdraws_only_its_own_claim(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, f"/dibs claim {issue} --component db")
    await world.writer.label(issue, "claim:ui")
    await world.writer.unlabel(issue, "claim:db")
    assert await world.labels(issue) == {"dibs:claimed", "claim:ui"}

    await world.admin.unlabel(issue, "dibs:claimed")
    assert await world.labels(issue) == {"claim:ui"}
    [news] = await world.news(issue)
    assert news.startswith(f"**Released.** `admin` ended the claim of `writer` on #{issue}.")


async def test_the_triage_role_can_neither_ask_nor_withdraw(world):
    person = await triager(world)
    issue = await world.admin.open_issue()
    await person.label(issue, "dibs:claimed")
    assert await world.labels(issue) == set()

    await world.writer.comment(issue, "/dibs claim")
    await person.unlabel(issue, "dibs:claimed")
    assert await world.labels(issue) == {"dibs:claimed"}
    why = "That needs the write role, which `triager` does not have. Ask a maintainer to do it."
    assert await world.news(issue) == [
        f"**Refused** the `dibs:claimed` label. {why}",
        f"**Refused** removing the `dibs:claimed` label. {why}",
    ]


async def test_a_display_label_asks_nothing_and_other_labels_are_left_alone(world):
    issue = await world.admin.open_issue()
    for label in ("bug", "dibs:blocked", "dibs:overlap"):
        await world.writer.label(issue, label)

    assert await world.labels(issue) == {"bug"}
    assert await world.bot_comments(issue) == []


async def test_a_label_from_before_dibs_asks_nothing(world):
    await world.stop()
    world.clock.advance(days=-1)
    issue = await world.admin.open_issue()
    await world.writer.label(issue, "claim:db")
    world.clock.advance(days=1)
    await world.start()
    await world.writer.edit(issue, title="Still wrong")

    assert await world.events("claim.") == []
    assert await world.labels(issue) == {"claim:db"}


async def test_reconcile_finds_a_label_and_judges_who_added_it(world):
    person = await triager(world)
    issue = await world.admin.open_issue()
    async with world.losing_deliveries():
        await world.writer.label(issue, "claim:db")
        await person.label(issue, "claim:ui")
    await world.reconcile()
    await world.reconcile()

    assert await world.labels(issue) == {"claim:db"}
    assert len(await world.news(issue)) == len(await world.events("claim.")) == 1
