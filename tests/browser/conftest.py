import shutil

import pytest
from playwright.async_api import async_playwright, expect
from yarl import URL

OWN_HOSTS = ("127.0.0.1", "localhost")
PATIENCE_MS = 20_000
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture
async def page():
    """A tab in Chromium. A console error, or a request to another host, fails the test."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")

    faults = []

    def on_console(message):
        if message.type == "error":
            faults.append(f"{message.location['url']}: {message.text}")

    def on_request(request):
        if URL(request.url).host not in (*OWN_HOSTS, None):
            faults.append(f"A request went to {request.url}")

    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser,
    ):
        page = await browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", faults.append)
        yield page
    assert not faults
