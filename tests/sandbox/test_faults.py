import pytest

from bot.sandbox import Call


async def label_many(writer):
    labels = [f"label-{n}" for n in range(10)]
    await writer.ok("POST", "issues", title="Task", labels=labels)
    return labels


async def test_subscribed_events_arrive_signed_and_in_order(
    github, inbox, app, admin, installation
):
    await app.open_pull()
    comment = await app.ok("POST", "issues/1/comments", body="Hello")
    await app.ok("PATCH", comment["url"], body="Hello again")
    await admin.ok("POST", "pulls/1/reviews", event="APPROVE")
    await app.ok("POST", "check-runs", name="dibs", head_sha="topic", conclusion="success")
    await admin.ok("POST", f"statuses/{await app.tip('topic')}", state="success")
    await app.ok("PUT", "pulls/1/merge")
    await admin.ok("PATCH", "", default_branch="topic")
    await github.idle()

    assert {each["installation"]["id"] for each in inbox.deliveries} == {installation.id}
    assert inbox.deliveries[0]["sender"]["login"] == "dibs[bot]"
    assert await inbox.names() == [
        "push",
        "pull_request.opened",
        "issue_comment.created",
        "issue_comment.edited",
        "pull_request_review.submitted",
        "check_run.created",
        "check_run.completed",
        "status",
        "push",
        "pull_request.closed",
        "repository.edited",
    ]


async def test_events_follow_the_installation(github, inbox, installation, writer):
    await github.add_repository("acme/other")
    await writer.ok("POST", "/repos/acme/other/issues", title="Unheard")
    github.install("acme", ["acme/other"])
    await writer.ok("POST", "/repos/acme/other/issues", title="Heard")
    github.uninstall(installation)
    github.install("acme")
    await github.add_repository("acme/new")

    assert await inbox.names() == [
        "installation_repositories.added",
        "installation_repositories.removed",
        "issues.opened",
        "installation.deleted",
        "installation.created",
        "installation_repositories.added",
        "repository.created",
    ]


async def test_lost_deliveries(github, inbox, writer):
    github.faults.lose_deliveries = 0.5
    await label_many(writer)
    assert 0 < len(await inbox.take()) < 11


async def test_a_repeated_delivery_keeps_its_id(github, inbox, writer):
    github.faults.repeat_deliveries = 1
    await writer.ok("POST", "issues", title="Task")
    first, second = await inbox.take()
    assert first == second


async def test_reordered_deliveries_all_arrive(github, inbox, writer):
    github.faults.reorder_deliveries = 0.5
    labels = await label_many(writer)
    arrived = [each["label"]["name"] for each in await inbox.take() if "label" in each]
    assert arrived != labels
    assert sorted(arrived) == labels


@pytest.mark.parametrize("after_effect", [False, True])
async def test_a_scripted_failure(github, writer, clock, after_effect):
    github.faults.fail("POST", r"/issues$", status=502, message="Oops", after_effect=after_effect)

    assert await writer.refused("POST", "issues", title="First") == (502, "Oops")

    assert github.calls[-1] == Call("POST", "/repos/acme/shop/issues", 502, "writer", clock.now())
    assert (await writer.ok("POST", "issues", title="Second"))["number"] == 1 + after_effect


async def test_lasting_faults_end_when_cleared(github, writer):
    github.faults.fail("GET", r"/pulls$", times=None)
    github.faults.server_errors = 0.5
    assert {(await writer.request("GET", "pulls")).status for _ in range(3)} == {500}
    assert {(await writer.request("GET", "issues")).status for _ in range(20)} > {200}
    github.faults.clear()
    assert {(await writer.request("GET", "pulls")).status for _ in range(9)} == {200}


async def test_a_write_whose_answer_is_lost_has_taken_effect(github, writer):
    github.faults.lose_answers = 1
    assert (await writer.refused("POST", "issues", title="Lost"))[0] == 504
    assert (await writer.request("GET", "issues/1")).status == 200
    assert +github.faults.struck == {"lose_answers": 1}


async def test_a_callback_wins_a_race(github, writer):
    head = (await writer.open_pull())["head"]["sha"]
    github.faults.before("PUT", r"/merge$", lambda: writer.commit("topic", {"late.txt": "x\n"}))
    assert (await writer.refused("PUT", "pulls/1/merge", sha=head))[0] == 409


async def test_a_merge_can_land_and_leave_the_pull_request_open(github, writer):
    await writer.open_pull()
    github.faults.merge_leaves_pull_open = True
    assert (await writer.refused("PUT", "pulls/1/merge"))[0] == 500
    assert await writer.text("topic.txt") == "new\n"
    await writer.commit("main", {"later.txt": "x\n"})
    assert (await writer.get("pulls/1"))["state"] == "open"


async def test_writes_are_limited_by_the_minute_and_the_hour(github, app, writer, clock):
    github.faults.rate_limits = True
    bursts = []
    for _ in range(7):
        written = 0
        while (reply := await app.request("POST", "git/blobs", {"content": "x"})).status == 201:
            written += 1
        bursts.append((written, int(reply.headers["retry-after"])))
        clock.advance(minutes=1)

    assert bursts == [(80, 60)] * 6 + [(20, 54 * 60)]
    assert "secondary rate limit" in reply.body["message"]
    assert (await app.get("/rate_limit"))["rate"]["used"] == 500
    await writer.ok("POST", "issues", title="Another's budget")


async def test_the_hourly_quota_spares_unchanged_reads(github, client, clock):
    github.faults.rate_limits = True
    anonymous = client(None)
    etag = (await anonymous.request("GET", "issues")).headers["ETag"]
    unchanged = await anonymous.request("GET", "issues", headers={"If-None-Match": etag})
    assert unchanged.headers["x-ratelimit-remaining"] == "59"

    replies = [await anonymous.request("GET", "issues") for _ in range(60)]

    assert [reply.status for reply in replies] == [200] * 59 + [403]
    assert int(replies[-1].headers["x-ratelimit-reset"]) == clock.now().timestamp() + 3600
    clock.advance(hours=1)
    assert await anonymous.get("issues") == []
