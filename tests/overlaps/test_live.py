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
        f"This blocks nothing. If it is different work, say `/dibs distinct {first}`."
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


async def test_a_merged_forks_title_is_still_its_authors_to_change(world):
    outside = await world.reader.open_fork_pull(TITLE, {"upload.py": "one\n"}, body="Agent: evil")
    await world.admin.merge(outside)
    await world.reader.edit(outside, title=f"{TITLE}, evil")

    answer = await world.agent("ada")(f"overlaps {TITLE}")
    assert [match.number for match in answer.matches] == [outside]
    assert "evil" not in str(answer)


async def test_editing_much_repeated_work_clears_none_of_its_duplicates(world):
    first, *rest = [await world.writer.open_pull(TITLE, body="Task: bd-1") for _ in range(5)]
    await world.writer.edit(first, title=f"{TITLE} everywhere")

    assert await world.events("overlap.cleared") == []
    assert [await world.labels(pull) for pull in rest] == [OVERLAP] * 4


async def test_switched_off_nothing_is_compared(world):
    await world.configure("overlaps: {enabled: false}")
    _, second = await twins(world)

    assert (await world.labels(second), await world.bot_comments(second)) == (set(), [])


FIX = "def total(prices):\n    cents = map(round_cents, prices)\n    print(sum(cents, start=0))\n"


async def test_the_same_change_is_flagged_from_its_lines_but_a_stack_is_not(world):
    first = await world.admin.open_pull("Round before summing", {"cart.py": FIX}, branch="lower")
    await world.writer.commit("upper", {"more.py": "x = 1\n"}, start="lower")
    stacked = await world.writer.open_pull("Show a banner", branch="upper")
    assert await world.labels(stacked) == set()

    twin = await world.writer.open_pull("Checkout is off by a cent", {"cart.py": FIX})

    [news] = await world.news(twin)
    assert f"- #{first} `Round before summing`" in news
    assert "changed lines in common: 3" in news


async def test_deliberate_likeness_is_never_flagged(world):
    await world.admin.commit("release", {"NEWS": "1.0"})
    await world.writer.open_pull(TITLE, {"upload.py": FIX}, body="Agent: ada")
    await world.admin.open_pull("Bump httpx from 1 to 2", {"uv.lock": FIX, "CHANGELOG.md": FIX})
    await world.writer.open_pull(TITLE, {"upload.py": FIX}, body="Agent: ada")
    await world.admin.open_pull(TITLE, {"upload.py": FIX}, base="release")
    await world.admin.open_pull(f'Revert "{TITLE}"', {"upload.py": FIX})
    await world.writer.open_pull("Bump click from 1 to 2", {"uv.lock": FIX, "CHANGELOG.md": FIX})
    await world.admin.commit("main", {"OTHER": "So that it needs a candidate."})
    await world.writer.comment(1, "/dibs queue")

    assert await world.merged(1)
    assert await world.events("overlap") == []


async def test_distinct_dismisses_a_pair_for_good(world):
    first, second = await twins(world)
    await world.reader.comment(second, f"/dibs distinct {first}")
    assert await world.labels(second) == OVERLAP

    await world.writer.comment(second, f"/dibs distinct #{first}")
    await world.writer.edit(second, body="Retries uploads.")
    await world.admin.push(first, {"upload.py": "two\n"})

    assert await world.labels(second) == set()
    assert len(await world.events("overlap.found")) == 1


async def test_a_question_and_a_claim_are_answered_before_any_code_exists(world):
    pull = await world.admin.open_pull(TITLE, {"src/hooks/upload.py": "one\n"}, draft=True)
    ada = world.agent("ada")
    answer = await ada("overlaps retry the webhook upload --path src/hooks/")
    assert [(m.number, m.flagged, m.files) for m in answer.matches] == [
        (pull, True, ["src/hooks/upload.py"])
    ]
    assert (await ada("overlaps translate the footer")).message == "Nothing like it is under way."

    await world.advance(minutes=1)
    issue = await world.admin.open_issue(TITLE)
    assert [each.number for each in (await ada(f"claim {issue}")).duplicates] == [pull]
    assert f"- #{pull} `{TITLE}`, draft" in (await world.news(issue))[0]
    assert f"#{issue} may duplicate this work." in await world.status(pull)

    await ada("release")
    assert await world.labels(issue) == set()
    assert "duplicate" not in await world.status(pull)


async def test_a_claim_is_work_until_its_own_pull_request_stands_for_it(world):
    issue = await world.admin.open_issue(TITLE)
    await world.agent("ada")(f"claim {issue}")
    rival = await world.admin.open_pull(TITLE)
    assert f"- #{issue}, claimed, by `ada` (`writer`)" in (await world.news(rival))[0]
    await world.admin.close(rival)

    own = await world.writer.open_pull(TITLE, body=f"Closes #{issue}")

    assert await world.news(own) == []
    assert [m.number for m in (await world.agent()(f"overlaps {TITLE}")).matches] == [own]


async def test_what_was_there_before_dibs_is_indexed_without_a_word(world):
    await world.github.add_repository("beta/app", roles={"admin": "admin", "writer": "write"})
    admin, writer = (world.person(login, "beta/app") for login in ("admin", "writer"))
    await admin.merge(await admin.open_pull(TITLE, {"upload.py": "one\n"}))
    for person in (admin, writer):
        await person.open_pull("Round before summing", {"cart.py": FIX, person.user.login: ""})
    await world.advance(hours=1)
    world.github.install("beta", ["beta/app"])
    await world.settle()
    assert await admin.get("/issues/comments") == []

    await writer.open_pull(TITLE, {"upload.py": "two\n"})
    await writer.open_pull("Checkout is off by a cent", {"cart.py": FIX})

    merged, lines = [comment["body"] for comment in await admin.get("/issues/comments")]
    assert "- #1 " in merged
    assert "- #2 " in lines


async def test_what_closes_while_it_is_switched_off_leaves_nothing_behind(world):
    first, second = await twins(world)
    await world.configure("overlaps: {enabled: false}")
    await world.admin.close(first)
    await world.configure("overlaps: {enabled: true}")

    ada = world.agent("ada")
    assert [match.number for match in (await ada(f"overlaps {TITLE}")).matches] == [second]
    assert (await ada("status")).conflicts == []
    assert await world.labels(second) == set()


async def test_distinct_on_a_claimed_issue_holds_for_its_pull_request(world):
    first = await world.admin.open_pull(TITLE, {"upload.py": "one\n"})
    issue = await world.admin.open_issue(TITLE)
    await world.agent("ada")(f"claim {issue}")
    assert await world.labels(issue) >= OVERLAP

    await world.writer.comment(issue, f"/dibs distinct {first}")
    body = f"Agent: ada\nCloses #{issue}"
    pull = await world.writer.open_pull(TITLE, {"upload.py": "two\n"}, body=body)
    await world.admin.push(first, {"upload.py": "three\n"})
    assert await world.news(pull) == []
    assert OVERLAP.isdisjoint(await world.labels(issue) | await world.labels(pull))
