from handlers.playground import REPOSITORY, ROLES

PATH = ".github/dibs.yml"
BAD = "claims: true\nqueue:\n  slots: many\n"


async def claims_are_on(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim")
    return "dibs:claimed" in await world.labels(issue)


async def report(world):
    check = await world.check(await world.admin.tip(), "dibs config")
    return check and (check["conclusion"], check["output"]["summary"])


async def test_a_file_counts_on_the_default_branch_only_and_until_it_is_deleted(world):
    await world.writer.open_pull(files={PATH: "claims: false"})
    assert await claims_are_on(world)

    await world.configure("\ufeffClaims:\r\n  enabled: No\r\n")
    assert not await claims_are_on(world)
    assert await report(world) is None

    await world.configure(None)
    assert await claims_are_on(world)


async def test_a_bad_file_is_reported_and_the_last_good_one_stays(world):
    await world.configure("claims: false")
    await world.configure(BAD)
    await world.restart()

    assert await report(world) == (
        "failure",
        "There is an error in `.github/dibs.yml` (line 3, `queue.slots`: expected a whole number "
        "from 1 to 50, got `many`). The last good version stays in force until it is fixed.",
    )
    assert not await claims_are_on(world)
    assert len([call for call in world.writes() if call.path.endswith("/check-runs")]) == 1


async def test_with_no_good_file_nothing_lands_even_if_the_report_fails(world):
    pull = await world.writer.open_pull()
    world.github.faults.fail("POST", "/check-runs$", times=None)
    await world.configure(BAD)
    await world.writer.comment(pull, "/dibs queue")
    assert await world.merged(pull) == []

    world.github.faults.clear()
    await world.reconcile()
    assert "Nothing lands until it is fixed." in (await report(world))[1]

    await world.configure("claims: true")
    assert await world.merged(pull) == [pull]


async def test_a_change_whose_delivery_was_lost_is_found(world):
    async with world.losing_deliveries():
        await world.configure("claims: false")
    await world.reconcile()

    assert not await claims_are_on(world)


async def test_the_owners_file_lies_under_the_repositorys(world):
    await world.github.add_repository("acme/.github", roles=ROLES)
    world.github.install("acme", [REPOSITORY, "acme/.github"])
    await world.settle()
    owner = world.person("admin", "acme/.github")

    await owner.commit("main", {PATH: "claims: false"})
    assert not await claims_are_on(world)
    await world.configure("gates: false")
    assert not await claims_are_on(world)
    await world.configure("claims: true")
    assert await claims_are_on(world)

    await owner.commit("main", {PATH: BAD})
    assert "the owner's `.github/dibs.yml` (line 3" in (await report(world))[1]
