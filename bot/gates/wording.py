from bot import tasks
from bot.gates.model import Gate, Reading
from bot.markdown import code, series


def status(gate: Gate) -> str:
    if gate.state == "failed":
        return f"**Blocked.** {_failed(gate, gate.detail)}"
    return f"**Blocked** by gate {gate.id}: {gate.detail}{_reason(gate)}."


def moved(gate: Gate, reading: Reading) -> str:
    if reading.state == "failed":
        return f"**Still blocked.** {_failed(gate, reading.detail)}"
    return f"**Gate {gate.id} is open:** {reading.detail}{_reason(gate)}."


def added(gate: Gate) -> str:
    if gate.state == "open":
        return f"Gate {gate.id} is open already: {gate.detail}. It blocks nothing."
    if gate.state == "failed":
        return _failed(gate, gate.detail)
    return f"Gate {gate.id} blocks {_blocked(gate)}: {gate.detail}."


def listing(gates: list[Gate]) -> list[str]:
    return [
        f"- Gate {gate.id}, {gate.state}, on {_blocked(gate)}: {gate.detail}{_reason(gate)}."
        for gate in gates
    ]


def _failed(gate: Gate, detail: str) -> str:
    return (
        f"Gate {gate.id} has failed: {detail}{_reason(gate)}. "
        f"It opens if that is put right, or with `/dibs gate resolve {gate.id}`."
    )


def _blocked(gate: Gate) -> str:
    return series(map(tasks.mention, gate.blocks))


def _reason(gate: Gate) -> str:
    return f" ({code(gate.reason)})" if gate.reason else ""
