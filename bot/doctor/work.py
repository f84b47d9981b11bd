"""What is stale or stuck in a repository, each with the command that fixes it."""

from collections.abc import AsyncIterator
from datetime import timedelta

from bot.briefing import library
from bot.claims import store as claim_store
from bot.claims import wording as claim_wording
from bot.commands.results import Finding
from bot.durations import describe_duration
from bot.gates import store as gate_store
from bot.markdown import code, moment
from bot.repo import Repo
from bot.store import jobs

SILENCE = timedelta(days=2)  # Only a long lease, or one that is kept from expiring, outlasts this.
STUCK_AFTER = timedelta(days=7)


async def findings(repo: Repo) -> AsyncIterator[Finding]:
    for check in (_stale_leases, _stuck_gates, _dead_letters, _files):
        async for finding in check(repo):
            yield finding


async def _stale_leases(repo: Repo) -> AsyncIterator[Finding]:
    for claim in await claim_store.silent(repo.db, repo.id, repo.now - SILENCE):
        silence = f"Nothing has been heard of them for {describe_duration(SILENCE)}."
        problem = f"{claim_wording.held(claim)} {silence}"
        yield Finding("stale_lease", problem, f"dibs {claim_wording.forced_release(claim)}")


async def _stuck_gates(repo: Repo) -> AsyncIterator[Finding]:
    for gate in await gate_store.listed(repo.db, repo.id):
        if gate.state == "failed":
            problem = f"Gate {gate.id} has failed: {gate.detail}."
        elif gate.escalated or (gate.kind != "timer" and gate.created_at < repo.now - STUCK_AFTER):
            problem = (
                f"Gate {gate.id} has been shut since {moment(gate.created_at)}: {gate.detail}."
            )
        else:
            continue
        yield Finding("stuck_gate", problem, f"dibs gate resolve {gate.id}")


async def _dead_letters(repo: Repo) -> AsyncIterator[Finding]:
    for letter in await jobs.dead_letters(repo.db, repo.id):
        problem = f"Dibs gave up on {code(letter.subject)}. The server's log has the error."
        yield Finding("dead_letter", problem, "dibs retry")


async def _files(repo: Repo) -> AsyncIterator[Finding]:
    for problem in repo.config_problems + await library.problems(repo.db, repo.id):
        yield Finding("config", problem, "Correct that line on the default branch.")
