from dataclasses import dataclass
from datetime import datetime

from bot.sandbox.model import Account, Installation


@dataclass(frozen=True)
class Caller:
    """Whom a credential speaks for, and how far."""

    account: Account
    installation: Installation | None = None
    is_app: bool = False  # The app's JWT, which opens only the /app endpoints.
    read_only: bool = False
    expires_at: datetime | None = None
