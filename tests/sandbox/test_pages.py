NOTE = {"path": "a.yml", "start_line": 2, "end_line": 2, "annotation_level": "failure"}


def output(*annotations):
    return {"title": "Faults", "summary": "See below.", "annotations": list(annotations)}


async def test_a_pull_requests_page_shows_what_the_app_wrote(writer, app, browser):
    pull = await writer.open_pull(body="Uses <b>bold</b>")
    await app.ok("POST", "issues/1/labels", labels=["queued"])
    await app.ok("POST", "issues/1/comments", body="**First** in line.\n\n<!-- marker -->")
    report = output(NOTE | {"message": "Not a <duration>"})
    await app.ok("POST", "check-runs", name="lint", head_sha=pull["head"]["sha"], output=report)

    page = (await browser.get(pull["html_url"])).text
    assert "Uses &lt;b&gt;bold&lt;/b&gt;" in page
    assert "<strong>First</strong> in line." in page
    assert "marker" not in page
    assert ">queued</span>" in page
    assert "<code>a.yml:2</code> Not a &lt;duration&gt;" in page
    assert pull["html_url"] in (await browser.get("/acme/shop")).text


async def test_a_runs_page_shows_its_output(github, writer, browser):
    workflow = "on: push\njobs: {test: {runs-on: any, steps: [{run: echo '<oops>'; false}]}}"
    sha = await writer.commit("main", {".github/workflows/ci.yml": workflow})
    await github.idle()
    [run] = (await writer.get("actions/runs"))["workflow_runs"]
    [job] = (await writer.get(f"commits/{sha}/check-runs"))["check_runs"]

    for url in (run["html_url"], job["html_url"]):
        assert "&lt;oops&gt;" in (await browser.get(url)).text


async def test_a_private_repository_has_no_pages(admin, browser):
    issue = await admin.ok("POST", "issues", title="Crash")
    assert "Crash" in (await browser.get(issue["html_url"])).text
    assert "acme/shop" in (await browser.get("/")).text
    await admin.ok("PATCH", "", private=True)

    assert (await browser.get(issue["html_url"])).status_code == 404
    assert (await browser.get("/acme/shop")).status_code == 404
    assert "acme/shop" not in (await browser.get("/")).text


async def test_annotations_add_up_fifty_at_a_time(app):
    note, sha = NOTE | {"message": "Wrong"}, await app.tip()
    check = await app.ok("POST", "check-runs", name="lint", head_sha=sha, output=output(note))
    path = f"check-runs/{check['id']}"

    assert (await app.refused("PATCH", path, output=output(*[note] * 51)))[0] == 422
    spread = note | {"end_line": 3, "start_column": 1}
    assert (await app.refused("PATCH", path, output=output(spread)))[0] == 422
    edited = await app.ok("PATCH", path, output=output(note | {"message": "Also wrong"}))
    assert edited["output"]["annotations_count"] == 2
    assert await app.pluck(f"{path}/annotations", "message") == ["Wrong", "Also wrong"]
