from collections.abc import Sequence
from datetime import UTC, datetime

from bot.config.schema import QueueConfig
from bot.github.checks import Check
from bot.markdown import code, link, moment, pulls, series
from bot.queue.model import Build, Entry

NO_CI = (
    "but held up. This repository seems to have no CI, and nothing lands untested unless "
    "`queue.allow_no_ci` is set in `.github/dibs.yml`."
)
_AGAIN = "then `/dibs queue` again."


def check_name(check: Check) -> str:
    return link(code(check.name), check.url)


def held_up(entry: Entry, obstacle: str) -> str:
    return f"**Queued** for {code(entry.branch)}, {obstacle}"


def place(place: int, length: int, now: datetime) -> str:
    return f"At {now.astimezone(UTC):%H:%M} UTC it was number {place} of {length}"


def moving(
    entry: Entry, place: str, builds: list[Build], estimate: datetime | None, *, suspect: bool
) -> str:
    urgency = {-1: " at low priority", 0: "", 1: " at high priority"}[entry.priority]
    company = sorted({m.number for build in builds for m in build.remaining} - {entry.number})
    if builds:
        doing = f"being tested with {pulls(company)}" if company else "being tested on its own"
    else:
        doing = "waiting for a build"
    sentences = [f"**Queued** for {code(entry.branch)}{urgency}.", f"{place}, and {doing}."]
    if suspect:
        sentences.append("It was in a build that failed, and may be the cause.")
    if estimate:
        sentences.append(f"It should land at about {moment(estimate)}.")
    return " ".join(sentences)


def running(branch: str, build: Build) -> str:
    members = pulls(member.number for member in build.members)
    what = f"{members} on {code(branch)}" if members else f"{code(branch)} alone"
    return f"- Build {build.id} has been testing {what} since {moment(build.started_at)}."


def strict(branch: str) -> str:
    return (
        f"Since {code(branch)} demands up-to-date branches, pull requests land one at a time. "
        "Switching that demand off is faster, and Dibs would still land only tested trees."
    )


def red_base(branch: str, check: Check) -> str:
    return (
        f"**{code(branch)} is red:** {check_name(check)} fails on it alone, so nobody is blamed. "
        "Queue a fix and it will be let through. The queue resumes by itself."
    )


def candidate(branch: str) -> tuple[str, str]:
    return (
        f"Dibs merge queue, {branch.rpartition('/')[2].replace('-', ' ')}",
        "Dibs tests queued pull requests here before it lands them. It reuses this pull request "
        "from build to build, and closes it after a day unused. Do not review or merge it.",
    )


def broke_builds(entry: Entry, failures: Sequence[Build], clashes_with: list[int]) -> str:
    check, base = failures[0].failure, code(entry.branch)
    assert check
    alone = sum(len(build.members) == 1 for build in failures)
    evidence = f"It was in {len(failures)} failed build{'s' * (len(failures) != 1)}"
    if alone:
        evidence += f", {alone} of them on its own" if alone < len(failures) else " on its own"
    clash = f" It clashes with {pulls(clashes_with)}." if clashes_with else ""
    return (
        f"**Ejected.** {check_name(check)} failed with this pull request on top of {base}. "
        f"{evidence}, and neither {base}, other pull requests nor flakiness explain that.{clash} "
        f"Merge the latest {base} to see it fail, push a fix, {_AGAIN}"
    )


def own_check_failed(check: Check) -> str:
    return f"**Ejected.** Its own check {check_name(check)} failed. Fix it or rerun it, {_AGAIN}"


def conflicts_with_base(branch: str, paths: Sequence[str]) -> str:
    where = f"in {series(map(code, paths))}" if paths else "since they share no history"
    return f"**Ejected.** It conflicts with {code(branch)} {where}. Resolve that, {_AGAIN}"


def merge_refused(message: str) -> str:
    return (
        f"**Ejected.** GitHub refused to merge it: {code(message, 400)}. Put that right, {_AGAIN}"
    )


def head_moved(head: str) -> str:
    return (
        "**Taken out of the queue.** There was a push after its commit was vouched for. "
        f"Read the new one, then `/dibs queue --sha {head}`."
    )


def base_changed(base: str) -> str:
    return (
        f"**Taken out of the queue.** Its base was changed to {code(base)}. "
        "`/dibs queue` queues it there."
    )


def pushed_by_outsider(login: str) -> str:
    return (
        f"**Taken out of the queue.** {code(login)}, which does not have the write role, pushed "
        f"to it. Read the new commits, {_AGAIN}"
    )


def parent_gone(parent: int, branch: str) -> str:
    return (
        f"**Taken out of the queue.** It is stacked on #{parent}, which was closed without "
        f"landing on {code(branch)}. Choose its base, {_AGAIN}"
    )


def retarget_refused(branch: str, message: str) -> str:
    return (
        "**Taken out of the queue.** Its parent has landed, but GitHub would not change its base "
        f"to {code(branch)}: {code(message, 400)}. Put that right, {_AGAIN}"
    )


def update_refused(branch: str, message: str) -> str:
    return (
        f"**Ejected.** {code(branch)} demands up-to-date branches, and GitHub would not update "
        f"this one: {code(message, 400)}. Update it, {_AGAIN}"
    )


def push_refused(branch: str, message: str) -> str:
    return (
        f"Dibs may not fast-forward {code(branch)}: {code(message, 400)}. It will merge through "
        "GitHub instead. Let the app bypass the rule, or remove `queue.landing` from the config."
    )


def stranded(branch: str, tip: str) -> str:
    return (
        f"**{code(branch)} is untested at {tip}.** The batch that passed could not go on from this "
        "pull request, so only a part of it has landed. Dibs tests that tip next."
    )


def base_gone(base: str) -> str:
    return f"**Taken out of the queue.** {code(base)} is gone. Choose another base, {_AGAIN}"


def landed_but_open(sha: str) -> str:
    return f"**Landed** as {sha}. GitHub left this pull request open, so Dibs has closed it."


def other_tree(number: int, sha: str) -> str:
    return f"Merging #{number} gave {sha}, whose tree is not the one that was tested."


def paused(reason: str) -> str:
    return f"**The queue is paused.** {reason} `/dibs resume` starts it again."


def stalled(reason: str) -> str:
    return f"**Stalled,** and this pull request is not to blame. {reason} Dibs will keep trying."


def ci_missing(names: Sequence[str], branch: str, config: QueueConfig) -> str:
    if names:
        return (
            f"{series(map(code, names))} never reported on {code(branch)}. A path or branch filter "
            "may skip it; if it is for pull requests alone, list it in `queue.pull_only_checks`."
        )
    trigger = "`pull_request`" if config.candidates == "pull-request" else "`push` to `dibs/**`"
    return (
        f"No CI started on {code(branch)}. Check that a workflow runs on {trigger} and that no "
        "filter skips it, or set `queue.allow_no_ci` to land what CI does not test."
    )


def ci_void(check: Check) -> str:
    return f"{check_name(check)} ended in {code(check.state)}, which says nothing of the code."


def launch_refused(build: Build, message: str) -> str:
    return f"GitHub refused the candidate on {code(build.branch)}: {code(message, 400)}."
