from collections.abc import AsyncIterator

from bot.commands import table
from bot.commands.call import Call, Reply, listing
from bot.commands.results import Finding, Findings
from bot.doctor import installation, queue_fit, work
from bot.github.errors import GitHubError, Unauthorized
from bot.markdown import code, copyable, series
from bot.store import deliveries, jobs
from bot.store.jobs import Kind

_WORK = "leases, gates, jobs and the config"
_SET_UP = "the app's key, permissions, events and deliveries, the database, git, protection and CI"


async def doctor(call: Call, command: table.Doctor) -> Reply:
    """The set-up costs API calls to check, and is the maintainers' business."""
    findings = [finding async for finding in work.findings(call.repo)]
    checked = _WORK
    try:
        if await call.may_write():
            findings += [finding async for finding in _set_up(call)]
            checked = f"{_WORK}; {_SET_UP}"
    except Unauthorized:
        findings.append(installation.KEY_REJECTED)
    except GitHubError as error:
        problem = f"The set-up could not be checked, since GitHub answered {code(error)}."
        findings.append(Finding("github", problem, "Try again, and check the app's permissions."))
    lines = [f"- {finding.problem} Fix: {_shown(finding.fix)}" for finding in findings]
    text = f"{listing(lines, 'Nothing is wrong.')}\n\nChecked: {checked}."
    return Reply(text, data=Findings(tuple(findings)))


async def _set_up(call: Call) -> AsyncIterator[Finding]:
    for findings in (installation.findings, queue_fit.findings):
        async for finding in findings(call.repo):
            yield finding


def _shown(fix: str) -> str:
    return copyable(fix) if fix.startswith("dibs ") else fix


async def retry(call: Call, command: table.Retry) -> Reply:
    change = await call.begin()
    letters = await jobs.dead_letters(change.db, change.repository)
    await deliveries.revive(change.db, change.repository)
    await jobs.revive(change.db, change.now, change.repository)
    change.request(Kind.INBOX)
    if not letters:
        return Reply("Dibs has given up on nothing, so there is nothing to try again.")
    return Reply(f"Trying again: {series(code(letter.subject) for letter in letters)}.")
