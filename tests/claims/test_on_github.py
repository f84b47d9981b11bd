SINCE = "since 2030-01-07 09:00 UTC"
CLAIMED = {"dibs:claimed"}


async def holders(world):
    """Each held resource, with its holder's login, name and pull request."""
    rows = await world.db.source.fetch("SELECT resource, agent FROM claims WHERE held")
    return {r[0]: (r[1]["login"], r[1]["name"], r[1]["pull"]) for r in rows}


async def test_a_draft_claims_the_issue_that_it_closes(world):
    issue = await world.admin.open_issue()
    pull = await world.writer.open_pull(body=f"Closes #{issue}\n\nAgent: scout", draft=True)

    assert await world.labels(issue) == await world.labels(pull) == CLAIMED
    assert await world.status(issue) == (
        f"**Claimed** by `scout` (`writer`) in #{pull} {SINCE}. `/dibs release` frees it."
    )
    assert await world.status(pull) == (
        f"**Claimed** by `scout` (`writer`) {SINCE}, for #{issue}. `/dibs release` frees it."
    )
    assert await world.news(issue) == await world.news(pull) == []


async def test_a_draft_with_no_task_claims_itself_and_a_ready_one_nothing(world):
    draft = await world.writer.open_pull(draft=True)
    ready = await world.writer.open_pull(body="Task: tidy up, then test")
    await world.writer.mark_ready(draft)

    assert await holders(world) == {f"task:{draft}": ("writer", "", draft)}
    assert await world.bot_comments(ready) == []


async def test_task_and_agent_lines_are_read_as_people_dress_them(world):
    body = "**Task:** BD-a3f8, `bd-2`\r\n**Agent: night\u00a0owl**\r\n\r\n> Task: bd-3"
    pull = await world.writer.open_pull(body=body)

    owner = ("writer", "night owl", pull)
    assert await holders(world) == {"task:bd-a3f8": owner, "task:bd-2": owner}


async def test_a_second_claimant_is_told_who_and_since_when(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim")
    await world.advance(minutes=2)
    await world.admin.comment(issue, "/dibs claim")
    await world.writer.comment(issue, "/dibs claim")

    assert await world.news(issue) == [
        f"**Refused** `/dibs claim`. #{issue} is claimed by `writer`, {SINCE}. "
        "Pick other work, or get in line with `--wait`.",
        f"#{issue} is already yours, {SINCE}.",
    ]


async def test_agents_that_share_a_login_are_kept_apart(world):
    issue = await world.admin.open_issue()
    for line in ("claim --as one", "claim --as two", "release --as two", "claim --as one"):
        await world.writer.comment(issue, f"/dibs {line}")

    taken, not_yours, yours = await world.news(issue)
    assert f"is claimed by `one` (`writer`), {SINCE}." in taken
    assert "Only its holder can release it." in not_yours
    assert yours == f"#{issue} is already yours, {SINCE}."

    await world.writer.comment(issue, "/dibs release")
    assert await holders(world) == {}


async def test_a_second_pull_request_waits_in_line_and_gets_the_claim(world):
    issue = await world.admin.open_issue()
    first = await world.writer.open_pull(body=f"Fixes #{issue}")
    second = await world.writer.open_pull(body=f"Fixes #{issue}")

    [news] = await world.news(second)
    held = f"#{issue} is claimed by `writer` in #{first}, {SINCE}."
    assert news.startswith(f"**Contested.** {held}")
    assert await world.status(second) == f"**Contested.** {held}"
    assert "dibs:claimed" not in await world.labels(second)
    assert f"**In line:** `writer` in #{second}." in await world.status(issue)

    await world.writer.close(first)
    assert await world.news(second) == [
        f"**Claimed.** The holder let go of #{issue}, so it is now yours."
    ]
    assert await world.labels(second) == CLAIMED
    assert await world.labels(first) == set()


async def test_an_agent_does_not_contest_its_own_claim(world):
    body = "Task: bd-1\nAgent: scout"
    first = await world.writer.open_pull(body=body)
    second = await world.writer.open_pull(body=body)
    await world.writer.comment(second, "/dibs claim")
    assert await world.news(second) == [f"`bd-1` is already yours, {SINCE}."]

    await world.writer.close(first)
    assert await holders(world) == {"task:bd-1": ("writer", "scout", second)}


async def test_merging_ends_the_claim_and_the_line(world):
    issue = await world.admin.open_issue()
    first = await world.writer.open_pull(body=f"Fixes #{issue}")
    second = await world.admin.open_pull(body=f"Fixes #{issue}")
    await world.news(second)
    await world.writer.merge(first)

    assert await holders(world) == {}
    assert await world.labels(issue) == await world.labels(first) == set()
    [news] = await world.news(second)
    assert news.startswith("**No longer in line.**")


async def test_an_ended_claim_stays_ended(world):
    await world.configure("overlaps: {enabled: false}")
    writer, threads = world.writer, []
    for end in (
        lambda issue, pull: writer.close(pull),
        lambda issue, pull: writer.close(issue),
        lambda issue, pull: writer.edit(pull, body="Something else."),
        lambda issue, pull: writer.unlabel(pull, "dibs:claimed"),
        lambda issue, pull: writer.unlabel(issue, "dibs:claimed"),
        lambda issue, pull: writer.comment(pull, "/dibs release"),
        lambda issue, pull: writer.comment(issue, f"/dibs release {pull}"),
    ):
        issue = await world.admin.open_issue()
        pull = await writer.open_pull(body=f"Fixes #{issue}")
        await end(issue, pull)
        await writer.edit(pull, title="Edited")
        threads += issue, pull
    await world.reconcile()

    assert await holders(world) == {}
    for thread in threads:
        assert (await world.labels(thread), await world.news(thread)) == (set(), []), thread


async def test_forcing_a_release_tells_the_holder(world):
    issue = await world.admin.open_issue()
    pull = await world.writer.open_pull(body=f"Fixes #{issue}")
    await world.admin.comment(issue, "/dibs release --force")

    assert await world.news(pull) == [
        f"**Released.** `admin` ended the claim of `writer` in #{pull} on #{issue}. "
        "`/dibs claim` takes it again, if it is still free."
    ]
    assert await world.status(issue) == "Nobody has claimed this."


async def test_a_bare_release_leaves_the_claims_of_others(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim")
    await world.admin.comment(issue, "/dibs claim --component db")
    await world.writer.comment(issue, "/dibs release")

    assert await world.labels(issue) == {"claim:db"}


async def test_an_unnamed_pull_request_inherits_until_the_named_one_comes(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim --as scout")
    await world.advance(minutes=1)
    unnamed = await world.writer.open_pull(body=f"Fixes #{issue}")
    assert await holders(world) == {f"task:{issue}": ("writer", "", unnamed)}

    named = await world.writer.open_pull(body=f"Fixes #{issue}\nAgent: scout")
    [news] = await world.news(unnamed)
    assert f"is claimed by `scout` (`writer`) in #{named}, {SINCE}." in news
    assert await world.labels(unnamed) == set()


async def test_a_corrected_name_takes_up_its_claim(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim --as scout")
    pull = await world.writer.open_pull(body=f"Fixes #{issue}\nAgent: scuot")
    assert await holders(world) == {f"task:{issue}": ("writer", "scout", None)}

    await world.writer.edit(pull, body=f"Fixes #{issue}\nAgent: scout")
    assert await holders(world) == {f"task:{issue}": ("writer", "scout", pull)}
    assert "In line" not in await world.status(issue)


async def test_a_strangers_pull_request_locks_nothing(world):
    issue = await world.admin.open_issue()
    pull = await world.reader.open_fork_pull(body=f"Fixes #{issue}", draft=True)
    await world.reader.comment(pull, "/dibs claim")

    assert await holders(world) == {}
    assert await world.bot_comments(issue) == []


async def test_a_well_known_agent_claims_only_through_its_own_pull_request(world):
    bots = [("Copilot", "copilot-swe-agent[bot]"), ("claude[bot]", "claude[bot]")]
    for login, holder in bots:
        bot = world.person(login)
        await world.admin.do("PUT", f"/collaborators/{login}", permission="push")
        issue = await world.admin.open_issue()
        await bot.comment(issue, "/dibs claim")
        [refusal] = await world.news(issue)
        assert refusal.endswith("An admin can list this bot under `bots` in `.github/dibs.yml`.")

        pull = await bot.open_pull(body=f"Fixes #{issue}", draft=True)
        assert await holders(world) == {f"task:{issue}": (holder, "", pull)}
        await bot.unlabel(pull, "dibs:claimed")
        assert await holders(world) == {}


async def test_another_bot_claims_once_it_is_listed(world):
    issue = await world.admin.open_issue()
    await world.configure("bots: [Helper]")
    await world.person("other[bot]").comment(issue, "/dibs claim")
    await world.person("helper[bot]").comment(issue, "/dibs claim")

    assert await holders(world) == {f"task:{issue}": ("helper[bot]", "", None)}


async def test_a_claim_on_several_things_is_all_or_nothing(world):
    issue = await world.admin.open_issue()
    await world.admin.comment(issue, "/dibs claim bd-1")
    await world.writer.comment(issue, "/dibs claim bd-1 --component db")
    await world.writer.comment(issue, "/dibs claims")

    granted, _, listing = await world.news(issue)
    assert granted == "Claimed `bd-1` for `admin`. The lease is for 30 minutes."
    assert listing == f"- `bd-1` is claimed by `admin`, {SINCE}."


async def test_of_many_at_once_one_gets_the_claim(world):
    issues = [await world.admin.open_issue() for _ in range(5)]
    async with world.hurrying():
        for issue in issues:
            await world.writer.comment(issue, f"/dibs claim bd-1 --as agent-{issue}")

    answers = [(await world.news(issue))[0].split()[0] for issue in issues]
    assert sorted(answers) == ["**Refused**"] * 4 + ["Claimed"]


async def test_switched_off_nothing_is_claimed(world):
    await world.configure("claims: {enabled: false}")
    pull = await world.writer.open_pull(draft=True)
    await world.writer.comment(pull, "/dibs claim")

    assert await holders(world) == {}
    [refusal] = await world.news(pull)
    assert "`claims` is switched off in this repository." in refusal
