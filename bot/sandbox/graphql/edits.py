"""Who last edited the body of each issue and pull request. Only GraphQL tells."""

from dataclasses import dataclass
from datetime import datetime

from bot.sandbox.hub import Happening, Hub
from bot.sandbox.model import Account, Issue


@dataclass(frozen=True)
class Edit:
    at: datetime
    by: Account


Edits = dict[Issue, Edit]


def follow_edits(hub: Hub) -> Edits:
    edits: Edits = {}

    def hear(happening: Happening) -> None:
        payload = happening.payload
        if happening.name in ("issues", "pull_request") and "body" in payload.get("changes", ()):
            number = payload.get("issue", payload)["number"]
            edits[happening.repo.issues[number]] = Edit(hub.now(), happening.sender)

    hub.listeners.append(hear)
    return edits
