"""Reads what GitHub says went wrong, in a REST or a GraphQL answer."""

from typing import Any

import httpx
import msgspec

from bot.github.errors import GitHubError, NotFound, Rejected, Unavailable


class Detail(msgspec.Struct):
    """One entry of `errors`. GraphQL gives it a type; REST a field and a code."""

    message: str | None = None
    type: str | None = None
    field: str | None = None
    code: str | None = None

    def __str__(self) -> str:
        return self.message or " ".join(filter(None, (self.field, self.code)))


class Complaint(msgspec.Struct):
    message: str | None = None
    errors: list[Detail | str] | str | None = None

    @classmethod
    def of(cls, response: httpx.Response) -> "Complaint":
        try:
            return msgspec.json.decode(response.content, type=cls)
        except msgspec.DecodeError:  # Such as a proxy's HTML page.
            return cls(response.reason_phrase)

    def __str__(self) -> str:
        details = self.errors if isinstance(self.errors, str) else _join(self.errors or [])
        return ": ".join(filter(None, (self.message, details)))


class QueryAnswer(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[Detail] = []

    def usable_data(self) -> dict[str, Any]:
        """The data, in which a missing thing is null, unless more than that went wrong."""
        message = _join(self.errors)
        kinds = {error.type for error in self.errors} - {"NOT_FOUND"}
        # A query that times out has no type, only this wording.
        if kinds & {"INTERNAL", "SERVICE_UNAVAILABLE"} or "Something went wrong" in message:
            raise Unavailable(message)
        if kinds:
            raise Rejected(403 if "FORBIDDEN" in kinds else 422, message)
        if self.data is None and not self.errors:
            raise GitHubError("GitHub answered a query with neither data nor errors")
        if self.data is None or self.data.get("repository", {}) is None:
            raise NotFound(404, message or "Repository not found")
        return self.data


def _join(details: list[Detail] | list[Detail | str]) -> str:
    return "; ".join(map(str, details))
