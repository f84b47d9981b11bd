"""What can go wrong between Dibs and GitHub, sorted by what the caller may conclude."""

from datetime import datetime


class GitHubError(Exception):
    """Raised as itself for an answer that Dibs cannot use."""


class Rejected(GitHubError):
    """A definite refusal: nothing happened."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.status})"


class NotFound(Rejected):
    """It does not exist, or the app may not see it: GitHub answers both alike."""


class Unavailable(GitHubError):
    """No definite answer came: a write may or may not have happened."""


class Unauthorized(Unavailable):
    """The credentials were refused, which says nothing of the request: it is waited out too."""


class RateLimited(GitHubError):
    """GitHub's limit or our own pacing: nothing happened, and nothing will before `retry_at`."""

    def __init__(self, retry_at: datetime) -> None:
        super().__init__(retry_at)
        self.retry_at = retry_at

    def __str__(self) -> str:
        return f"Rate limited until {self.retry_at.isoformat(timespec='seconds')}"
