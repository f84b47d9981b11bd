"""Keeps the tests' traffic with the sandbox, for `python -m tests.contract.check` to judge."""

import os
from pathlib import Path

import msgspec

from bot.sandbox.recording import Exchange


class Record(msgspec.Struct):
    test: str
    exchange: Exchange


def record(exchange):
    """Append to this process's file in the folder `DIBS_RECORD`; do nothing when that is unset."""
    if folder := os.environ.get("DIBS_RECORD"):
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        Path(folder).mkdir(parents=True, exist_ok=True)
        with Path(folder, f"{os.getpid()}.jsonl").open("ab") as file:
            file.write(msgspec.json.encode(Record(test, exchange)) + b"\n")


def records(folder):
    decoder = msgspec.json.Decoder(Record)
    for path in sorted(Path(folder).glob("*.jsonl")):
        with path.open("rb") as file:
            yield from map(decoder.decode, file)
