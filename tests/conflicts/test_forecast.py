LINES = [f"line {number}\n" for number in range(20)]


def edited(line, text):
    return "".join([*LINES[:line], f"{text}\n", *LINES[line + 1 :]])


async def conflicts(world):
    return [(c.pulls, c.paths) for c in (await world.agent(login="reader")("status")).conflicts]


async def test_both_are_told_in_comments_that_are_there_until_a_push_fixes_it(world):
    await world.admin.commit("main", {"a.py": "".join(LINES), "uv.lock": "0"})
    draft = await world.writer.open_pull(files={"a.py": edited(0, "x"), "uv.lock": "1"}, draft=True)
    await world.writer.open_pull(files={"a.py": edited(10, "y"), "uv.lock": "2"})
    silent = await world.admin.open_pull(files={"a.py": edited(0, "z"), "uv.lock": "3"})

    assert await conflicts(world) == [([draft, silent], ["a.py"])]
    assert f"**Will conflict** with #{silent} (in `a.py`)" in await world.status(draft)
    assert await world.bot_comments(silent) == await world.news(draft) == []

    await world.admin.push(silent, {"a.py": edited(19, "z")})
    assert await conflicts(world) == []
    assert "conflict" not in await world.status(draft)

    await world.writer.push(draft, {"a.py": edited(19, "x")})
    assert await conflicts(world) == [([draft, silent], ["a.py"])]
    await world.admin.merge(silent)
    assert await conflicts(world) == []


async def test_a_renamed_file_conflicts_only_where_git_cannot_follow_it(world):
    await world.admin.commit("main", {"a.py": "".join(LINES)})
    earlier = await world.writer.open_pull(files={"a.py": edited(0, "x")})
    moving = await world.admin.open_pull(files={"a.py": None, "b.py": edited(10, "y")})
    assert await conflicts(world) == []

    later = await world.writer.open_pull(files={"a.py": edited(10, "z")})
    assert await conflicts(world) == [([moving, later], ["b.py"])]

    await world.admin.push(moving, {"b.py": edited(0, "y")})
    assert await conflicts(world) == [([earlier, moving], ["b.py"])]


async def test_one_head_that_has_been_forced_away_hides_no_other_conflict(world):
    lost, other = [await world.writer.open_pull(files={"a.py": "same"}) for _ in range(2)]
    sql = "UPDATE threads SET pull = pull || $2 WHERE number = $1"
    await world.db.run(sql, lost, {"head": "1" * 40})
    new = await world.admin.open_pull(files={"a.py": "different"})

    assert await conflicts(world) == [([other, new], ["a.py"])]


async def test_a_conflict_with_the_base_or_on_another_base_is_not_between_the_two(world):
    await world.admin.commit("main", {"a.py": "".join(LINES)})
    await world.admin.commit("release", {"NEWS": "1.0"})
    await world.writer.open_pull(files={"a.py": edited(0, "stale")})
    await world.writer.open_pull(files={"a.py": edited(10, "backport")}, base="release")
    await world.admin.commit("main", {"a.py": edited(0, "moved on")})
    text = edited(10, "fresh").replace("line 0", "moved on")
    await world.admin.open_pull(files={"a.py": text}, branch="lower")
    await world.admin.commit("upper", {"a.py": text.replace("fresh", "on top")}, start="lower")
    await world.admin.open_pull(branch="upper")

    assert await conflicts(world) == []


async def test_the_queue_and_next_know_of_it(world):
    one, other = [await world.writer.open_pull(files={"src/a.py": n}, draft=True) for n in "12"]
    await world.writer.open_pull(files={"src/b.py": ""})
    await world.admin.open_issue("Mend it", "In src/a.py")
    merely_shared = await world.admin.open_issue("Mend it", "In src/b.py")
    ada = world.agent("ada")

    assert (await ada("next --dry-run")).task == str(merely_shared)

    for pull in (one, other):
        await ada(f"queue {pull}")
    known = await world.db.column(list[int], "SELECT progress -> 'conflicts' FROM entries")
    assert [len(each) for each in known] == [1, 1]
