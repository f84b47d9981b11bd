from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from bot.sandbox.identities import Account
from bot.sandbox.model import Installation, Repository


@dataclass(frozen=True)
class Caller:
    """Whom a credential speaks for, and how far."""

    account: Account
    installation: Installation | None = None
    # Set for a user's token from the app, which reaches only as far as the app does.
    app_installation: Callable[[Repository], Installation | None] | None = None
    is_app: bool = False  # The app's JWT, which opens only the /app endpoints.
    read_only: bool = False
    expires_at: datetime | None = None

    def app_permissions(self, repo: Repository) -> dict[str, str] | None:
        """What the app behind the credential may do in a repository. None if there is no app."""
        if self.app_installation:
            installation = self.app_installation(repo)
        elif not (installation := self.installation):
            return None
        if installation and installation.covers(repo) and not installation.suspended_at:
            return installation.permissions
        return {}
