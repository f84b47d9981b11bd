"""Refusals, worded as GitHub words them."""

from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")
DOCUMENTATION = "https://docs.github.com/rest"


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        *,
        errors: list[dict[str, Any]] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = dict(headers or {})
        self.body = {
            "message": message,
            **({"errors": errors} if errors else {}),
            "documentation_url": DOCUMENTATION,
            "status": str(status),
        }


def invalid(resource: str, code: str = "invalid", **details: str) -> ApiError:
    error = {"resource": resource, "code": code, **details}
    return ApiError(422, "Validation Failed", errors=[error])


def found(thing: T | None, message: str = "Not Found") -> T:
    if thing is None:
        raise ApiError(404, message)
    return thing
