"""What a thread should show, worked out from the store."""

from dataclasses import dataclass, field

from bot import labels
from bot.briefing import directives, readers, rules
from bot.briefing import wording as briefing_wording
from bot.claims import paths
from bot.claims import store as claim_store
from bot.claims import wording as claim_wording
from bot.conflicts import store as conflict_store
from bot.conflicts import wording as conflict_wording
from bot.gates import store as gate_store
from bot.gates import wording as gate_wording
from bot.gates.model import UNCHECKED
from bot.overlaps import store as overlap_store
from bot.overlaps import wording as overlap_wording
from bot.queue import store as queue_store
from bot.repo import Repo
from bot.threads.model import Thread


@dataclass
class View:
    labels: set[str] = field(default_factory=set)
    status: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)  # No reason for a comment on their own.
    blockers: list[str] = field(default_factory=list)
    settled: bool = True  # False: about to change, so not worth a write yet.


async def wanted(repo: Repo, thread: Thread) -> View:
    view = View()
    if thread.is_open:
        for part in (_claims, _gates, _queue, _updates, _overlaps, _conflicts):
            await part(repo, thread, view)
        view.asides += repo.config_problems
    return view


async def _claims(repo: Repo, thread: Thread, view: View) -> None:
    claims = await claim_store.around(repo.db, repo.id, thread.number)
    awaited = [c.resource for c in claims if not c.held and c.thread == thread.number]
    rivals = await claim_store.on(repo.db, repo.id, awaited) if awaited else []
    view.status += claim_wording.status(thread.number, claims, [c for c in rivals if c.held])
    view.labels.update(
        labels.CLAIMED if claim.resource.is_task else labels.RESOURCE_PREFIX + claim.resource.name
        for claim in claims
        if claim.held and claim.resource.kind in ("task", "name")
    )
    if thread.pull and repo.config.claims.enabled:
        view.asides += map(claim_wording.overlap, await paths.trespasses(repo.db, repo.id, thread))


async def _gates(repo: Repo, thread: Thread, view: View) -> None:
    if gates := await gate_store.blocking(repo.db, repo.id, thread.tasks):
        view.labels.add(labels.BLOCKED)
        view.blockers = [gate_wording.status(gate) for gate in gates]
        view.status += view.blockers
        view.settled &= all(gate.condition != UNCHECKED for gate in gates)


async def _queue(repo: Repo, thread: Thread, view: View) -> None:
    if thread.pull and (entry := await queue_store.entry(repo.db, repo.id, thread.number)):
        view.labels.add(labels.QUEUED)
        if entry.progress.status:
            view.status.append(entry.progress.status.text)
        else:
            view.settled = False


async def _updates(repo: Repo, thread: Thread, view: View) -> None:
    if thread.pull and not thread.pull.stranger and repo.config.briefing.enabled:
        agents = await readers.agents_of(repo.db, repo.id, thread)
        sent = await directives.awaiting(repo.db, repo.id, agents)
        changed = await rules.owed_by(repo.db, repo.id, agents)
        view.status += briefing_wording.status(sent, changed)


async def _overlaps(repo: Repo, thread: Thread, view: View) -> None:
    if repo.config.overlaps.enabled:
        pairs = await overlap_store.pairs_with(repo.db, repo.id, thread.number)
        if any(pair.current and pair.later == thread.number for pair in pairs):
            view.labels.add(labels.OVERLAP)
        if later := [p.later for p in pairs if p.current and p.earlier == thread.number]:
            view.asides.append(overlap_wording.status(later))


async def _conflicts(repo: Repo, thread: Thread, view: View) -> None:
    if thread.pull and repo.config.overlaps.enabled:
        forecasts = await conflict_store.listed(repo.db, repo.id, thread.number)
        view.asides += [conflict_wording.status(thread.number, forecasts)] if forecasts else []
