from bot import tasks
from bot.durations import describe_duration
from bot.gates.model import HUMAN, Gate, Reading
from bot.markdown import code, series
from bot.people import is_bot
from bot.refusal import Refused


def status(gate: Gate) -> str:
    if gate.state == "failed":
        return f"**Blocked.** {failed(gate, gate.detail)}"
    return f"**Blocked** by gate {gate.id}{_overdue(gate)}: {_what(gate)}.{_how(gate)}"


def moved(gate: Gate, reading: Reading) -> str:
    if reading.state == "failed":
        return f"**Still blocked.** {failed(gate, reading.detail)}"
    return f"**Gate {gate.id} is open:** {reading.detail}{_reason(gate)}."


def escalated(gate: Gate) -> str:
    assert gate.timeout_at
    login = gate.by or gate.created_by
    return (
        f"**Gate {gate.id} is overdue** after "
        f"{describe_duration(gate.timeout_at - gate.created_at)}, "
        f"{code(login) if is_bot(login) else f'@{login}'}: {_what(gate)}. "
        f"It stays shut until then, or until {_resolve(gate)}."
    )


def added(gate: Gate) -> str:
    if gate.state == "open":
        return f"Gate {gate.id} is open already: {gate.detail}. It blocks nothing."
    if gate.state == "failed":
        return failed(gate, gate.detail)
    return f"Gate {gate.id} blocks {_blocked(gate)}: {gate.detail}.{_how(gate)}"


def listing(gates: list[Gate]) -> list[str]:
    return [
        f"- Gate {gate.id}, {gate.state}{_overdue(gate)}, on {_blocked(gate)}: {_what(gate)}."
        for gate in gates
    ]


def failed(gate: Gate, detail: str) -> str:
    return (
        f"Gate {gate.id} has failed: {detail}{_reason(gate)}. "
        f"It opens if that is put right, or with {_resolve(gate)}."
    )


def deadlocked(gate: Gate) -> str:
    return (
        f"**Gate {gate.id} now waits for itself:** {_what(gate)}, which it holds up through this "
        f"pull request's tasks. Unlink the task, or use {_resolve(gate)}."
    )


def stranger() -> Refused:
    return Refused(
        "In an issue it counts only from someone with the triage role or more.",
        "A maintainer can use `/dibs gate add`.",
    )


def bad_line(refusal: Refused) -> str:
    return f"**A `Depends-on` line made no gate.** {refusal}"


def _what(gate: Gate) -> str:
    return f"{gate.detail}{_reason(gate)}"


def _how(gate: Gate) -> str:
    return f" {_resolve(gate)} opens it." if gate.kind == HUMAN else ""


def _resolve(gate: Gate) -> str:
    return f"`/dibs gate resolve {gate.id}`"


def _overdue(gate: Gate) -> str:
    return " (overdue)" if gate.escalated and gate.state != "open" else ""


def _blocked(gate: Gate) -> str:
    return series(map(tasks.mention, gate.blocks))


def _reason(gate: Gate) -> str:
    return f" ({code(gate.reason)})" if gate.reason else ""
