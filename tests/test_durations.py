from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.durations import LONGEST, SHORTEST, describe_duration, parse_duration


@pytest.mark.parametrize(
    "text", ["90m", "1h30m", "1.5 Hours", " 1 hour  and 30 minutes ", "1 hr, 30\u00a0mins"]
)
def test_durations_are_read_as_people_write_them(text):
    assert parse_duration(text) == timedelta(minutes=90)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("30", "with a unit"),
        ("1:30", "with a unit"),
        ("soon", "a duration such as"),
        ("", "a duration such as"),
        ("inf", "a duration such as"),
        ("9" * 5_000 + "d", "a duration such as"),
        ("0s", "from 1 second to 365 days"),
        ("-5m", "from 1 second to 365 days"),
        ("2 years", "from 1 second to 365 days"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_duration_says_what_was_expected(text, problem):
    with pytest.raises(ValueError, match=problem):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (-5, "0 seconds"),
        (1, "1 second"),
        (5_410, "1 hour 30 minutes"),
        (7_200, "2 hours"),
        (86_460, "1 day"),
    ],
)
def test_a_description_keeps_the_two_largest_units(seconds, text):
    assert describe_duration(timedelta(seconds=seconds)) == text


@settings(derandomize=True, deadline=None)
@given(st.timedeltas(SHORTEST, LONGEST))
def test_a_description_reads_back_as_nearly_the_same_duration(duration):
    read_back = parse_duration(describe_duration(duration))

    assert timedelta(0) <= duration - read_back < max(duration / 24, SHORTEST)
