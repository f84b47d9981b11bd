"""Lengths of time, as people write and read them."""

from datetime import timedelta

import pytimeparse2  # type: ignore[import-untyped]

from bot import typed

SHORTEST, LONGEST = timedelta(seconds=1), timedelta(days=365)
_MAX_CHARACTERS = 60
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


def parse_duration(text: str) -> timedelta:
    """Read `30m`, `1h30m` or `2 hours`. Raises ValueError, saying what was expected."""
    # Tidied and bounded first, because the library's patterns backtrack on runs of spaces.
    tidy = " ".join(word for word in typed.keyword(text).split() if word != "and")
    seconds = pytimeparse2.parse(tidy) if len(tidy) <= _MAX_CHARACTERS else None
    if not isinstance(seconds, int | float):
        raise ValueError("expected a duration such as `30m` or `2 hours`")
    if not tidy[-1].isalpha():  # The library would take `30` and `1:30` for seconds.
        raise ValueError("expected a duration with a unit, such as `30m` or `2 hours`")
    if not SHORTEST.total_seconds() <= seconds <= LONGEST.total_seconds():
        limits = f"from {describe_duration(SHORTEST)} to {describe_duration(LONGEST)}"
        raise ValueError(f"expected a duration {limits}")
    return timedelta(seconds=seconds)


def describe_duration(duration: timedelta) -> str:
    """The largest unit and the one below it, rounded down: "2 hours", "1 hour 30 minutes"."""
    left = max(0, int(duration.total_seconds()))
    counts: list[tuple[int, str]] = []
    for unit, size in _UNITS.items():
        count, left = divmod(left, size)
        if count or counts:
            counts.append((count, unit))
    parts = [f"{count} {unit}{'' if count == 1 else 's'}" for count, unit in counts[:2] if count]
    return " ".join(parts) or "0 seconds"
