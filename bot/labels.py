"""The labels that Dibs reads and shows."""

CLAIMED = "dibs:claimed"
QUEUED = "dibs:queued"
BLOCKED = "dibs:blocked"
OVERLAP = "dibs:overlap"
RESOURCE_PREFIX = "claim:"

OWN = frozenset({CLAIMED, QUEUED, BLOCKED, OVERLAP})


def is_request(label: str) -> bool:
    return label.lower() in (CLAIMED, QUEUED) or label.lower().startswith(RESOURCE_PREFIX)
