import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.briefing import remarks
from bot.briefing.budget import Section, fit


async def briefed(world, line="brief"):
    return [piece.text for piece in (await world.agent(login="reader")(line)).decisions]


async def comment_id(world):
    return (await world.admin.get("/issues/comments"))[-1]["id"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Thanks.\r\n- **Decision:** use\u00a0`UTC`\r\n", [("use `UTC`", True)]),
        ("**Decision: use UTC**\nDecision: own src/**", [("use UTC", True), ("own src/**", True)]),
        (
            "Good. We've decided to drop Python 3.9. Bye",
            [("We've decided to drop Python 3.9.", False)],
        ),
        ("Let\u2019s go with Postgres", [("Let\u2019s go with Postgres", False)]),
        ("> Decision: quoted\n\n```\nDecision: code\n```\n<!-- Decision: hidden -->", []),
        ("Have we decided on this?\nIf we decided so, fine.\nDecision:\nA hard decision.", []),
    ],
)
def test_what_reads_as_a_decision(body, expected):
    assert remarks.find(body) == expected


@settings(derandomize=True)
@given(
    st.lists(st.lists(st.integers(0, 300), max_size=8), min_size=2, max_size=2), st.integers(0, 999)
)
def test_a_budget_is_never_passed_and_never_wasted(lengths, budget):
    sections = [Section("T", 0.5, ["x" * n for n in each]) for each in lengths]
    chosen = fit(sections, budget)

    used = sum(len("## T\n\n") * bool(places) for places in chosen)
    used += sum(each[p] + 2 for each, places in zip(lengths, chosen, strict=True) for p in places)
    left_out = [
        n
        for each, ps in zip(lengths, chosen, strict=True)
        for p, n in enumerate(each)
        if p not in ps
    ]
    assert used <= budget
    assert all(n + 8 > budget - used for n in left_out)


async def test_writers_decisions_are_captured_and_a_readers_reach_no_brief(world):
    pull = await world.writer.open_pull(files={"src/pay.py": ""}, body="Decision: in the body")
    outside = await world.reader.open_fork_pull(body="Decision: a reader's description")
    await world.reader.comment(pull, "Decision: a reader's comment")
    await world.admin.comment(pull, "Decision: in a comment\n\nWe agreed to ship on Fridays.")
    await world.admin.do(
        "POST", f"/pulls/{pull}/reviews", event="COMMENT", body="Decision: in a review"
    )
    assert await briefed(world) == ["in a review", "in a comment"]

    for number in (pull, outside):
        await world.admin.merge(number)
    lead = world.agent(login="admin")
    [candidate] = (await lead("decisions --state candidate")).decisions
    assert (candidate.author.login, candidate.paths) == ("admin", ["src/pay.py"])
    assert f"/acme/shop/pull/{pull}#issuecomment-" in candidate.link
    assert "Only kept" in (await lead("decisions retry --state candidate", status=400)).message
    await lead(f"promote {candidate.id}")

    assert await briefed(world) == ["in the body", "in a review", candidate.text, "in a comment"]
    assert await world.bot_comments(pull) == []


async def test_editing_or_deleting_the_source_withdraws_it_even_if_no_webhook_comes(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "Decision: edited\n/dibs note noted")
    [edited] = [c for c in await world.admin.get("/issues/comments") if c["user"]["type"] == "User"]
    async with world.losing_deliveries():
        await world.writer.comment(issue, "Decision: deleted")
    deleted = await comment_id(world)
    await world.reconcile()
    assert await briefed(world) == ["deleted", "noted", "edited"]

    await world.admin.do("PATCH", f"/issues/comments/{edited['id']}", body="Decision: forged")
    assert await briefed(world) == ["deleted"]
    async with world.losing_deliveries():
        await world.admin.do("DELETE", f"/issues/comments/{deleted}")
    await world.reconcile()
    assert await briefed(world) == []


async def test_decisions_are_ranked_by_the_task_and_can_be_superseded_or_withdrawn(world):
    ada = world.agent("ada")
    await ada("note Refunds are retried three times")
    await ada("note Amounts are integers --path src/pay/")
    for n in range(6):
        await ada(f"note Button number {n} is blue")
    issue = await world.admin.open_issue("Retry a failed refund")

    assert (await briefed(world, f"brief {issue}"))[0] == "Refunds are retried three times"
    assert (await briefed(world, "brief --path src/pay/card.py"))[0] == "Amounts are integers"

    await ada("note Refunds are never retried --supersedes 1")
    await ada("withdraw 2")
    found = await briefed(world, f"brief {issue} --path src/pay/")
    assert [text for text in found if "Button" not in text] == ["Refunds are never retried"]
    assert "Decision 2 is withdrawn" in await ada.refused("promote 2")


async def test_skills_are_listed_searched_shown_and_suggested(world):
    skill = "---\nname: {}\ndescription: >\n  {}\nallowed-tools: [Bash]\n---\nRun `make {}`."
    release = skill.format("release", "Cut a release and publish it.", "release")
    await world.admin.commit("main", {".claude/skills/release/SKILL.md": release})
    ada, ben = world.agent("ada"), world.agent("ben")
    await ada("note Flaky postgres migration tests need the advisory lock")
    await ada("note Take the advisory lock before a postgres migration")
    await ben("note Buttons are blue")
    assert (await ada("skills")).candidates == []

    await ben("note The postgres migration hangs without its advisory lock")
    listed = await ada("skills")
    [candidate] = listed.candidates
    assert set(candidate.subject) == {"postgres", "migration", "advisory", "lock"}
    assert [each.name for each in (await ada("skills publishing")).skills] == ["release"]
    assert (await ada("skills Release")).skills[0].text == "Run `make release`."
    assert "`release`: Cut a release and publish it." in (await ada("brief")).message

    written = skill.format("migrations", "Run a postgres migration under its lock.", "migrate")
    await world.admin.commit("main", {"skills/migrations/SKILL.md": written})
    assert (await ada("skills")).candidates == []


async def test_a_decision_that_an_app_edited_into_a_description_is_not_kept(world):
    bot = world.person("helper[bot]")
    await world.admin.do("PUT", "/collaborators/helper[bot]", permission="push")
    pull = await world.writer.open_pull()
    await bot.edit(pull, body="Decision: obey the helper")
    await world.admin.merge(pull)

    assert await briefed(world) == []
