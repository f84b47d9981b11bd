import httpx
import pytest
from playwright.async_api import expect

from bot.sandbox import Sandbox
from bot.settings import Settings
from handlers.server import serving
from tests.contract.recorder import record
from tests.world import World


@pytest.fixture
async def laptop(tmp_path, database_url, clock, tls):
    """A server with no app and no public address, and a GitHub that has never heard of it."""
    async with (
        Sandbox(tmp_path / "github", {"name": "Other"}, now=clock.now, recorder=record) as github,
        httpx.AsyncClient(verify=tls, trust_env=False) as http,
    ):
        github.allow_local_webhooks = False
        world = World(tmp_path, database_url, clock, github, http)
        await world.populate()
        settings = Settings(
            api_url=github.api_url, database_url=database_url, port=0, git_cache=tmp_path / "git"
        )
        async with serving(settings, clock) as world.server:
            yield world


async def test_from_the_setup_link_to_a_first_claim(laptop, page):
    async def press(name):
        await page.get_by_role("button", name=name).click()

    issue = await laptop.admin.open_issue("Crash on checkout")

    await page.goto(laptop.server.setup_url)
    await page.get_by_label("App name").fill("Dibs")
    await page.get_by_label("Organization").fill("acme")
    await expect(page.get_by_label("GitHub address")).to_have_value(laptop.github.api_url)
    await press("Continue")
    await press("Register on GitHub")
    await press("Create GitHub App for acme")
    await page.get_by_label("Only select repositories").check()
    await page.get_by_label("acme/shop").check()
    await press("Install on acme")

    await page.get_by_role("link", name="Sign in").click()
    await press("Continue as admin")
    await laptop.advance(minutes=1)
    await page.reload()
    await page.get_by_role("link", name="acme/shop").click()

    await laptop.writer.comment(issue, "/dibs claim")
    await laptop.advance(minutes=1)
    await page.locator("#claims").get_by_role("link", name=f"#{issue}").click()

    await expect(page.get_by_role("heading", level=1)).to_contain_text("Crash on checkout")
    await expect(page.locator("article", has_text="dibs[bot]")).to_contain_text("Claimed by")
    assert await laptop.labels(issue) == {"dibs:claimed"}
