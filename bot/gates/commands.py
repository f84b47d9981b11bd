from contextlib import suppress

from msgspec.structs import replace

from bot import tasks
from bot.commands import results, table
from bot.commands.call import Call, Reply, listing_of
from bot.commands.results import Gates, OneGate
from bot.gates import asked, checking, cycles, settle, store, wording
from bot.gates.model import HUMAN, Gate, Reading
from bot.github.errors import GitHubError
from bot.markdown import code
from bot.people import is_bot
from bot.refusal import Forbidden, Refused
from bot.repo import Repo
from bot.threads.observe import look_at_many, observe_many


async def add(call: Call, command: table.GateAdd) -> Reply:
    aim, terms = await asked.for_gate(call, command)
    change = await call.begin()
    for gate in await store.commanded(change.db, change.repository, terms.blocks):
        if gate.meets(aim, terms):
            return Reply(wording.added(gate), data=OneGate(gate.result))
    if objection := await cycles.objection(change, aim, terms.blocks):
        raise objection
    gate = await settle.create(change, aim, terms)
    if gate.state == "open":
        return Reply(wording.added(gate), data=OneGate(gate.result))
    await checking.catch_up(change, aim)
    await settle.show_blocked(change, gate.blocks)
    return Reply(wording.added(gate), list(map(tasks.number, gate.blocks)), OneGate(gate.result))


async def resolve(call: Call, command: table.GateResolve) -> Reply:
    change = await call.begin()
    gate = await store.get(change.db, change.repository, command.id)
    if gate is None:
        raise Refused(f"There is no gate {command.id}.", "`/dibs gate list` shows the gates.")
    if gate.state == "open":
        return Reply(f"Gate {gate.id} is open already: {gate.detail}.", data=OneGate(gate.result))
    if gate.kind == HUMAN:
        _require_the_person(call, gate)
    reading = Reading("open", f"{code(call.login)} resolved it")
    await settle.move(change, [gate], reading, by=call.login)
    opened = replace(gate, state=reading.state, detail=reading.detail)
    shown_on = list(map(tasks.number, gate.blocks))
    return Reply(f"Gate {gate.id} is open.", shown_on, OneGate(opened.result))


def _require_the_person(call: Call, gate: Gate) -> None:
    if gate.by and gate.by != call.login.lower():
        raise Forbidden(f"Only {code(gate.by)} may resolve gate {gate.id}.", "Ask them to.")
    if is_bot(call.login) or call.agent.name:
        raise Forbidden(
            f"Gate {gate.id} waits for a person, and this came from a bot or an agent.",
            "A person resolves it with no agent's name, and not on their own agent's pull request.",
        )


async def list_gates(call: Call, command: table.GateList) -> Reply:
    gates = await store.listed(call.db, call.repo.id, with_open=command.all)
    names = await _private_names(call, gates)
    return Reply(
        listing_of(gates, wording.listing, "No gate is blocking anything."),
        data=Gates(tuple(_as_seen(gate, names.get(gate.condition.source)) for gate in gates)),
    )


async def _private_names(call: Call, gates: list[Gate]) -> dict[int, str]:
    """The unnamed sources that this caller may read. A comment is for everyone, and gets none."""
    names = {}
    sources = {
        gate.condition.source for gate in gates if gate.condition.is_thread and not gate.target
    }
    for id in sources if call.bearer else ():
        source = await Repo.load(call.repo.app, id)
        with suppress(GitHubError):
            if source and call.bearer and await call.bearer.may_read(source):
                names[id] = source.record.full_name
    return names


def _as_seen(gate: Gate, source: str | None) -> results.Gate:
    return replace(gate.result, target=f"{source}#{gate.condition.key}") if source else gate.result


async def check(call: Call, command: table.GateCheck) -> Reply:
    repo = call.repo
    conditions = {gate.condition for gate in await store.listed(call.db, repo.id)}
    here = {each for each in conditions if each.is_thread and each.source == repo.id}
    await observe_many(repo, await look_at_many(repo, sorted({int(each.key) for each in here})))
    for condition in conditions - here:
        if condition.is_on_github:
            try:
                await checking.check(repo.app, condition)
            except GitHubError:
                if condition.source == repo.id:  # Another's error may give its name away.
                    raise
    await checking.time_out(repo)
    return await list_gates(call, table.GateList())
