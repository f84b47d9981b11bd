import asyncio
import os

import pytest
import yaml

PATH = ".github/workflows/ci.yml"


@pytest.fixture
def add_workflow(writer):
    async def add(on, **jobs):
        text = yaml.safe_dump({"name": "CI", "on": on, "jobs": jobs or {"test": {}}})
        await writer.commit("main", {PATH: text}, "Add CI [skip ci]")

    return add


async def results(client, ref):
    checks = (await client.get(f"commits/{ref}/check-runs"))["check_runs"]
    return {check["name"]: check["conclusion"] or check["status"] for check in checks}


async def runs(client, query=""):
    return (await client.get(f"actions/runs?{query}"))["workflow_runs"]


async def test_steps_test_the_merge_and_report_on_the_head(
    github, writer, add_workflow, monkeypatch
):
    monkeypatch.setenv("HOST_SECRET", "kept out")
    steps = [
        {"uses": "actions/checkout@v4"},
        {"run": "test -f base.txt && test -f topic.txt"},
        {"run": 'test "$WHO/$HOST_SECRET/$GITHUB_BASE_REF" = writer//main'},
    ]
    await writer.commit("topic", {"topic.txt": "x\n"})
    await writer.commit("main", {"base.txt": "x\n"})
    await add_workflow(
        "pull_request",
        good={"env": {"WHO": "${{ github.actor }}"}, "steps": steps},
        bad={"name": "Bad", "steps": [{"run": "echo broken; false"}, {"run": "echo unreached"}]},
    )

    pull = await writer.ok("POST", "pulls", title="Topic", head="topic", base="main")
    await github.idle()

    assert await results(writer, "topic") == {"good": "success", "Bad": "failure"}
    [bad] = (await writer.get("commits/topic/check-runs?check_name=Bad"))["check_runs"]
    assert (await writer.get(bad["url"]))["output"]["text"] == "broken\n"
    [run] = await runs(writer, f"head_sha={pull['head']['sha']}&event=pull_request&status=failure")
    [suite] = (await writer.get("commits/topic/check-suites"))["check_suites"]
    assert (suite["id"], suite["app"]["slug"]) == (run["check_suite_id"], "github-actions")


async def test_a_job_appears_once_its_needs_are_done(github, writer, add_workflow, inbox):
    github.ci.script = lambda job: "success" if job.name == "report" else None
    await add_workflow(
        ["push"], build={}, test={"needs": "build"}, report={"needs": ["test"], "if": "always()"}
    )
    sha = await writer.commit("topic", {"a.txt": "x\n"})
    await github.idle()
    assert await results(writer, sha) == {"build": "in_progress"}
    [job] = github.ci.running
    assert (job.sha, job.branch, job.pull, job.files["a.txt"]) == (sha, "topic", None, "x\n")

    await github.ci.finish(job, "failure")

    names = await inbox.names()
    assert await results(writer, sha) == {
        "build": "failure",
        "test": "skipped",
        "report": "success",
    }
    assert [name for name in names if name.startswith("workflow_run")] == [
        "workflow_run.requested",
        "workflow_run.in_progress",
        "workflow_run.completed",
    ]


async def test_what_starts_no_run(github, writer, add_workflow):
    github.ci.script = lambda job: "success"
    await writer.commit("clash", {"README.md": "ours\n"})
    await writer.commit("main", {"README.md": "theirs\n"})
    await add_workflow(
        {"push": {"branches": ["queue/**"], "paths": ["src/**"]}, "pull_request": None}
    )

    await writer.commit("other", {"src/a.py": "x\n"})
    await writer.commit("queue/docs", {"notes.md": "x\n"})
    await writer.commit("queue/skipped", {"src/a.py": "x\n"}, "Tidy\n\n[ci skip]")
    await writer.ok("POST", "pulls", title="Conflicts", head="clash", base="main")
    github.ci.enabled = False
    await writer.open_pull()
    github.ci.enabled = True
    await writer.ok("POST", "issues/2/labels", labels=["bug"])
    assert await runs(writer) == []

    await writer.commit("queue/main/1", {"src/a.py": "x\n"})
    assert [run["head_branch"] for run in await runs(writer)] == ["queue/main/1"]


async def test_a_draft_can_skip_its_jobs(github, writer, add_workflow):
    github.ci.script = lambda job: "success"
    await add_workflow("pull_request", test={"if": "github.event.pull_request.draft == false"})
    await writer.open_pull("draft", draft=True)
    await writer.open_pull("ready")
    await github.idle()
    assert [run["conclusion"] for run in await runs(writer)] == ["success", "skipped"]


async def test_reruns_keep_the_run_and_count_attempts(github, writer, app, add_workflow):
    ran = []

    def flaky(job):
        ran.append(job.name)
        return "failure" if ran == ["build", "test"] else "success"

    github.ci.script = flaky
    await add_workflow("push", build={}, test={"needs": "build"}, ship={"needs": "test"})
    await writer.commit("topic", {"a.txt": "x\n"})
    await github.idle()
    [run] = (await app.get("actions/workflows/ci.yml/runs"))["workflow_runs"]

    await app.ok("POST", f"{run['url']}/rerun-failed-jobs")
    await github.idle()
    assert ran == ["build", "test", "test", "ship"]
    assert [job["run_attempt"] for job in (await app.get(run["jobs_url"]))["jobs"]] == [1, 2, 2]

    await app.ok("POST", run["rerun_url"])
    await github.idle()
    run = await app.get(run["url"])
    assert (run["run_attempt"], run["conclusion"], len(ran)) == (3, "success", 7)
    assert (await app.get("actions/workflows"))["workflows"] == [await app.get(run["workflow_url"])]


async def test_cancelling_kills_the_step(github, writer, app, add_workflow, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    hold_open = {"run": f"sleep 100 > '{pipe}'"}
    await add_workflow("push", slow={"steps": [hold_open]}, after={"needs": "slow"})
    await writer.commit("topic", {"a.txt": "x\n"})
    [run] = await runs(app, "branch=topic")

    with await asyncio.to_thread(pipe.open) as step_output:
        await app.ok("POST", run["cancel_url"])
        await github.idle()
        assert await asyncio.wait_for(asyncio.to_thread(step_output.read), 20) == ""

    assert await results(app, "topic") == {"slow": "cancelled", "after": "cancelled"}
    assert (await app.refused("POST", run["cancel_url"]))[0] == 409


async def test_an_invalid_workflow_fails_to_start(writer):
    await writer.commit("topic", {PATH: "on: push\njobs:\n  test:\n    needs: missing\n"})
    assert [run["conclusion"] for run in await runs(writer)] == ["startup_failure"]


async def test_a_mistake_in_a_script_is_raised(github, writer, add_workflow):
    github.ci.script = lambda job: job.files["missing"]
    await add_workflow("push")
    await writer.commit("topic", {"a.txt": "x\n"})
    with pytest.raises(KeyError, match="missing"):
        await github.idle()


async def test_outside_ci_reports_with_statuses_and_only_apps_with_checks(writer, app):
    sha = await writer.tip()
    assert (await app.get("commits/main/status"))["state"] == "pending"
    await writer.ok("POST", f"statuses/{sha}", context="ci", state="failure")
    await writer.ok("POST", f"statuses/{sha}", context="CI", state="success")
    assert (await app.get("commits/main/status"))["state"] == "success"
    assert await app.pluck("commits/main/statuses", "state") == ["success", "failure"]
    assert (await app.refused("POST", f"statuses/{sha}", state="success"))[0] == 403
    assert (await writer.refused("POST", "check-runs", name="ci", head_sha=sha))[0] == 403
