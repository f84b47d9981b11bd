"""Gates on another repository's threads."""

import pytest

OTHER = "acme/vault"


async def other_repository(world, *, private, selected=True):
    """Its writer, and a pull request there. Of the shop's people, only `writer` has a role."""
    await world.github.add_repository(OTHER, roles={"writer": "write"}, private=private)
    world.github.install("acme", ["acme/shop", OTHER] if selected else None)
    await world.settle()
    owner = world.person("writer", OTHER)
    return owner, await owner.open_pull("Secret plans")


async def states(world):
    return [gate.state for gate in (await world.agent()("gate list --all")).gates]


@pytest.mark.parametrize("started", [True, False])
async def test_it_moves_on_the_other_repositorys_webhook(world, started):
    owner, pull = await other_repository(world, private=False, selected=started)
    task, issue = await world.admin.open_issue(), await owner.open_issue()
    address = (await owner.get(f"/pulls/{pull}"))["html_url"]
    await world.admin.comment(task, f"/dibs gate add gh:pr {address}/files")
    await world.admin.edit(task, body=f"Depends-on: ACME/Vault#{issue}")
    assert f"gate 1: {OTHER}#{pull} has to merge." in await world.status(task)

    await owner.close(pull)
    assert await states(world) == ["failed", "pending"]
    await owner.edit(pull, state="open")
    await owner.merge(pull)
    await owner.close(issue)
    assert await states(world) == ["open", "open"]
    assert f"**Gate 1 is open:** {OTHER}#{pull} has merged." in await world.news(task)


async def test_nothing_of_a_private_repository_shows_to_those_who_may_not_read_it(world):
    owner, pull = await other_repository(world, private=True)
    task = await world.admin.open_issue()
    ada, outsider = world.agent("ada"), world.agent(login="admin")
    await ada(f"gate add gh:pr {OTHER}#{pull} --blocks {task} --timeout 1h")
    assert (await ada("gate list")).gates[0].target == f"{OTHER}#{pull}"

    shown = [await world.status(task)]
    await world.advance(hours=1)
    await owner.close(pull)
    await world.writer.comment(task, "/dibs gate list\n/dibs status")
    for line in ("gate list", "gate check", "status", "doctor", "log", f"wait {task}"):
        shown.append(await outsider.send(line))
    await owner.edit(pull, state="open")
    await owner.merge(pull)
    shown += [await outsider("gate list --all"), await world.events(), await world.news(task)]

    assert shown[-1][-1] == "**Gate 1 is open:** a pull request elsewhere has merged."
    assert "vault" not in str(shown).lower()
    assert "Secret" not in str(shown)


async def test_what_may_not_be_read_is_refused_like_what_does_not_exist(world):
    _, pull = await other_repository(world, private=True)
    await world.github.add_repository("acme/without-dibs")
    outsider = world.agent(login="admin")
    targets = (f"{OTHER}#{pull}", f"{OTHER}#99", "acme/nothing#1", "acme/without-dibs#1")
    refusals = {await outsider.refused(f"gate add gh:pr {each} --blocks bd-1") for each in targets}
    [refusal] = refusals

    task = await world.admin.open_issue()
    await world.admin.comment(task, f"/dibs gate add gh:pr {OTHER}#{pull}")
    assert (await world.news(task))[0].endswith(refusal)
    assert await states(world) == []


async def test_a_token_that_may_not_read_there_is_refused_though_its_login_may(world, monkeypatch):
    _, pull = await other_repository(world, private=True)

    async def only_the_shop(client, full_name, id):
        return full_name != OTHER

    monkeypatch.setattr("bot.github.callers.may_read", only_the_shop)
    refusal = await world.agent("ada").refused(f"gate add gh:pr {OTHER}#{pull} --blocks bd-1")
    assert refusal.startswith("No such pull request was found.")


async def test_a_line_counts_only_if_all_who_wrote_the_body_may_read_there(world):
    _, pull = await other_repository(world, private=True)
    await world.configure("overlaps: {enabled: false}")
    line = f"Depends-on: {OTHER}#{pull}"
    probe = await world.reader.open_fork_pull(body=line)
    edited = await world.writer.open_pull()
    async with world.losing_deliveries():
        await world.admin.edit(edited, body=line)
    await world.writer.edit(edited, body=f"A word more.\n{line}")
    nowhere = await world.admin.open_issue(body="Depends-on: acme/nothing#1")
    [answer] = await world.news(nowhere)
    assert await world.news(probe) == await world.news(edited) == [answer]
    assert await states(world) == []

    await world.writer.open_issue(body=line)
    assert await states(world) == ["pending"]


async def test_a_cycle_across_repositories_is_refused(world):
    _, pull = await other_repository(world, private=False)
    own = await world.writer.open_pull()
    await world.agent()(f"gate add gh:pr {OTHER}#{pull} --blocks {own}")

    there = world.agent(repository=OTHER)
    assert "for itself" in await there.refused(f"gate add gh:pr acme/shop#{own} --blocks {pull}")


async def test_reconcile_finds_a_lost_merge_and_an_uninstalled_source(world):
    owner, merged = await other_repository(world, private=False)
    for pull in (merged, await owner.open_pull()):
        await world.agent()(f"gate add gh:pr {OTHER}#{pull} --blocks bd-1")
    async with world.losing_deliveries():
        await owner.merge(merged)
    await world.reconcile()
    assert await states(world) == ["open", "pending"]

    world.github.install("acme", ["acme/shop"])
    await world.settle()
    await world.reconcile()
    assert await states(world) == ["open", "failed"]
