import asyncio
import json
import shutil
from pathlib import Path


async def holders(world):
    return {c.name: c.agent.name for c in (await world.agent()("claims")).claims}


async def remote_branches(shell):
    lines = (await shell.git("ls-remote", "--heads", "origin")).splitlines()
    return [line.split("heads/")[1] for line in lines if "heads/dibs/" not in line]  # The queue's.


def reasons(collected):
    return {Path(item.name).name: item.reason for item in collected.kept}


async def test_a_task_goes_from_start_to_merged_and_leaves_nothing_behind(world, shell, home):
    await shell.git("config", "--global", "credential.helper", "store")
    task = await world.admin.open_issue("Fix auth")
    await world.admin.commit("main", {"newer.txt": "than the clone\n"})

    started = await shell("start --path 'src/**' --ttl 2h")
    work = shell.cd(started.path)
    assert (started.task, started.branch) == (str(task), f"agent/{task}-fix-auth")
    assert (started.paths, started.lease.ttl_seconds) == (["src/**"], 7200)
    assert (work.folder / "newer.txt").exists()
    assert await work.git("status", "--porcelain", "--ignored") == ""
    assert "Commit something" in (await work("push", exits=1)).message

    await work.commit()
    pushed = await work.cd(".github/workflows")("push")
    pull = await world.pull(pushed.pull)
    assert (pull["draft"], pull["title"], pull["user"]["login"]) == (True, "Fix auth", "writer")
    assert pull["body"] == f"Closes #{task}\n\nAgent: `{started.agent}`\n"

    (work.folder / "more.txt").touch()
    assert "left behind" in (await work("finish", exits=1)).message
    await work.commit("more.txt")
    assert (await work("finish --queue")).pull == pushed.pull
    assert await world.merged(pushed.pull)
    assert "has merged" in (await work("push", exits=1)).message

    planned = await shell("gc --dry-run")
    assert work.folder.exists()
    assert (await shell("gc")).removed == planned.removed
    assert not work.folder.exists()
    assert await shell.branches() == await remote_branches(shell) == ["main"]
    token = world.writer.user.token.encode()
    assert not [f for f in home.rglob("*") if f.is_file() and token in f.read_bytes()]


async def test_starting_again_leads_to_the_same_worktree(world, shell):
    task = await world.admin.open_issue()
    first = await shell.run(f"--as ada start {task}")
    work = shell.cd(first.stdout.rstrip("\n"))
    await work.commit()
    for again in (await shell(f"start '#{task}' --as ada"), await work("start")):
        assert (again.path, again.outcome) == (str(work.folder), "already_yours")
    assert (await shell(f"start {task}", exits=1)).holder.agent.name == "ada"
    assert "already" in (await shell(f"start {task} --here --as ada", exits=1)).message

    shutil.rmtree(work.folder)
    await shell(f"start {task} --as ada")
    assert (work.folder / "work.txt").exists()


async def test_a_failed_step_undoes_the_earlier_ones(world, shell):
    new, held = await world.admin.open_issue(), await world.admin.open_issue()
    await shell(f"claim {held} --as ben")
    hook = shell.folder / ".git/hooks/post-checkout"
    hook.write_text("#!/bin/sh\necho no room >&2; exit 1\n")
    hook.chmod(0o755)
    assert "no room" in (await shell(f"start {new} --as ada", exits=1)).message
    await shell(f"start {held} --as ben", exits=1)
    await shell("start --path ../outside", exits=2)
    assert await holders(world) == {str(held): "ben"}
    assert await shell.branches() == ["main"]
    assert len((await shell.git("worktree", "list")).splitlines()) == 1


async def test_agents_start_in_one_clone_at_the_same_moment(world, shell):
    tasks = {str(await world.admin.open_issue()) for _ in range(3)}
    await world.admin.commit("main", {"to-fetch.txt": "new\n"})

    async def start():
        async with shell.process("start --json") as process:
            return json.loads((await process.communicate())[0])

    answers = await asyncio.gather(*(start() for _ in range(4)))
    started = [answer for answer in answers if "error" not in answer]
    assert sorted(answer["task"] for answer in started) == sorted(tasks)
    assert await holders(world) == {answer["task"]: answer["agent"] for answer in started}


async def test_commands_in_a_worktree_mean_its_task(world, shell):
    work = await shell.start("bd-a3f8 --as ada")
    assert (await work("claim --path 'docs/**'")).task == "bd-a3f8"
    await work("claim --component deploys")
    await work("release --component deploys")
    assert await holders(world) == {"bd-a3f8": "ada"}
    assert "dibs push" in (await work("queue", exits=1)).message
    assert (await work("gate add human")).gate.blocks == ["bd-a3f8"]
    await work.commit()
    pull = (await work("push")).pull
    assert (await world.pull(pull))["body"] == "Task: `bd-a3f8`\n\nAgent: `ada`\n"
    assert f"#{pull}" in (await work("queue")).message
    assert "belongs to" in (await work("push --as ben", exits=1)).message


async def test_a_repositorys_own_files_are_no_manifest(world, shell):
    started = await shell("start bd-1 --as ada")
    for folder in (shell.folder, shell.folder / "bare"):
        (folder / "objects").mkdir(parents=True)
        (folder / "refs").mkdir()
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
        shutil.copy(started.manifest, folder)
        assert "name" in (await shell.cd(folder)("release", exits=2)).message


async def test_here_keeps_an_own_branch_and_allocates_one_otherwise(world, shell):
    (shell.folder / "begun.txt").touch()
    first = await shell("start bd-1 --here --as ada")
    assert (first.path, await shell.git("branch", "--show-current")) == (
        str(shell.folder),
        "agent/bd-1",
    )
    assert "at work here" in (await shell("start bd-2 --here --as ben", exits=1)).message
    await shell("start bd-2 --here", exits=1)
    await shell.commit()
    assert (await shell("start bd-2 --here")).branch == "agent/bd-2"
    assert not (shell.folder / "begun.txt").exists()

    await shell.git("switch", "-qc", "mine")
    assert (await shell("start bd-3 --here")).branch == "mine"
    await shell("finish --abandon")
    assert [item.kind for item in (await shell("gc")).removed] == ["manifest"]
    assert "mine" in await shell.branches()


async def test_a_rewritten_branch_is_pushed_but_never_over_anothers_commits(world, shell):
    work = await shell.start("bd-1")
    await work.commit()
    pull = (await work("push")).pull
    await work.git("commit", "-q", "--amend", "-m", "Say it better")
    await work("push")
    assert await world.head(pull) == await work.git("rev-parse", "HEAD")

    theirs = await world.admin.push(pull, {"theirs.txt": "new\n"})
    await work.commit("mine.txt")
    for _ in range(2):  # Fetching their commit does not make it ours to replace.
        assert "git rebase origin/agent/bd-1" in (await work("push", exits=1)).message
    assert await world.head(pull) == theirs


async def test_start_leads_to_an_ejected_pull_request(world, shell):
    files = {"bad.txt": "fine\n"}
    pull = await world.writer.open_pull("Risky", files, branch="risky", body="Agent: ada")
    await world.writer.push(pull, {"bad.txt": "CLASHES other.txt\n"})
    await world.admin.commit("main", {"other.txt": "new\n"})
    await shell(f"queue {pull}")
    started = await shell("start --as ada")
    assert (started.outcome, started.pull, started.branch) == ("ejected", pull, "risky")
    assert (Path(started.path) / "bad.txt").exists()

    await shell.git("worktree", "remove", started.path)
    await shell.git("switch", "--quiet", "risky")
    assert (await shell("start --as ada")).path == str(shell.folder)


async def test_gc_keeps_whatever_would_be_lost(world, shell):
    names = "live", "untracked", "unpushed", "detached", "hidden", "empty"
    work = {name: await shell.start(f"{name} --as {name}") for name in names}
    await work["live"]("renew --ttl 1d")
    (work["untracked"].folder / "notes.txt").touch()
    await work["unpushed"].commit()
    await work["detached"].git("switch", "-q", "--detach")
    await work["detached"].commit()
    for name in ("hidden", "empty"):
        await work[name].git("update-index", "--skip-worktree", "README.md")
    (work["hidden"].folder / "README.md").write_text("Mine\n")
    await shell.git("branch", "agent/by-hand")
    await world.advance(hours=1)

    examined = await shell("doctor")
    assert [finding.kind for finding in examined.findings].count("orphaned_worktree") == 5
    listed, checked = examined.message.split("\n\n")
    assert len(listed.splitlines()) == len(examined.findings)
    assert checked.startswith("Checked: ")
    collected = await shell("gc --as empty")
    assert reasons(collected) == {
        "live": "`live` has `live`",
        "untracked": "it has uncommitted or untracked work",
        "unpushed": "it has unpushed commits",
        "detached": "it has unpushed commits",
        "hidden": "it has edits that `assume-unchanged` or `skip-worktree` hides",
    }
    assert [item.name for item in collected.removed] == [str(work["empty"].folder), "agent/empty"]
    assert await holders(world) == {"live": "live"}

    heir = await shell("start unpushed --as heir")
    assert "unpushed commits" in heir.message
    assert (work["unpushed"].folder / "work.txt").exists()


async def test_gc_keeps_a_worktree_whose_claim_is_only_lent(world, shell):
    await shell.start("bd-1 --as ada")
    await world.writer.open_pull(body="Task: bd-1")

    assert reasons(await shell("gc")) == {"bd-1": "`ada` has `bd-1`"}


async def test_gc_knows_a_squash_and_an_abandoned_branch_but_spares_an_open_one(world, shell):
    work, pulls = {}, {}
    for name in ("squashed", "abandoned", "open"):
        work[name] = await shell.start(name)
        await work[name].commit(f"{name}.txt")
        pulls[name] = (await work[name]("finish")).pull
    await world.admin.push(pulls["squashed"], {"touch-up.txt": "new\n"})
    await world.admin.do("PUT", f"/pulls/{pulls['squashed']}/merge", merge_method="squash")
    await world.admin.do("DELETE", "/git/refs/heads/agent/squashed")
    await work["abandoned"]("finish --abandon")
    assert (await world.pull(pulls["abandoned"]))["state"] == "closed"
    await work["open"]("release")

    assert reasons(await shell("gc")) == {"open": f"#{pulls['open']} is open"}
    assert await shell.branches() == ["main"]
    assert await remote_branches(shell) == ["agent/open", "main"]
    await world.admin.merge(pulls["open"])
    await shell("gc")
    assert await remote_branches(shell) == ["main"]
