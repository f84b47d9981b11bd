import pytest

from tests.sandbox.driver import app_jwt

DELIVERIES = "/app/hook/deliveries"


@pytest.fixture
def as_app(github, client):
    return client(app_jwt(github))


async def test_failures_of_each_kind_are_listed_and_can_be_sent_again(
    github, inbox, writer, as_app
):
    url = github.webhook_url
    for inbox.status, github.webhook_url, github.faults.lose_deliveries in (
        (503, url, 0),
        (202, None, 0),
        (202, url, 1),
        (202, url, 0),
    ):
        await writer.ok("POST", "issues", title="Crash")
        await github.idle()
    await inbox.take()
    assert await as_app.pluck(DELIVERIES, "status_code") == [202, 502, 502, 503]

    failed = await as_app.get(f"{DELIVERIES}?status=failure")
    for delivery in failed:
        await as_app.ok("POST", f"{DELIVERIES}/{delivery['id']}/attempts")

    again = [(each["guid"], each["issue"]["number"]) for each in await inbox.take()]
    assert again == [(each["guid"], n) for each, n in zip(failed, (3, 2, 1), strict=True)]
    assert await as_app.pluck(DELIVERIES, "redelivery") == [True] * 3 + [False] * 4


async def test_a_cursor_keeps_its_place_as_deliveries_arrive(github, inbox, writer, as_app):
    for title in "abc":
        await writer.ok("POST", "issues", title=title)
    oldest = (await inbox.take())[0]
    first = await as_app.request("GET", f"{DELIVERIES}?per_page=2")
    await writer.ok("POST", "issues", title="d")
    await github.idle()

    second = await as_app.request("GET", first.headers["Link"].partition(">")[0][1:])
    assert [each["guid"] for each in second.body] == [oldest["guid"]]
    assert "Link" not in second.headers


async def test_deliveries_are_kept_for_three_days(github, inbox, writer, client, as_app, clock):
    await writer.ok("POST", "issues", title="Crash")
    await github.idle()
    [number] = await as_app.pluck(DELIVERIES, "id")
    clock.advance(days=3)

    later = client(app_jwt(github))
    assert await later.get(DELIVERIES) == []
    assert (await later.refused("POST", f"{DELIVERIES}/{number}/attempts"))[0] == 404


async def test_only_the_app_reads_and_edits_its_webhook(github, inbox, writer, as_app):
    assert (await as_app.get("/app/hook/config"))["url"] == github.webhook_url
    assert (await as_app.ok("PATCH", "/app/hook/config", secret="new"))["secret"] == "********"
    assert github.app.webhook_secret == "new"
    assert (await writer.refused("GET", "/app/hook/config"))[0] == 401
