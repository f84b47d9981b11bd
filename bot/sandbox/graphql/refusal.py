"""GraphQL's errors, which GitHub marks with a `type`."""

from datetime import UTC, datetime


class Refusal(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.type = kind


def not_found(what: str) -> Refusal:
    return Refusal("NOT_FOUND", f"Could not resolve to {what}.")


def moment(text: str) -> datetime:
    """Read a DateTime argument."""
    try:
        parsed = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise Refusal("UNPROCESSABLE", f"{text!r} is not an ISO 8601 DateTime.") from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC)
