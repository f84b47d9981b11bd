"""Who may run a command, and the code behind each."""

from collections.abc import Awaitable, Callable
from typing import Any

from bot.backlog import commands as backlog
from bot.briefing import commands as briefing
from bot.briefing import knowledge, updates
from bot.briefing.brief import brief
from bot.claims import commands as claims
from bot.claims import presence, slot, taking
from bot.commands import history, overview, table
from bot.commands.call import Call, Reply
from bot.commands.declare import Command
from bot.commands.results import Claimed
from bot.doctor import commands as doctor
from bot.gates import commands as gates
from bot.gates import waiting
from bot.markdown import code
from bot.overlaps import commands as overlaps
from bot.people import AGENT_NAME, CODING_AGENTS, Role, is_bot
from bot.queue import commands as queue
from bot.refusal import Forbidden, Misused, Refused

IMPLEMENTATIONS: dict[type[Command], Callable[[Call, Any], Awaitable[Reply]]] = {
    table.Claim: taking.claim,
    table.Renew: claims.renew,
    table.Release: claims.release,
    table.Next: backlog.next_task,
    table.Claims: claims.list_claims,
    table.SlotAcquire: slot.acquire,
    table.SlotRelease: slot.release,
    table.SlotCheck: slot.check,
    table.GateAdd: gates.add,
    table.GateResolve: gates.resolve,
    table.GateList: gates.list_gates,
    table.GateCheck: gates.check,
    table.Wait: waiting.wait,
    table.Queue: queue.queue,
    table.Unqueue: queue.unqueue,
    table.Pause: queue.pause,
    table.Resume: queue.resume,
    table.Overlaps: overlaps.overlaps,
    table.Distinct: overlaps.distinct,
    table.Brief: brief,
    table.Heartbeat: briefing.heartbeat,
    table.Direct: briefing.direct,
    table.Ack: briefing.ack,
    table.Note: knowledge.note,
    table.Promote: knowledge.promote,
    table.Withdraw: knowledge.withdraw,
    table.ListDecisions: knowledge.list_decisions,
    table.ListSkills: knowledge.list_skills,
    table.Status: overview.status,
    table.Log: history.log,
    table.Watch: history.watch,
    table.Doctor: doctor.doctor,
    table.Retry: doctor.retry,
    table.Help: overview.help,
}


async def run(call: Call, command: Command) -> Reply:
    if command.agent and not AGENT_NAME.fullmatch(command.agent):
        raise Misused(
            f"{code(command.agent)} is no name for an agent.",
            "Use up to 64 letters, digits, spaces and `_ . / -`.",
        )
    own_pull = _on_own_pull(call, command)
    if command.role > Role.READ and not own_pull:
        await _require(call, command.role)
    if command.job and not getattr(call.repo.config, command.job).enabled:
        raise Refused(
            f"`{command.job}` is switched off in this repository.",
            "An admin can switch it on in `.github/dibs.yml`.",
        )
    speaks = call.agent.login == call.login and (call.agent.name or not call.bearer)
    if speaks and (own_pull or await call.may_write()):
        call.is_agent = bool(call.agent.name or call.agent.pull)
        call.news += await presence.check_in(call.repo, call.agent)
        if not updates_come_after(command):
            # A renewal may come from a program in the background, which reads nothing.
            await updates.deliver(call, is_read=not isinstance(command, table.Renew))
    return await IMPLEMENTATIONS[type(command)](call, command)


def updates_come_after(command: Command) -> bool:
    """A claim can bring other rules to bear, so they are fetched once it has committed."""
    return command.returns is Claimed


def _on_own_pull(call: Call, command: Command) -> bool:
    return (
        command.on_own_pull
        and call.login in CODING_AGENTS
        and call.agent.login == call.login
        and call.agent.pull is not None
        and not any(getattr(command, beyond, None) for beyond in ("force", "pull", "pr"))
    )


async def _require(call: Call, role: Role) -> None:
    # The token comes first, since asking for a role spends the installation's API budget.
    if await call.is_guest():
        raise Forbidden(
            f"That needs the {role.name.lower()} role, and this token can only read.",
            "Use one that can push to the repository, or ask a maintainer to do it.",
        )
    if await call.repo.role(call.login) < role:
        raise Forbidden(
            f"That needs the {role.name.lower()} role, which {code(call.login)} does not have.",
            "An admin can list this bot under `bots` in `.github/dibs.yml`."
            if is_bot(call.login)
            else "Ask a maintainer to do it.",
        )
