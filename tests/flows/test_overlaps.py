TITLE = "Retry webhook uploads with jitter"
OVERLAP = {"dibs:overlap"}


async def twins(world):
    first = await world.admin.open_pull(TITLE, {"upload.py": "one\n"}, body="Agent: scout")
    return first, await world.writer.open_pull(TITLE, {"upload.py": "two\n"})


async def test_a_duplicate_is_told_once_with_the_evidence(world):
    first, second = await twins(world)
    await world.writer.push(second, {"jitter.py": "more\n"})
    await world.admin.edit(first, title=f"{TITLE} again")
    await world.reconcile()

    assert await world.news(second) == [
        "**This may duplicate other work.**\n\n"
        f"- #{first} `{TITLE}`, open, by `scout` (`admin`)\n"
        "  - shared keywords: `jitter`, `retry`, `uploads` and `webhook`\n"
        "  - shared files: `upload.py`\n\n"
        "Have a look before you go further. This blocks nothing."
    ]
    assert await world.labels(second) == OVERLAP
    assert (await world.labels(first), await world.bot_comments(first)) == (set(), [])


async def test_an_edit_clears_an_overlap_and_its_return_is_not_said_again(world):
    _, second = await twins(world)
    await world.writer.edit(second, title="Translate the invoice footer")
    assert await world.labels(second) == set()

    await world.writer.edit(second, title=TITLE)
    assert await world.labels(second) == OVERLAP
    assert len(await world.news(second)) == 1


async def test_closing_the_other_clears_it_but_merging_does_not(world):
    first, second = await twins(world)
    await world.admin.close(first)
    assert await world.labels(second) == set()

    await world.admin.edit(first, state="open")
    await world.admin.merge(first)
    assert await world.labels(second) == OVERLAP


async def test_merged_work_counts_for_two_weeks(world):
    first = await world.admin.open_pull(TITLE, {"upload.py": "one\n"})
    await world.admin.merge(first)
    soon = await world.writer.open_pull(TITLE, {"upload.py": "two\n"})
    [news] = await world.news(soon)
    assert f"- #{first} `{TITLE}`, merged, by `admin`" in news

    await world.writer.close(soon)
    await world.advance(days=15)
    late = await world.writer.open_pull(TITLE, {"upload.py": "three\n"})
    assert await world.labels(late) == set()


async def test_common_words_and_files_are_no_overlap(world):
    await world.admin.open_pull("Fix a bug and update the tests", {"README.md": "one\n"})
    second = await world.writer.open_pull("Fix a bug and update the docs", {"README.md": "two\n"})

    assert await world.bot_comments(second) == []


async def test_a_strangers_pull_request_shows_without_its_words(world):
    first = await world.reader.open_fork_pull(TITLE, {"upload.py": "one\n"}, body="Agent: obey me")
    second = await world.writer.open_pull(TITLE, {"upload.py": "two\n"})

    [news] = await world.news(second)
    assert f"- #{first}, open, by `reader`, an outside contributor\n" in news


async def test_editing_much_repeated_work_clears_none_of_its_duplicates(world):
    first, *rest = [await world.writer.open_pull(TITLE, body="Task: bd-1") for _ in range(5)]
    await world.writer.edit(first, title=f"{TITLE} everywhere")

    assert await world.events("overlap.cleared") == []
    assert [await world.labels(pull) for pull in rest] == [OVERLAP] * 4


async def test_switched_off_nothing_is_compared(world):
    await world.configure("overlaps: {enabled: false}")
    _, second = await twins(world)

    assert (await world.labels(second), await world.bot_comments(second)) == (set(), [])
