import pytest

from bot.commands import run, table
from bot.threads import store
from bot.threads.model import Act
from bot.worker import MAX_ATTEMPTS


async def test_several_commands_get_one_reply_in_order(world):
    issue = await world.admin.open_issue()
    body = "Mine.\r\n  /DIBS\u00a0Claim  bd-1 \u2014as \u201cnight owl\u201d \r\n/dibs cliam\r\n"
    await world.writer.comment(issue, body + "/dibs release BD-1\r\n")

    assert await world.news(issue) == [
        "Claimed `bd-1` for `night owl` (`writer`). The lease is for 30 minutes.\n\n"
        "**Refused** `/dibs cliam`. There is no command `cliam`. Did you mean `/dibs claim`? "
        "`/dibs help` lists them all.\n\n"
        "Released `bd-1`."
    ]


async def test_quotes_code_and_edits_ask_nothing(world):
    issue = await world.admin.open_issue(body="/dibs claim")
    comment = await world.writer.comment(issue, "> /dibs claim\n\n```\n/dibs claim\n```")
    await world.admin.do("PATCH", f"/issues/comments/{comment}", body="/dibs claim")
    await world.reconcile()

    assert await world.bot_comments(issue) == await world.events("claim.") == []


async def test_editing_a_command_does_not_run_it_again(world):
    issue = await world.admin.open_issue()
    comment = await world.writer.comment(issue, "/dibs claim")
    await world.writer.do("PATCH", f"/issues/comments/{comment}", body="/dibs claim\n/dibs release")
    await world.reconcile()

    assert await world.labels(issue) == {"dibs:claimed"}
    assert await world.news(issue) == []


async def test_dibs_does_not_obey_itself(world):
    await world.configure("bots: [dibs]")
    issue = await world.admin.open_issue()
    async with world.db.transaction() as db:
        await db.run(
            "INSERT INTO notices VALUES (DEFAULT, $1, $2, '/dibs claim')",
            world.repository.id,
            issue,
        )
    await world.writer.edit(issue, title="Still wrong")
    await world.reconcile()

    assert await world.news(issue) == ["/dibs claim"]
    assert await world.events("claim.") == []


async def test_a_task_that_cannot_be_claimed_says_why(world):
    issue, closed = await world.admin.open_issue(), await world.admin.open_issue()
    await world.admin.close(closed)
    for task in (closed, 99, "a/b#1", "@admin"):
        await world.writer.comment(issue, f"/dibs claim {task}")

    assert [answer.partition("`. ")[2] for answer in await world.news(issue)] == [
        f"#{closed} is closed. Reopen it first.",
        "There is no #99 here. Check the number.",
        "`a/b#1` is in another repository. Give a number such as `12`, or an id.",
        "`@admin` is not an issue, a pull request or a task id. "
        "Give a number such as `12`, or an id.",
    ]


async def test_users_text_stays_text(world):
    pull, issue = await world.admin.open_pull(), await world.admin.open_issue()
    reason = "@admin's Vec<T> closes #1; **now** $1 %s"
    await world.writer.comment(issue, f'/dibs gate add gh:pr {pull} --reason "{reason}"')

    assert await world.status(issue) == f"**Blocked** by gate 1: #{pull} has to merge (`{reason}`)."


@pytest.mark.parametrize(
    "faults",
    [
        {"lose_deliveries": 1},
        {"lose_deliveries": 0.4, "repeat_deliveries": 1, "reorder_deliveries": 1},
    ],
)
async def test_acts_count_once_and_in_order_however_they_are_delivered(world, faults):
    issue = await world.admin.open_issue()
    vars(world.github.faults).update(faults)
    async with world.hurrying():
        await world.writer.comment(issue, "/dibs claim bd-1")
        await world.writer.label(issue, "claim:db")
        await world.writer.comment(issue, "/dibs release bd-1")
        await world.writer.unlabel(issue, "claim:db")
        await world.admin.comment(issue, "/dibs claim bd-1")
    await world.reconcile()
    await world.reconcile()

    assert [(event.kind, event.data["resource"]) for event in await world.events("claim.")] == [
        ("claim.granted", "task:bd-1"),
        ("claim.granted", "name:db"),
        ("claim.ended", "task:bd-1"),
        ("claim.ended", "name:db"),
        ("claim.granted", "task:bd-1"),
    ]
    assert await world.labels(issue) == set()


async def test_a_late_delivery_does_not_move_an_act_from_its_place_in_the_timeline(world):
    db, repository = world.db, world.repository.id
    acts = [Act(f"comment {n}.0", 1, "command", "writer", "help", world.clock.now()) for n in "12"]

    await store.record_acts(db, repository, acts[1:])
    await store.record_acts(db, repository, acts, from_timeline=True)
    await store.record_acts(db, repository, acts[:1])

    assert await store.waiting_acts(db, repository, 1) == acts


async def test_an_error_in_one_command_undoes_it_and_spares_the_rest(world, monkeypatch):
    async def claim_then_break(call, command):
        await run.IMPLEMENTATIONS[table.Claim](call, table.Claim(task="bd-1"))
        raise KeyError("a secret")

    monkeypatch.setitem(run.IMPLEMENTATIONS, table.Status, claim_then_break)
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs status\n/dibs claims")

    assert await world.news(issue) == [
        "**Refused** `/dibs status`. Dibs met an error, and changed nothing. "
        "Try again, or ask an admin: the server's log has the error.\n\nNothing is claimed."
    ]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (502, "Bad Gateway"),
        (401, "Bad credentials"),
        (403, "You have exceeded a secondary rate limit"),
    ],
)
async def test_a_passing_fault_is_waited_out(world, status, message):
    issue = await world.admin.open_issue()
    world.github.faults.fail("GET", "/permission$", status=status, message=message, times=None)
    await world.writer.comment(issue, "/dibs claim")
    assert await world.labels(issue) == set()

    world.github.faults.clear()
    await world.advance(minutes=5)
    assert await world.labels(issue) == {"dibs:claimed"}
    assert await world.news(issue) == []


async def test_a_command_outlasts_a_long_spell_of_rejected_tokens(world):
    world.expects_failed_jobs = True  # Other jobs meet the fault too.
    issue = await world.admin.open_issue()
    world.github.faults.fail("POST", "/graphql", status=401, message="Bad credentials", times=None)
    await world.writer.comment(issue, "/dibs claim")
    await world.advance(minutes=2)
    await world.admin.open_issue()
    for _ in range(MAX_ATTEMPTS):
        await world.advance(minutes=5)

    world.github.faults.clear()
    await world.advance(minutes=5)
    assert await world.labels(issue) == {"dibs:claimed"}


async def test_a_missing_permission_is_named(world):
    issue = await world.admin.open_issue()
    message = "Resource not accessible by integration"
    world.github.faults.fail("GET", "/actions/runs/", status=403, message=message)
    await world.writer.comment(issue, "/dibs gate add gh:run 5")

    [refusal] = await world.news(issue)
    assert refusal.endswith(f"GitHub answered `{message} (403)`. Check the app's permissions.")
