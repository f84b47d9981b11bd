"""The labels that Dibs reads and shows."""

from bot.github import labels as github
from bot.github.labels import Label
from bot.github.pacing import Urgency
from bot.github.remote import Remote

CLAIMED = "dibs:claimed"
QUEUED = "dibs:queued"
BLOCKED = "dibs:blocked"
OVERLAP = "dibs:overlap"
RESOURCE_PREFIX = "claim:"

LOOKS = (
    Label(CLAIMED, "1d76db", "Someone has this. Add it to claim, or remove it to release."),
    Label(QUEUED, "0e8a16", "In the merge queue. Add it to queue, or remove it to leave."),
    Label(BLOCKED, "d93f0b", "Waiting for a gate."),
    Label(OVERLAP, "fbca04", "May repeat work that began earlier."),
)
OWN = frozenset(label.name for label in LOOKS)

WRITES_LEFT_FREE = 200  # Starting on many repositories must not use up the hour's writes.


def is_request(label: str) -> bool:
    return label.lower() in (CLAIMED, QUEUED) or label.lower().startswith(RESOURCE_PREFIX)


async def create(remote: Remote) -> None:
    """A label that someone has given a colour or a description keeps them."""
    await remote.client.reserve(WRITES_LEFT_FREE, Urgency.DISPLAY)
    present = {label.name.lower(): label for label in await github.listed(remote)}
    for label in LOOKS:
        if label.name not in present:
            await github.create(remote, label)
        elif present[label.name].is_plain:
            await github.restyle(remote, label)
