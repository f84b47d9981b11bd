import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.gates import dependencies
from bot.gates.references import declared

BLOCKED = {"dibs:blocked"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("Depends-on: #12", ["#12"]),
        ("Intro.\r\n\r\n**Depends-On:** #12, #13 and `#14`.\r\n", ["#12", "#13", "#14"]),
        ("- [ ] _Depends on_: PR #12 (the schema); #13 for the API", ["#12", "#13"]),
        ("Depends on #12", ["#12"]),
        ("depends_on:\u00a012 13\nDepends-on: Acme/Shop#12", ["#12", "#13"]),
        ("Depends-on: [the fix](https://github.com/Acme/Lib/pull/7/files)", ["acme/lib#7"]),
        ("Depends-on: <https://github.com/acme/shop/issues/7>", ["#7"]),
        ("Depends on:\n- #12\n- [x] acme/lib#3\n\nSee also\n#14", ["#12", "acme/lib#3"]),
        ("Depends-on: the schema", ["the schema"]),
        ("Depends-on: none\nDepends-on: N/A\nDepends-on: -\nDepends-on: <!-- #12 -->", []),
        ("Depends on 3 other services.\nDepends on: the weather\nIt depends on #12", []),
        ("> Depends-on: #1\n\n```\nDepends-on: #2\n```\n<!-- Depends-on: #3 -->", []),
    ],
)
def test_lines_as_people_write_them(body, named):
    assert declared(body, "acme/shop") == named


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 10**8), min_size=1, max_size=6, unique=True),
    st.sampled_from(["Depends-on: ", "**Depends on:** ", "* DEPENDS-ON : ", "Depends on "]),
    st.sampled_from(["#{}", "`#{}`", "**#{}**", "acme/shop#{}", "https://x.io/acme/shop/pull/{}"]),
    st.sampled_from([" ", ", ", " and ", "; ", ", and "]),
)
def test_the_dress_of_a_line_changes_nothing(numbers, opening, spelling, joint):
    body = opening + joint.join(map(spelling.format, numbers))

    assert declared(body, "acme/shop") == [f"#{number}" for number in numbers]


async def gates(world, flags=""):
    return (await world.agent()(f"gate list {flags}")).gates


async def test_lines_make_gates_and_deleting_one_removes_its_gate(world):
    needed, issue = await world.admin.open_pull(), await world.admin.open_issue()
    pull = await world.writer.open_pull(body=f"Depends-on: #{needed}, #{issue}")
    assert [(gate.kind, gate.blocks) for gate in await gates(world)] == [
        ("gh:pr", [str(pull)]),
        ("gh:issue", [str(pull)]),
    ]
    assert await world.labels(pull) == BLOCKED

    await world.writer.edit(pull, body=f"Depends-on: #{needed}")
    assert [gate.id for gate in await gates(world, "--all")] == [1]
    await world.admin.merge(needed)
    assert await world.labels(pull) == set()
    assert await world.news(pull) == [f"**Gate 1 is open:** #{needed} has merged (`Depends-on`)."]


async def test_a_resolved_gate_does_not_come_back_and_a_commands_outlasts_the_line(world):
    needed = await world.admin.open_issue()
    issue = await world.writer.open_issue(body=f"Depends-on: #{needed}")
    await world.agent()("gate resolve 1")
    await world.writer.edit(issue, body=f"Reworded.\n\n**Depends on:** acme/shop#{needed}")
    await world.reconcile()
    assert await gates(world) == []

    await world.agent()(f"gate add gh:issue {needed} --blocks {issue}")
    await world.writer.edit(issue, body="")
    assert [gate.id for gate in await gates(world)] == [2]


async def test_bad_lines_are_answered_once_and_block_nothing(world):
    issue = await world.admin.open_issue()
    body = f"Fixes #{issue}\nDepends-on: #999\nDepends-on: @admin's say\nDepends-on: #{issue}"
    pull = await world.writer.open_pull(body=body)
    await world.writer.edit(pull, body=f"{body}\n\nMore words.")

    [answer] = await world.news(pull)
    for reason in ("no issue or pull request #999", "`@admin's say` is not", "waiting for itself"):
        assert reason in answer
    assert await gates(world, "--all") == []
    assert "dibs:blocked" not in await world.labels(pull)


async def test_references_past_the_limit_are_refused(world, monkeypatch):
    monkeypatch.setattr(dependencies, "MOST", 1)
    first, second = await world.admin.open_issue(), await world.admin.open_issue()
    issue = await world.admin.open_issue(body=f"Depends-on: #{first} #{second}")

    assert "at most" in (await world.news(issue))[0]
    assert [gate.target for gate in await gates(world)] == [str(first)]


async def test_a_stranger_blocks_nobody_elses_work(world):
    needed, issue = await world.admin.open_issue(), await world.reader.open_issue()
    await world.writer.open_pull(body=f"Fixes #{issue}")
    leases = (await world.agent(login="admin")("claims")).claims
    await world.advance(minutes=1)
    await world.reader.edit(issue, body=f"Depends-on: #{needed}")
    assert (await world.agent(login="admin")("claims")).claims == leases
    assert "triage role" in (await world.news(issue))[0]
    assert await world.events("gate.") == []

    own = await world.reader.open_fork_pull(body=f"Fixes #{issue}\nDepends-on: #{needed}")
    await world.reader.open_issue(body=f"Depends-on: #{needed}")
    assert [gate.blocks for gate in await gates(world)] == [[str(own)]]


async def test_a_maintainer_can_add_the_line_to_a_strangers_issue(world):
    needed, issue = await world.admin.open_issue(), await world.reader.open_issue()
    await world.admin.edit(issue, body=f"Depends-on: #{needed}")

    assert await world.labels(issue) == BLOCKED


async def test_a_line_blocks_before_it_has_been_judged(world, monkeypatch):
    async def not_yet(repo, number):
        pass

    monkeypatch.setattr(dependencies, "judge", not_yet)
    needed = await world.admin.open_issue()
    issue = await world.admin.open_issue(body=f"Depends-on: #{needed}, acme/lib#1")

    assert [gate.blocks for gate in await gates(world)] == [[str(issue)]] * 2


async def test_threads_from_before_dibs_are_adopted_without_a_word(world):
    await world.github.add_repository("acme/old", roles={"writer": "write"})
    writer = world.person("writer", "acme/old")
    done = await writer.open_issue()
    await writer.close(done)
    pull = await writer.open_pull(body=f"Depends-on: #{done}, #4, #999")
    issue = await writer.open_issue(body="Depends-on: #4\nDepends-on: whatever")
    assert await writer.open_pull(body="Task: bd-1") == 4
    await world.advance(hours=1)
    world.github.install("acme", ["acme/shop", "acme/old"])
    await world.settle()

    listed = (await world.agent(repository="acme/old")("gate list")).gates
    assert sorted((gate.target, *gate.blocks) for gate in listed) == [
        ("4", str(pull)),
        ("4", str(issue)),
    ]
    assert [call for call in world.writes() if "/old/" in call.path] == []


async def test_next_offers_a_task_only_once_what_it_depends_on_is_done(world):
    ada = world.agent("ada")
    needed = await world.admin.open_pull()
    issue = await world.admin.open_issue(body=f"Depends-on: #{needed}")
    assert (await ada("next")).outcome == "nothing_ready"

    await world.admin.merge(needed)
    assert (await ada("next")).task == str(issue)
