from bot import labels
from handlers.playground import REPOSITORY


async def reinstall(world):
    await world.advance(hours=1)
    world.github.install("acme", [REPOSITORY])
    await world.settle()


async def test_labels_are_created_and_peoples_own_looks_are_kept(world, restart_with):
    await restart_with(creates_labels=True)
    world.github.uninstall(world.installation)
    await world.admin.do("POST", "/labels", name="Dibs:Queued", color="123456")
    await world.admin.do("POST", "/labels", name=labels.CLAIMED)

    await reinstall(world)

    found = {each["name"].lower(): each for each in await world.admin.get("/labels")}
    assert found.pop(labels.QUEUED)["color"] == "123456"
    assert {(name, each["color"], each["description"]) for name, each in found.items()} == {
        (each.name, each.color, each.description)
        for each in labels.LOOKS
        if each.name != labels.QUEUED
    }


async def test_adopted_pull_requests_hear_nothing_until_each_is_touched(world):
    world.github.uninstall(world.installation)
    await world.admin.commit("main", {"AGENTS.md": "Be brief.\n", "cart.py": "total = 0\n"})
    issue = await world.admin.open_issue()
    pulls = [
        await world.writer.open_pull(
            "Fix the cart's total", {"cart.py": f"total = {n}\n"}, body=body, draft=n < 4
        )
        for n, body in enumerate([f"Closes #{issue}", f"Closes #{issue}", "", ""], start=1)
    ]

    def commented():
        return {int(c.path.split("/")[-2]) for c in world.writes() if c.path.endswith("/comments")}

    await reinstall(world)
    await world.reconcile()
    await world.restart()
    await world.configure("bots: [helper]")
    await world.admin.commit("main", {"AGENTS.md": "Be very brief.\n"})
    assert world.writes() == []
    assert await world.db.value("SELECT count(*) FROM claims WHERE NOT held") == 0

    await world.writer.push(pulls[2], {"more.txt": "more\n"})
    assert commented() == {pulls[2], pulls[3]}  # Itself, and the twin that its push brought out.
    assert await world.labels(pulls[2]) >= {labels.CLAIMED}

    for _ in range(3):
        await world.advance(days=10)
    assert commented() == {pulls[2], pulls[3]}


async def test_installing_on_all_of_200_repositories_writes_nothing(world, restart_with):
    await restart_with(creates_labels=True)
    world.github.uninstall(world.installation)
    for n in range(199):
        world.github.create_repository(world.repository.owner, f"service-{n}", private=False)
    await world.settle()

    world.github.install("acme")
    await world.settle()

    assert await world.db.value("SELECT count(*) FROM repositories WHERE reachable") == 200
    assert world.writes() == []
