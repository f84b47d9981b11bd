"""What a stranger's doings are charged: the most that they and what follows can cost."""

from collections.abc import Sequence

from bot import allowances
from bot.allowances import KEPT_FOR_OVERLAPS
from bot.change import Change
from bot.config.refresh import PATH as CONFIG_PATH
from bot.gates import dependencies, references
from bot.github import own_checks
from bot.github.etags import PAGE_SIZE
from bot.people import is_bot
from bot.repo import Repo
from bot.strangers.knocks import Errand
from bot.threads.model import Act, Sighting, Thread

READS_PER_COMMAND = 1  # The thread that it names.
READS_PER_PUSH = 4  # Its diff, the config that it proposes, and two for the base's rules.
READS_PER_DEPENDENCY = 3
WRITES_FOR_DEPENDENCIES = 7  # A refusal, and the label, status and check, put on and taken off.


async def affordable(repo: Repo) -> list[Errand]:
    reads, writes = _allowances(repo)
    db, now = repo.db, repo.now
    if not await reads.has(db, now, 2):
        return []
    if await writes.has(db, now, KEPT_FOR_OVERLAPS + 1):
        return list(Errand)
    return [Errand.PULL, Errand.ISSUE] if await writes.has(db, now, KEPT_FOR_OVERLAPS) else []


async def charge_check(repo: Repo, login: str) -> None:
    reads, _ = _allowances(repo)
    await reads.charge(repo.db, repo.now, 0 if is_bot(login) else 1)


async def pay_answer(repo: Repo, change: Change, acts: Sequence[Act]) -> bool:
    """All of a login's waiting requests on a thread get one comment. False if they get none."""
    reads, writes = _allowances(repo)
    requests = [act for act in acts if act.is_request]
    labels = sum(act.kind != "command" for act in requests)  # A refused one is taken off.
    return (
        bool(requests)
        and await reads.take(change.db, change.now, 2 + READS_PER_COMMAND * len(requests))
        and await writes.take(change.db, change.now, 1 + labels, leaving=KEPT_FOR_OVERLAPS)
    )


async def charge_look(repo: Repo, before: Thread | None, seen: Sighting) -> None:
    """Overlaps and conflicts are paid for as they are found."""
    thread, pull = seen.thread, seen.thread.pull
    read, written = 1 + len(seen.files) // PAGE_SIZE + bool(seen.former_names), 0
    is_new = before is None or not before.is_open
    if pull and thread.is_open and (is_new or _head(before) != pull.head):
        checks = (await repo.demands(pull.base)).checks
        read += READS_PER_PUSH
        written += (CONFIG_PATH in seen.files) + any(c.name == own_checks.GATES for c in checks)
    if thread.is_open and (named := references.declared(seen.body, repo.record.full_name)):
        rewritten = is_new or (before and before.edited_at != thread.edited_at)
        read += READS_PER_DEPENDENCY * min(len(named), dependencies.MOST) if rewritten else 0
        written += WRITES_FOR_DEPENDENCIES if rewritten else 1
    reads, writes = _allowances(repo)
    await reads.charge(repo.db, repo.now, read)
    await writes.charge(repo.db, repo.now, written)


def _head(thread: Thread | None) -> str | None:
    return thread.pull.head if thread and thread.pull else None


def _allowances(repo: Repo) -> tuple[allowances.Allowance, allowances.Allowance]:
    installation = repo.record.installation_id
    return allowances.strangers_reads(installation), allowances.strangers_writes(installation)
