from playwright.async_api import expect


async def test_signing_in_watching_a_gate_appear_and_resolving_it(world, page):
    issue = await world.admin.open_issue("Move to the new database")
    gates = page.locator("#gates")

    await page.goto(world.server.url)
    await page.get_by_role("link", name="Sign in").click()
    await page.get_by_role("button", name="Continue as writer").click()
    await page.get_by_role("link", name="acme/shop").click()
    await expect(page.locator("#connection")).to_have_text("live")
    await expect(gates).to_contain_text("No gate is blocking anything.")
    loads = []
    page.on("framenavigated", loads.append)

    await world.agent("ada")(f"gate add human --blocks {issue} --reason 'Check the <b>backup</b>'")
    await expect(gates).to_contain_text("Check the <b>backup</b>")
    await expect(gates).to_contain_text("Move to the new database")
    assert await world.labels(issue) == {"dibs:blocked"}

    await gates.get_by_role("button", name="Resolve").click()
    await expect(page.locator("#said")).to_contain_text("Done")
    await expect(gates).to_contain_text("No gate is blocking anything.")
    await world.settle()
    assert await world.labels(issue) == set()
    assert not loads
