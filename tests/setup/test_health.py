from dataclasses import replace

from handlers.playground import settings_for
from handlers.server import serving


async def health(world, server=None):
    answer = await world.http.get(f"{(server or world.server).url}/healthz")
    return answer.status_code, answer.json()


async def test_a_web_process_reports_on_the_workers(world):
    settings = settings_for(world.github, world.database_url, world.folder)
    async with serving(settings, world.clock, works=False) as web:
        assert await health(world, web) == (
            200,
            {"mode": "webhooks", "dead_letters": 0}
            | dict.fromkeys(["status", "database", "credentials", "workers"], "ok"),
        )
        async with web.db.transaction() as db:  # The worker's next tick gets stuck.
            await db.run("SELECT FROM uptime FOR UPDATE")
            world.clock.advance(minutes=1)
            status, report = await health(world, web)
            assert (status, report["workers"]) == (503, "stalled")

        await world.stop()
        while (await health(world, web))[1]["workers"] != "none":
            pass
        assert (await health(world, web))[0] == 503


async def test_a_refused_key_is_reported(world, restart_with):
    world.expects_failed_jobs = True
    await restart_with(app_id="999")

    status, report = await health(world)
    assert (status, report["credentials"]) == (503, "refused")


async def test_metrics_are_off_without_a_token_and_need_it(world):
    assert (await world.http.get(f"{world.server.url}/metrics")).status_code == 404
    await world.writer.open_pull(draft=True)
    settings = replace(world.server.settings, metrics_token="hush")
    async with serving(settings, world.clock, works=False) as web:
        wrong, right = [
            await world.http.get(f"{web.url}/metrics", headers={"Authorization": f"Bearer {token}"})
            for token in ("wrong", "hush")
        ]
        assert wrong.status_code == (await world.http.get(f"{web.url}/metrics")).status_code == 401
    assert {"dibs_workers 1.0", "dibs_claims_held 1.0"} <= set(right.text.splitlines())
