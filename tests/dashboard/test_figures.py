from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.checks import Check
from bot.statistics import trends
from bot.statistics.history import Build, Landing
from handlers.dashboard import charts, formats

NOW = datetime(2030, 1, 1, 12, 30, tzinfo=UTC)


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


def failure(position, pulls, check, base="green"):
    return Build(0, position, ago(100), pulls, base, "failed", ago(95), Check(check, "failure"))


def test_a_failure_is_a_flake_only_if_the_same_heads_landed_and_the_base_was_green():
    builds = [
        failure(10, (1, 2), "flaky"),
        failure(11, (1, 3), "one member never landed"),
        failure(12, (4,), "it landed after a push"),
        failure(13, (1,), "the base was red", base="red"),
        failure(14, (), "the base was red", base="red"),
        Build(0, 20, ago(20), (1, 2, 4), "green", "passed", ago(10)),
        Build(0, 40, ago(3), (5,), "green"),
    ]
    landings = [
        Landing(1, 1, 30, ago(110), ago(10)),
        Landing(2, 2, 31, ago(50), ago(10)),
        Landing(4, 15, 32, ago(30), ago(10)),
    ]

    measured = trends.measure(builds, landings, trends.SPANS["day"], NOW)

    assert measured.flakiest == [("flaky", 1)]
    whole = measured.whole
    assert (whole.landed, whole.wait, whole.ci_minutes, whole.flake_rate) == (3, 40, 38, 0.5)
    assert [period.flake_rate for period in measured.periods[-3:]] == [1, None, 0]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(-1, 10_000), st.none() | st.integers(0, 100))))
def test_every_build_can_be_seen_inside_the_timeline(times):
    builds = [
        Build(0, 0, ago(age), (), "", ended_at=None if took is None else ago(age - took))
        for age, took in times
    ]
    runs = charts.timeline(builds, NOW).runs

    assert len(runs) == len(builds)
    assert all(run.x >= 0 and run.width >= 1 and run.x + run.width < 100.001 for run in runs)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-5, "0 s"), (59, "59 s"), (61, "1 min"), (3600, "1 h"), (7500, "2 h 5 min"), (86_460, "1 d")],
)
def test_lengths_are_short(seconds, text):
    assert formats.length(timedelta(seconds=seconds)) == text


def test_markdown_links_threads_and_loads_nothing():
    html = formats.markdown("It's #12, `#13` <b> ![a](https://x.invalid) [c](data:x)", "/shop")

    assert html == (
        '<p>It&#39;s <a href="/shop/issues/12">#12</a>, <code>#13</code> &lt;b&gt; '
        '!<a href="https://x.invalid">a</a> [c](data:x)</p>\n'
    )
