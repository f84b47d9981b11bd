from collections.abc import Sequence

from bot.config.schema import QueueConfig
from bot.github.checks import Check
from bot.markdown import code, link, series
from bot.queue.model import Build, Entry

_AGAIN = "then `/dibs queue` again."


def check_name(check: Check) -> str:
    return link(code(check.name), check.url)


def status(entry: Entry, builds: list[Build], gate: str | None, halted: str | None) -> str:
    progress, queued = entry.progress, f"**Queued** for {code(entry.branch)}"
    if halted:
        return f"{queued}, but nothing is landing. {halted}"
    if waiting_for := gate or progress.waiting_for:
        return f"{queued}, and waiting for {waiting_for}."
    if progress.rest:
        return f"{queued}, but stalled. {progress.rest.reason}"
    if any(build.no_ci for build in builds):
        return (
            f"{queued}. This repository seems to have no CI, and nothing lands untested unless "
            "`queue.allow_no_ci` is set in `.github/dibs.yml`."
        )
    return f"{queued}, and {'being tested' if builds else 'waiting for its turn'}."


def candidate(branch: str) -> tuple[str, str]:
    return (
        f"Dibs merge queue, {branch.rpartition('/')[2].replace('-', ' ')}",
        "Dibs tests queued pull requests here before it lands them. It reuses this pull request "
        "from build to build, and closes it after a day unused. Do not review or merge it.",
    )


def broke_builds(branch: str, failures: Sequence[Build]) -> str:
    check = failures[0].failure
    assert check
    return (
        f"**Ejected.** {check_name(check)} failed with this pull request on top of {code(branch)}. "
        f"Merge the latest {code(branch)} to see it fail, push a fix, {_AGAIN}"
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


def launch_refused(branch: str, message: str) -> str:
    return f"GitHub refused the candidate on {code(branch)}: {code(message, 400)}."
