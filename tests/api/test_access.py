import logging

from handlers.api import contract


def post(world, token, body=b"", command="claim"):
    url = f"{world.server.url}{contract.ROOT}/repos/acme/shop/{command}"
    headers = {"Authorization": f"Bearer {token}"}
    return world.http.post(url, content=body, headers=headers)


async def test_a_private_repository_reads_as_one_without_dibs(world):
    await world.github.add_repository("beta/vault", roles={"admin": "admin"}, private=True)
    world.github.install("beta", ["beta/vault"])
    await world.settle()

    hidden = await world.agent(repository="beta/vault")("status", status=404)
    absent = await world.agent(repository="beta/other")("status", status=404)

    assert hidden.message.replace("vault", "other") == absent.message
    await world.agent(login="admin", repository="Beta/Vault")("status")

    world.github.faults.fail("GET", "^/repos/beta/", status=502, times=None)
    for name in ("beta/vault", "beta/other"):
        await world.agent(repository=name)("status", status=503)
    await world.agent(repository="beta/%2E%2E")("status", status=404)


async def test_a_first_call_by_a_writer_starts_work_on_a_repository(world):
    await world.github.add_repository("beta/app", roles={"admin": "admin"})
    world.github.install("beta")
    await world.settle()
    active = "SELECT active FROM repositories WHERE full_name = 'beta/app'"

    await world.agent(login="reader", repository="beta/app")("status")
    assert not await world.db.value(active)
    await world.agent("ada", "admin", "beta/app")("claim bd-1")
    assert await world.db.value(active)


async def test_a_token_is_checked_once_a_minute_and_kept_nowhere(world, caplog):
    caplog.set_level(logging.DEBUG)
    ada = world.agent("ada")
    await ada("claim bd-1")
    before = len(world.github.calls)
    await ada("claim bd-2")
    assert len(world.github.calls) == before

    await world.admin.do("PUT", "/collaborators/writer", permission="pull")
    await world.advance(minutes=1)
    await ada("claim bd-3", status=403)
    assert ada.token not in caplog.text
    assert ada.token not in str(await ada("log"))


async def test_a_refused_claim_still_carries_the_agents_updates(world):
    ada, ben = world.agent("ada"), world.agent("ben")
    await ada("heartbeat")
    await ben("claim bd-1")
    await ben("direct ada Leave it")

    assert [each.text for each in (await ada("claim bd-1", status=409)).updates] == ["Leave it"]


async def test_bad_arguments_are_refused_with_the_cause(world):
    token = world.github.add_token("writer")
    causes = {
        b"{": "truncated",
        b"\xff": "malformed",
        b'{"as": "a", "tsak": "1"}': "unknown field `tsak`",
        b'{"task": "bd-1"}': "without a name",
        b'{"as": "a", "task": "bd-1", "ttl": "30"}': "with a unit",
        b'{"as": "a", "path": ["../x"]}': "not a path",
        b'{"as": "a", "branch": "--force"}': "no name for a branch",
        b'{"as": "a", "component": "\\u0000"}': "$.component",
        b'{"task": ' + b"[" * 100_000: "recursion",
        b" " * (contract.MAX_BODY + 1): "over 256 KiB",
    }
    assert (await post(world, token, command="clam")).json()["error"] == "not_found"
    for body, cause in causes.items():
        response = await post(world, token, body)
        assert (response.status_code, response.json()["error"]) == (400, "usage"), cause
        assert cause in response.json()["message"]


async def test_a_task_may_be_a_number_and_null_leaves_an_argument_out(world):
    issue = await world.admin.open_issue()
    body = b'{"as": "ada", "task": %d, "path": null}' % issue

    assert (await post(world, world.github.add_token("writer"), body)).json()["task"] == str(issue)


async def test_an_outage_at_github_is_no_verdict_on_the_token(world):
    ada = world.agent("ada")
    for path in ("^/user$", "/permission$"):
        world.github.faults.fail("GET", path, status=502, times=None)
        await ada("claim bd-1", status=503)
        world.github.faults.clear()

    await ada("claim bd-1")
