"""What the hourly tidy deletes, and what it must leave."""

RULE = {".github/dibs/rules/small.md": "Keep changes small.\n"}


async def test_a_month_on_only_what_people_wrote_and_what_is_in_use_remain(world):
    await world.admin.commit("main", RULE)
    done, going = await world.admin.open_issue("Done"), await world.admin.open_issue("Going")
    await world.writer.comment(done, "/dibs claim")
    await world.writer.comment(done, "/dibs gate add human")
    await world.agent("gone")("note Prices are in cents")
    await world.writer.open_pull(body="Agent: working")
    for name in ("gone", "working", "back"):
        await world.agent(name)("brief")
    await world.admin.close(done)
    await world.writer.comment(going, "/dibs gate add human")
    await world.advance(hours=1)
    log, comments = await world.events(), await world.bot_comments(done)

    async def remaining():
        return [
            await world.db.column(str | int, sql)
            for sql in (
                "SELECT agent ->> 'name' FROM readers WHERE agent ->> 'name' <> '' ORDER BY 1",
                "SELECT agent ->> 'name' FROM given ORDER BY 1",
                "SELECT thread FROM displays WHERE comment <> '' ORDER BY 1",
                "SELECT count(*) FROM acts WHERE text <> ''",
            )
        ]

    await world.advance(days=29)
    await world.agent("back")("claims")
    everyone = ["back", "gone", "working"]
    assert await remaining() == [everyone, everyone, [done, going], [3]]

    await world.advance(days=2)
    assert await remaining() == [["back", "working"], ["back", "working"], [going], [0]]
    assert not await world.db.value("SELECT count(*) FROM deliveries")
    assert (await world.events())[: len(log)] == log
    assert "Prices are in cents" in (await world.agent("gone")("decisions")).message

    await world.admin.edit(done, state="open")  # Its commands are on its timeline still.
    assert [c["id"] for c in await world.bot_comments(done)] == [c["id"] for c in comments]
    assert await world.db.value("SELECT count(*) FROM gates") == 2

    world.github.uninstall(world.installation)
    await world.settle()
    await world.advance(hours=1)
    assert not await world.db.value("SELECT count(*) FROM backlog")
    assert not await world.db.value("SELECT count(*) FROM changed_files")
    assert await world.db.value("SELECT count(*) FROM decisions") == 1

    world.github.install("acme", ["acme/shop"])
    await world.settle()
    assert await world.db.value("SELECT count(*) FROM backlog") == 2
    assert await world.db.value("SELECT count(*) FROM changed_files") == 1
