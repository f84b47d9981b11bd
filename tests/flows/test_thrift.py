"""Calls that are saved must not cost a wrong answer."""

LINES = "".join(f"def retry_{n}(upload, jitter): return upload.send({n})\n" for n in range(30))


async def test_a_push_that_was_not_read_is_read_once_its_file_is_shared(world):
    first = await world.admin.open_pull("Tidy", {"upload.py": "pass\n"})
    await world.admin.push(first, {"upload.py": LINES})
    assert sum(call.path.endswith("/files") for call in world.calls()) == 1

    second = await world.writer.open_pull("Improve", {"upload.py": LINES})
    assert "lines" in (await world.news(second))[0]


async def test_one_who_has_lost_the_write_role_claims_nothing_by_an_edit(world):
    issue, pull = await world.admin.open_issue(), await world.writer.open_pull()
    await world.admin.do("DELETE", "/collaborators/writer")
    await world.advance(minutes=1)
    await world.writer.edit(pull, body=f"Closes #{issue}")

    assert await world.labels(issue) == set()
