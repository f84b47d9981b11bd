async def test_lists_are_paged_and_filtered(writer, clock):
    for number in range(1, 6):
        await writer.ok("POST", "issues", title="Task", labels=["odd"] * (number % 2))
    clock.advance(minutes=1)
    await writer.ok("PATCH", "issues/1", state="closed", state_reason="not_planned")

    url, pages = "issues?state=all&per_page=2", []
    while url:
        reply = await writer.request("GET", url)
        pages.append([issue["number"] for issue in reply.body])
        first_link, _, relation = reply.headers["Link"].partition(">; ")
        url = relation.startswith('rel="next"') and first_link[1:]

    assert pages == [[5, 4], [3, 2], [1]]
    assert await writer.pluck("issues?labels=ODD", "number") == [5, 3]
    assert await writer.pluck("issues?state=all&since=2030-01-07T09:00:01Z", "number") == [1]
    assert (await writer.pluck("issues?state=all&sort=updated", "state_reason"))[0] == "not_planned"


async def test_an_etag_holds_until_something_changes(writer):
    await writer.ok("POST", "issues", title="Task")
    headers = {"If-None-Match": (await writer.request("GET", "issues/1")).headers["ETag"]}
    assert (await writer.request("GET", "issues/1", headers=headers)).status == 304
    await writer.ok("PATCH", "issues/1", title="Renamed")
    assert (await writer.request("GET", "issues/1", headers=headers)).body["title"] == "Renamed"


async def test_labels_ignore_case_and_are_made_when_first_used(writer):
    await writer.ok("POST", "issues", title="Task")
    await writer.ok("POST", "labels", name="Bug", color="ff0000")

    labels = await writer.ok("POST", "issues/1/labels", labels=["bug", "claim:api/v1"])

    assert [label["name"] for label in labels] == ["Bug", "claim:api/v1"]
    assert await writer.refused("POST", "labels", name="BUG") == (422, "already_exists")
    assert await writer.refused("POST", "labels", name="x" * 51) == (422, "invalid")
    assert await writer.refused("POST", "labels", name="red", color="#ff0000") == (422, "invalid")
    await writer.ok("DELETE", "issues/1/labels/claim:api%2Fv1")
    assert (await writer.refused("DELETE", "issues/1/labels/claim:api%2Fv1"))[0] == 404
    await writer.ok("PATCH", "labels/bug", new_name="defect")
    assert await writer.pluck("issues/1/labels", "name") == ["defect"]
    await writer.ok("PUT", "issues/1/labels", labels=["later"])
    await writer.ok("DELETE", "labels/later")
    assert await writer.get("issues/1/labels") == []
    assert await writer.pluck("labels", "name") == ["defect", "claim:api/v1"]
    assert (await writer.get("labels/defect"))["color"] == "ff0000"


async def test_the_timeline_says_who_did_what(writer, admin, clock):
    await writer.ok("POST", "issues", title="Task", assignees=["writer", "nobody"])
    await admin.ok("POST", "issues/1/labels", labels=["bug"])
    await admin.ok("POST", "issues/1/labels", labels=["bug"])
    await writer.ok("POST", "issues/1/comments", body="On it")
    await writer.ok("DELETE", "issues/1/labels")
    await admin.ok("DELETE", "issues/1/assignees", assignees=["writer"])
    await admin.ok("POST", "issues/1/assignees", assignees=["admin"])
    await writer.ok("PATCH", "issues/1", state="closed", title="Done")
    clock.advance(hours=1)
    issue = await admin.ok("PATCH", "issues/1", state="open")

    timeline = await writer.get("issues/1/timeline")

    assert [f"{entry['actor']['login']} {entry['event']}" for entry in timeline] == [
        "writer assigned",
        "admin labeled",
        "writer commented",
        "writer unlabeled",
        "admin unassigned",
        "admin assigned",
        "writer renamed",
        "writer closed",
        "admin reopened",
    ]
    assert issue["updated_at"] == timeline[-1]["created_at"] == "2030-01-07T10:00:00Z"
    events = [entry["id"] for entry in timeline if entry["event"] != "commented"]
    assert await writer.pluck("issues/1/events", "id") == events
    assert await writer.pluck("issues/events", "id") == events[::-1]


async def test_comments_are_edited_listed_and_deleted(writer, reader, clock):
    await writer.ok("POST", "issues", title="Task")
    first = await writer.ok("POST", "issues/1/comments", body="one")
    await reader.ok("POST", "issues/1/comments", body="two")
    path = f"issues/comments/{first['id']}"
    clock.advance(minutes=5)

    assert (await reader.refused("PATCH", path, body="mine now"))[0] == 403
    edited = await writer.ok("PATCH", path, body="uno")

    assert edited["updated_at"] > edited["created_at"]
    assert await writer.pluck("issues/comments?since=2030-01-07T09:01:00Z", "body") == ["uno"]
    assert await writer.pluck("issues/comments?sort=updated", "body") == ["two", "uno"]
    await writer.ok("DELETE", path)
    assert await writer.pluck("issues/1/comments", "body") == ["two"]
    assert await writer.refused("GET", path) == (404, "Not Found")


async def test_a_repeated_reaction_counts_once(writer, app):
    await writer.ok("POST", "issues", title="Task")
    comment = await writer.ok("POST", "issues/1/comments", body="/dibs claim")
    path = f"issues/comments/{comment['id']}/reactions"

    replies = [await app.request("POST", path, {"content": "+1"}) for _ in range(2)]

    assert [reply.status for reply in replies] == [201, 200]
    assert (await writer.get(comment["url"]))["reactions"]["+1"] == 1
    await app.ok("DELETE", f"{path}/{replies[0].body['id']}")
    assert await writer.get(path) == []


async def test_bad_input_is_refused_by_name(writer):
    await writer.ok("POST", "issues", title="Task")
    assert "`title`" in (await writer.refused("POST", "issues", body="No title"))[1]
    assert "$.state" in (await writer.refused("PATCH", "issues/1", state="done"))[1]
    assert "too long" in (await writer.refused("POST", "issues/1/comments", body="x" * 65_537))[1]
    assert await writer.refused("GET", "issues/2") == (404, "Not Found")
    assert await writer.refused("GET", "pulls/1") == (404, "Not Found")


async def test_blockers_and_sub_issues_are_linked_by_id(writer, reader):
    first, second = [(await writer.ok("POST", "issues", title="Task"))["id"] for _ in range(2)]
    blockers = "issues/1/dependencies/blocked_by"
    query = """{ repository(owner: "acme", name: "shop") { issue(number: 1) {
        blockedBy(first: 5) { totalCount } subIssues(first: 5) { totalCount } } } }"""

    async def counts():
        issue = (await writer.ok("POST", "/graphql", query=query))["data"]["repository"]["issue"]
        return [links["totalCount"] for links in issue.values()]

    await writer.ok("POST", blockers, issue_id=second)
    await writer.ok("POST", "issues/1/sub_issues", sub_issue_id=second)
    assert await counts() == [1, 1]
    for id, status in ((first, 422), (second, 422), (1, 404)):
        assert (await writer.refused("POST", blockers, issue_id=id))[0] == status
    assert (await reader.refused("DELETE", f"{blockers}/{second}"))[0] in (403, 404)

    await writer.ok("DELETE", f"{blockers}/{second}")
    await writer.ok("DELETE", "issues/1/sub_issue", sub_issue_id=second)
    assert await counts() == [0, 0]
