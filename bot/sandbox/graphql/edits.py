"""Who has edited the body of each issue and pull request. Only GraphQL tells."""

from dataclasses import dataclass
from datetime import datetime

from bot.sandbox.hub import Happening, Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Issue


@dataclass(frozen=True)
class Edit:
    at: datetime
    by: Account


Edits = dict[Issue, list[Edit]]  # The newest first. The last is the body's first version.


def follow_edits(hub: Hub) -> Edits:
    edits: Edits = {}

    def hear(happening: Happening) -> None:
        payload = happening.payload
        if happening.name in ("issues", "pull_request") and "body" in payload.get("changes", ()):
            issue = happening.repo.issues[payload.get("issue", payload)["number"]]
            earlier = edits.get(issue, [Edit(issue.created_at, issue.user)])
            edits[issue] = [Edit(hub.now(), happening.sender), *earlier]

    hub.listeners.append(hear)
    return edits
