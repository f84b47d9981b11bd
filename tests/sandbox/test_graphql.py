"""The sandbox's GraphQL endpoint: access, errors and paging."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.graphql.pages import Page
from tests.sandbox.graphql import ask, error_types, read, try_reading


async def test_ids_agree_with_rest_even_past_32_bits(writer, app):
    repo = await writer.ok("GET", "")
    issue = await writer.ok("POST", "issues", title="Crash")
    comment = await writer.ok("POST", "issues/1/comments", body="Seen it")

    found = await read(
        app,
        "id databaseId issue(number: 1) { id url body "
        "comments(last: 1) { nodes { id fullDatabaseId } } }",
    )

    assert found["databaseId"] == repo["id"] > 2**32
    assert found["id"] == repo["node_id"]
    assert found["issue"] == {
        "id": issue["node_id"],
        "url": issue["html_url"],
        "body": "",
        "comments": {"nodes": [{"id": comment["node_id"], "fullDatabaseId": str(comment["id"])}]},
    }


async def test_it_needs_credentials_and_answers_at_enterprise_servers_address_too(client, app):
    body = {"query": "{ viewer { login } }"}

    assert (await client(None).request("POST", "/graphql", body)).status == 401
    answer = await app.request("POST", "/api/graphql", body)
    assert answer.body == {"data": {"viewer": {"login": "dibs[bot]"}}}


async def test_what_is_missing_is_null_beside_what_is_there(writer, app):
    await writer.open_pull("cart")

    answer = await try_reading(
        app,
        "a: issueOrPullRequest(number: 1) { __typename } b: issue(number: 1) { id } "
        'c: pullRequest(number: 9) { id } d: ref(qualifiedName: "refs/heads/no") { name }',
    )

    assert answer["data"]["repository"] == {"a": {"__typename": "PullRequest"}} | dict.fromkeys(
        "bcd"
    )
    assert error_types(answer) == ["NOT_FOUND"] * 2
    assert [error["path"] for error in answer["errors"]] == [["repository", key] for key in "bc"]


async def test_a_private_repository_is_hidden_and_permissions_hold(
    github, repo, installation, client, writer, app
):
    await writer.ok("POST", "issues", title="Crash")
    repo.private = True
    stranger = client(github.add_user("stranger"))
    del installation.permissions["issues"]

    hidden = await try_reading(stranger, "id")
    forbidden = await try_reading(app, "name issue(number: 1) { title }")

    assert (hidden["data"], error_types(hidden)) == ({"repository": None}, ["NOT_FOUND"])
    assert forbidden["data"] == {"repository": {"name": "shop", "issue": None}}
    assert error_types(forbidden) == ["FORBIDDEN"]


async def test_a_bad_query_is_refused(app):
    queries = [
        ("issues { nodes { id } }", "MISSING_PAGINATION_BOUNDARIES"),
        ("issues(last: 101) { nodes { id } }", "EXCESSIVE_PAGINATION"),
        ("issues(first: 1, last: 1) { nodes { id } }", "INVALID_PAGINATION"),
        ("issues(first: -1) { nodes { id } }", "INVALID_PAGINATION"),
        ('issues(first: 1, after: "start") { nodes { id } }', "INVALID_CURSOR_ARGUMENTS"),
        ('issues(first: 1, filterBy: {since: "noon"}) { nodes { id } }', "UNPROCESSABLE"),
        (
            "pullRequests(first: 100) { nodes { commits(last: 100) { nodes { commit { "
            "checkSuites(first: 50) { nodes { id } } } } } } }",
            "MAX_NODE_LIMIT_EXCEEDED",
        ),
        ("nickname", None),
        ("issue(", None),
    ]
    for fields, kind in queries:
        assert error_types(await try_reading(app, fields)) == [kind], fields


async def test_a_page_size_given_as_a_variable_is_limited_too(app):
    query = """query($size: Int) {
      repository(owner: "acme", name: "shop") { issues(first: $size) { nodes { id } } }
    }"""

    assert "errors" not in await ask(app, query, size=100)
    assert error_types(await ask(app, query, size=101)) == ["EXCESSIVE_PAGINATION"]
    assert error_types(await ask(app, query)) == ["MISSING_PAGINATION_BOUNDARIES"]
    assert "data" not in await ask(app, query, size="ten")


async def test_a_cursor_outlives_changes_to_the_list(clock, writer, app):
    for title in "abcd":
        await writer.ok("POST", "issues", title=title)
        clock.advance(minutes=1)
    listing = "issues(first: 2, states: OPEN, orderBy: {field: UPDATED_AT, direction: DESC} %s) "
    listing += "{ nodes { title } pageInfo { hasNextPage endCursor } }"

    first = (await read(app, listing % ""))["issues"]
    await writer.ok("PATCH", "issues/3", state="closed")
    second = (await read(app, listing % f'after: "{first["pageInfo"]["endCursor"]}"'))["issues"]

    assert [node["title"] for node in first["nodes"] + second["nodes"]] == list("dcba")
    assert (first["pageInfo"]["hasNextPage"], second["pageInfo"]["hasNextPage"]) == (True, False)


@settings(derandomize=True, max_examples=50)
@given(items=st.lists(st.integers(), max_size=12), size=st.integers(1, 5))
def test_paging_either_way_visits_everything_once(items, size):
    page = Page(items, first=size)
    forwards = list(page.nodes)
    while page.has_next_page:
        page = Page(items, first=size, after=page.end_cursor)
        forwards += page.nodes
    page = Page(items, last=size)
    backwards = page.nodes
    while page.has_previous_page:
        page = Page(items, last=size, before=page.start_cursor)
        backwards = page.nodes + backwards

    assert forwards == backwards == items
