"""What passed between the sandbox and its clients."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Call:
    """One API request. `actor` is None when its credentials were missing or bad."""

    method: str
    path: str
    status: int
    actor: str | None
    at: datetime


@dataclass(frozen=True)
class Exchange:
    """An API request with its response or, when `event` is set, a webhook."""

    method: str = ""
    path: str = ""  # Still percent-encoded, and without the /api/v3 prefix.
    query: Mapping[str, str] = field(default_factory=dict)
    request: Any = None
    status: int = 0
    response: Any = None
    event: str | None = None
    payload: Any = None
    injected: bool = False  # The response came from a fault switch, not from the endpoint.
