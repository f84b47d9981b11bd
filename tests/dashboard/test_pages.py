import re
import shlex

from handlers.dashboard import log

MARKUP = "<script>x</script><img src=x> ![a](https://x.invalid/a) [b](javascript:x) `"


async def test_the_fleet_shows_who_holds_what_and_its_buttons_work(world, visit):
    issue = await world.admin.open_issue("Accept coupons")
    scout = world.agent("scout")
    for line in (f"claim {issue} --ttl 2h", "claim --component db", "claim --path a/** --path b"):
        await scout(line)
    await scout("slot acquire")
    await scout(f"gate add human --blocks {issue} --reason Finance")
    await world.advance(minutes=25)
    admin = await visit("admin")

    page = await admin.open()
    assert f"#{issue} Accept coupons scout (writer), for 25 min. Lapses in 1 h 35 min" in page.text
    assert "scout (writer) quiet" in page.text
    assert f"Finance Blocks #{issue} Accept coupons" in page.text

    assert len(page.buttons) == 5
    for label in page.buttons:
        assert (await admin.press(label)).status == 200
    assert (await admin.open()).buttons == {}
    assert {event.data["by"] for event in await world.events("claim.ended")} == {"admin"}


async def test_the_queue_is_run_and_pictured(world, visit):
    writer = await visit("writer")
    good = await world.writer.open_pull("Print receipts")
    clash = await world.writer.open_pull("Rename total", {"a.txt": "CLASHES b.txt"})
    await world.admin.commit("main", {"b.txt": "new\n"})

    assert "Paused the queue" in (await writer.submit("pause", reason="Lunch")).text
    assert "is not an issue" in (await writer.submit("queue", pr="what is it")).text
    assert (await writer.submit("queue", pr="1", priority="urgent")).status == 400
    await writer.submit("queue", pr=f" #{good} ", priority="high")
    await writer.submit("queue", pr=clash)
    assert f"Took #{clash} out" in (await writer.press(f"Unqueue #{clash}", "/queue")).text
    text = (await writer.open("/queue")).text
    assert "writer paused it: Lunch" in text
    assert f"#{good} Print receipts high priority" in text
    assert "lands in" not in text

    await world.advance(minutes=10)
    await writer.press("Resume main")
    await writer.submit("queue", pr=clash)
    text = (await writer.open("/queue")).text
    assert await world.merged(good, clash) == [good]
    assert re.search(rf"Build \d+ #{clash} [^B]*✕ failed tests", text)
    assert re.search(rf"Build \d+ #{good} [^B]*✓ passed", text)
    trends = (await writer.open("/trends")).text
    assert ("Wait 10 min" in trends, "1 landed" in trends, "0.0%" in trends) == (True,) * 3


async def test_a_flake_makes_a_suspect_and_then_the_list_of_flakiest_checks(world, visit):
    reader, ci = await visit("reader"), world.github.ci
    pull = await world.writer.open_pull("Print receipts", {"new.txt": "new"})
    await world.admin.commit("main", {"b.txt": "new\n"})
    ci.script = lambda job: None
    await world.writer.comment(pull, "/dibs queue")
    text = (await reader.open("/queue")).text
    assert ("● running" in text, "In build 1" in text, "lands in about" in text) == (True,) * 3

    async def end_its_build(conclusion):
        await ci.finish(next(job for job in ci.running if "new.txt" in job.files), conclusion)
        await world.settle()

    await end_its_build("failure")
    await end_its_build("failure")
    assert f"#{pull} Print receipts suspect" in (await reader.open("/queue")).text
    assert "No check has failed" in (await reader.open("/trends")).text

    await end_its_build("success")
    assert "tests flaked 2 times" in (await reader.open("/trends")).text


async def test_knowledge_is_shown_and_a_private_owners_only_to_its_readers(world, visit):
    rule = ".github/dibs/rules/{}.md".format
    files = {rule("secret"): "Never name the client.", "deploy/SKILL.md": "Use the back door."}
    await world.github.add_repository(
        "acme/.github", files=files, roles={"admin": "admin"}, private=True
    )
    world.github.install("acme", ["acme/shop", "acme/.github"])
    await world.admin.commit("main", {rule("money"): "Prices are cents."})
    pull = await world.writer.open_pull()
    await world.writer.comment(pull, "We agreed to round down.")
    for name in ("one", "two"):
        await world.agent(name)("note Restart the flaky postgres container before migrations")
    admin, reader = await visit("admin"), await visit("reader")

    text = (await admin.open("/knowledge")).text
    assert all(words in text for words in ("Never name", "deploy", "cents", "Skill candidates 1"))
    assert "Prices are cents." in (await reader.open("/knowledge")).text
    for path in ("", "/knowledge", "/log"):
        html = (await reader.open(path)).html
        assert not any(words in html for words in ("Never name", "secret", "deploy"))

    assert "Decision 1 is kept" in (await admin.press("Promote decision 1", "/knowledge")).text


async def test_users_text_stays_text_on_every_page(world, visit):
    quoted, agent = shlex.quote(MARKUP), world.agent("scout")
    issue = await world.admin.open_issue(MARKUP)
    await world.admin.commit("main", {".github/dibs/rules/a.md": MARKUP})
    for line in (f"claim {issue}", f"heartbeat {quoted}", f"note {quoted}"):
        await agent(line)
    await agent(f"gate add human --blocks {issue} --reason {quoted}")
    writer = await visit("writer")
    await writer.submit("pause", reason=MARKUP)

    pages = [await writer.open(path) for path in ("", "/queue", "/knowledge", "/log")]
    pages += [await writer.submit("queue", pr=MARKUP), await writer.open(f"/log?task={MARKUP}")]
    for page in pages:
        assert MARKUP in page.text
        loaded = [each.get("src", "") for tag, each in page.tags if tag in ("script", "img")]
        assert [source.startswith("/static/") for source in loaded] == [True, True]
        assert not any("javascript" in each.get("href", "") for _, each in page.tags)


async def test_the_log_is_filtered_and_paged(world, visit, monkeypatch):
    monkeypatch.setattr(log, "SHOWN", 2)
    monkeypatch.setattr(log, "SEARCHED", 3)
    await world.agent("early")("claim bd-1")
    for step in range(4):
        await world.agent("late")(f"heartbeat step-{step}")
    reader = await visit("reader")

    async def pages(query):
        path, texts = f"/r/acme/shop/log?{query}", []
        while path:
            page = await reader.open(root=path)
            texts.append(page.text)
            links = (each.get("href", "") for _, each in page.tags)
            path = next((link for link in links if "before=" in link), None)
        return " ".join(texts)

    everything = await pages("")
    assert [everything.count(f"step-{step}") for step in range(4)] == [1] * 4
    for query in ("kind=+Claim+", "task=BD-1", "agent=early&since=2+hours"):
        found = await pages(query)
        assert ("early (writer)" in found, "step-" in found) == (True, False)
    for query in ("since=soon", "agent=%00", "before=x"):
        assert (await reader.open(f"/log?{query}")).status == 400
