"""What GraphQL shows, set up and compared through REST."""

from tests.sandbox.graphql import ask, error_types, read, read_pull

WORKFLOW = "name: CI\non: pull_request\njobs:\n  test:\n    steps:\n      - run: 'true'\n"
READY = """mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""
DRAFT = READY.replace("markPullRequestReadyForReview", "convertPullRequestToDraft")


async def test_a_timeline_names_who_did_what(github, clock, client, admin, writer, app):
    await client(github.add_user("ghost")).ok("POST", "issues", title="Crash")
    await writer.ok("POST", "issues/1/assignees", assignees=["writer"])
    await writer.ok("POST", "issues/1/labels", labels=["old"])
    clock.advance(minutes=5)
    await app.ok("POST", "issues/1/labels", labels=["bug"])
    await app.ok("POST", "issues/1/comments", body="Claimed.")
    edit = {"title": "Crash on start", "body": "Steps", "state": "closed"}
    await admin.ok("PATCH", "issues/1", **edit, state_reason="not_planned")

    found = await read(
        app,
        """issue(number: 1) {
      author { login } editor { login } lastEditedAt state stateReason
      all: timelineItems(first: 100) { nodes { __typename } }
      some: timelineItems(
        last: 100, since: "2030-01-07T09:05:00Z", itemTypes: [LABELED_EVENT, ISSUE_COMMENT]
      ) { nodes {
        ... on LabeledEvent { actor { __typename login } label { name } }
        ... on IssueComment { body viewerDidAuthor lastEditedAt }
      } }
    }""",
    )

    issue = found["issue"]
    kinds = {node["__typename"] for node in issue.pop("all")["nodes"]}
    assert kinds >= {"AssignedEvent", "RenamedTitleEvent", "ClosedEvent"}
    assert issue.pop("some")["nodes"] == [
        {"actor": {"__typename": "Bot", "login": "dibs"}, "label": {"name": "bug"}},
        {"body": "Claimed.", "viewerDidAuthor": True, "lastEditedAt": None},
    ]
    assert issue == {
        "author": None,
        "editor": {"login": "admin"},
        "lastEditedAt": "2030-01-07T09:05:00Z",
        "state": "CLOSED",
        "stateReason": "NOT_PLANNED",
    }


async def test_files_and_folders_are_read_by_expression(writer, app):
    await writer.commit("main", {"README.md": "# Café\n", "art/logo.png": "\0"}, "Decorate")

    found = await read(
        app,
        """
      text: object(expression: "HEAD:README.md") { ... on Blob { text byteSize isTruncated } }
      binary: object(expression: "main:art/logo.png") { ... on Blob { text isBinary } }
      folder: object(expression: "main:art") { ... on Tree { entries { name type } } }
      noFile: object(expression: "main:absent") { oid }
      noBranch: object(expression: "absent:README.md") { oid }
      noObject: object(oid: "0123456789012345678901234567890123456789") { oid }
      defaultBranchRef { name target { ... on Commit { message } } refUpdateRule { __typename } }
    """,
    )

    assert found == {
        "text": {"text": "# Café\n", "byteSize": 8, "isTruncated": False},
        "binary": {"text": None, "isBinary": True},
        "folder": {"entries": [{"name": "logo.png", "type": "blob"}]},
        **dict.fromkeys(("noFile", "noBranch", "noObject")),
        "defaultBranchRef": {
            "name": "main",
            "target": {"message": "Decorate"},
            "refUpdateRule": None,
        },
    }


async def test_a_pull_request_from_opening_to_merging(writer, app):
    await writer.ok("POST", "issues", title="Crash")
    opened = await writer.open_pull("cart", {"cart.py": "ours\n"}, body="Fixes #1")
    await writer.open_pull("rival", {"cart.py": "theirs\n"})

    assert await read_pull(
        app,
        2,
        "id headRefOid mergeable mergeCommit { oid } additions changedFiles isCrossRepository "
        "files(first: 9) { nodes { path changeType } } "
        "closingIssuesReferences(first: 9) { nodes { number repository { nameWithOwner } } }",
    ) == {
        "id": opened["node_id"],
        "headRefOid": opened["head"]["sha"],
        "mergeable": "MERGEABLE",
        "mergeCommit": None,
        "additions": 1,
        "changedFiles": 1,
        "isCrossRepository": False,
        "files": {"nodes": [{"path": "cart.py", "changeType": "ADDED"}]},
        "closingIssuesReferences": {
            "nodes": [{"number": 1, "repository": {"nameWithOwner": "acme/shop"}}]
        },
    }

    merged = await writer.ok("PUT", "pulls/2/merge")

    found = await read(
        app,
        "pullRequests(first: 9, states: MERGED) { nodes { number mergeCommit { oid } "
        "timelineItems(first: 9) { nodes { __typename } } } }",
    )
    [landed] = found["pullRequests"]["nodes"]
    assert (landed["number"], landed["mergeCommit"]) == (2, {"oid": merged["sha"]})
    assert {"__typename": "MergedEvent"} in landed["timelineItems"]["nodes"]
    rival = await read_pull(app, 3, "mergeable mergeStateStatus")
    assert rival == {"mergeable": "CONFLICTING", "mergeStateStatus": "DIRTY"}


async def test_protection_and_reviews(admin, writer, reader, app):
    await admin.protect(
        required_status_checks={"strict": False, "contexts": ["test"]},
        required_pull_request_reviews={"required_approving_review_count": 1},
    )
    await writer.open_pull("cart")
    await reader.ok("POST", "pulls/1/reviews", event="APPROVE")
    assert await read_pull(app, 1, "reviewDecision") == {"reviewDecision": "REVIEW_REQUIRED"}
    await admin.ok("POST", "pulls/1/reviews", event="APPROVE")
    await admin.ok("POST", "pulls/1/reviews", event="COMMENT", body="One more thing")

    assert await read_pull(
        app,
        1,
        "reviewDecision mergeStateStatus all: latestOpinionatedReviews { totalCount } "
        "latestOpinionatedReviews(first: 9, writersOnly: true) "
        "{ nodes { state author { login } } }",
    ) == {
        "reviewDecision": "APPROVED",
        "mergeStateStatus": "BLOCKED",
        "all": {"totalCount": 2},
        "latestOpinionatedReviews": {
            "nodes": [{"state": "APPROVED", "author": {"login": "admin"}}]
        },
    }
    found = await read(
        app, 'ref(qualifiedName: "main") { refUpdateRule { requiredStatusCheckContexts } }'
    )
    assert found["ref"]["refUpdateRule"] == {"requiredStatusCheckContexts": ["test"]}


async def test_a_commits_checks_and_statuses(github, writer, app):
    github.ci.script = lambda job: "failure"
    sha = (await writer.open_pull("cart", {".github/workflows/ci.yml": WORKFLOW}))["head"]["sha"]
    await github.idle()
    [run] = (await writer.ok("GET", "actions/runs"))["workflow_runs"]
    await writer.ok("POST", f"actions/runs/{run['id']}/rerun")
    await github.idle()
    await writer.ok("POST", f"statuses/{sha}", state="pending", context="lint")
    await writer.ok("POST", f"statuses/{sha}", state="success", context="lint")

    found = await read_pull(
        app,
        1,
        """commits(last: 1) { nodes { commit {
          status { contexts { context state } }
          checkSuites(first: 9) { nodes {
            conclusion app { slug } branch { name }
            matchingPullRequests(first: 9) { nodes { number } }
            workflowRun { databaseId url event workflow { name } }
            checkRuns(first: 9, filterBy: {checkType: LATEST}) { nodes { name status } }
            all: checkRuns(filterBy: {checkType: ALL}) { totalCount }
          } }
        } } }""",
    )

    commit = found["commits"]["nodes"][0]["commit"]
    assert commit["status"] == {"contexts": [{"context": "lint", "state": "SUCCESS"}]}
    assert commit["checkSuites"]["nodes"] == [
        {
            "conclusion": "FAILURE",
            "app": {"slug": "github-actions"},
            "branch": {"name": "cart"},
            "matchingPullRequests": {"nodes": [{"number": 1}]},
            "workflowRun": {
                "databaseId": run["id"],
                "url": run["html_url"],
                "event": "pull_request",
                "workflow": {"name": "CI"},
            },
            "checkRuns": {"nodes": [{"name": "test", "status": "COMPLETED"}]},
            "all": {"totalCount": 2},
        }
    ]


async def test_a_node_is_found_by_its_rest_id(github, repo, client, writer, app):
    pull = await writer.open_pull()
    await app.ok("POST", "check-runs", name="lint", head_sha=pull["head"]["sha"])
    [suite] = (await writer.get("commits/topic/check-suites"))["check_suites"]
    issue = await writer.ok("POST", "issues", title="Crash")
    things = {
        "Repository": pull["base"]["repo"],
        "PullRequest": pull,
        "Issue": issue,
        "CheckSuite": suite,
    }
    query = "query($id: ID!) { node(id: $id) { __typename id } }"

    for kind, thing in things.items():
        answer = await ask(app, query, id=thing["node_id"])
        assert answer == {"data": {"node": {"__typename": kind, "id": thing["node_id"]}}}
    repo.private = True
    stranger = client(github.add_user("stranger"))
    assert error_types(await ask(stranger, query, id=pull["node_id"])) == ["NOT_FOUND"]


async def test_those_who_may_write_toggle_a_draft(writer, reader, app):
    node = (await writer.open_pull("cart", draft=True))["node_id"]

    assert error_types(await ask(reader, READY, id=node)) == ["FORBIDDEN"]
    assert error_types(await ask(app, READY, id="PR_0")) == ["NOT_FOUND"]
    ready = await ask(app, READY, id=node)
    assert ready["data"]["markPullRequestReadyForReview"] == {"pullRequest": {"isDraft": False}}
    assert (await writer.ok("GET", "pulls/1"))["draft"] is False
    await ask(writer, DRAFT, id=node)

    found = await read_pull(app, 1, "isDraft timelineItems(last: 2) { nodes { __typename } }")
    kinds = [item["__typename"] for item in found["timelineItems"]["nodes"]]
    assert (found["isDraft"], kinds) == (True, ["ReadyForReviewEvent", "ConvertToDraftEvent"])
    await writer.ok("PATCH", "pulls/1", state="closed")
    assert error_types(await ask(app, READY, id=node)) == ["UNPROCESSABLE"]


async def test_a_mutation_counts_as_a_write_and_a_query_does_not(github, writer, app):
    node = (await writer.open_pull("cart"))["node_id"]
    github.faults.rate_limits = True

    for _ in range(80):
        await read(app, "id")
        await ask(app, READY, id=node)

    refused = await app.request("POST", "/graphql", {"query": READY, "variables": {"id": node}})
    assert refused.status in (403, 429)
    assert await read(app, "name") == {"name": "shop"}
