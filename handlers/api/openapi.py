"""The API's description, generated from the command table."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from bot.commands.declare import Command
from bot.commands.results import Failure
from bot.commands.table import COMMANDS, Next
from handlers.api import contract

_MEANINGS = {
    "usage": "The arguments make no sense.",
    "unauthorized": "The token is missing or rejected.",
    "forbidden": "The token or its user lacks the right.",
    "not_found": "Dibs is not installed there, or the token cannot read it.",
    "timed_out": "The command's `timeout` has passed.",
    "refused": "It cannot be done as things stand.",
    "failed": "Dibs met an error of its own. The server's log has it.",
    "unavailable": "GitHub or the database is down, or Dibs is busy. It is safe to try again.",
}


@cache
def document() -> dict[str, Any]:
    types = list(dict.fromkeys([Failure, *(t for c in COMMANDS.values() for t in (c, c.returns))]))
    references, schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    bodies = {
        kind: {"content": {"application/json": {"schema": reference}}}
        for kind, reference in zip(types, references, strict=True)
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Dibs", "version": version("dibs")},
        "security": [{"github": []}],
        "paths": {contract.path(c): {"post": _operation(c, bodies)} for c in COMMANDS.values()},
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "github": {"type": "http", "scheme": "bearer", "description": "A GitHub token."}
            },
        },
    }


def _operation(command: type[Command], bodies: dict[Any, dict[str, Any]]) -> dict[str, Any]:
    responses = {"200": {"description": "Done.", **bodies[command.returns]}}
    if command.waits or command is Next:
        waiting = {"description": "Still waiting: send it again.", **bodies[command.returns]}
        responses[f"{contract.STILL_WAITING:d}"] = waiting
    for error, status in contract.STATUSES.items():
        if command.waits or error != "timed_out":
            responses[f"{status:d}"] = {"description": _MEANINGS[error], **bodies[Failure]}
    return {
        "operationId": command.name.replace(" ", "_"),
        "summary": command.__doc__,
        "description": f"It needs the {command.role.name.lower()} role.",
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in ("owner", "repo")
        ],
        "requestBody": bodies[command],
        "responses": responses,
    }
