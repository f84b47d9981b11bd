"""Secrets that can be redeemed once, and only for a while."""

import secrets
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Generic, TypeVar

T = TypeVar("T")


class Codes(Generic[T]):
    def __init__(self, now: Callable[[], datetime], life: timedelta, prefix: str = "") -> None:
        self._now, self._life, self._prefix = now, life, prefix
        self._issued: dict[str, tuple[T, datetime]] = {}

    def issue(self, value: T) -> str:
        code = self._prefix + secrets.token_hex(20)
        self._issued[code] = value, self._now() + self._life
        return code

    def redeem(self, code: str) -> T | None:
        if code not in self._issued:
            return None
        value, expiry = self._issued.pop(code)
        return value if self._now() < expiry else None
