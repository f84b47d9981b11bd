import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.overlaps.lines import MAX_LINES, fingerprint, shared
from tests.overlaps.works import CLIENT, crowd, flagged, pull, search

FIX = [
    "-    response = session.post(url, body)",
    "+    response = session.post(url, body, timeout=deadline)",
    "+    response.raise_for_status()",
]
TRIVIAL = [
    "+# Copyright 2026 Acme. Licensed under the Apache License, Version 2.0",
    "+ * distributed on an AS IS basis, see the file at the root",
    "+// you may not use this file except in compliance",
    "+from collections import defaultdict",
    "+import { useEffect, useState } from 'react';",
    '+const express = require("express");',
    '+\t"github.com/acme/shop/internal/log"',
    "+#include <algorithm>",
    "+logger = logging.getLogger(__name__)",
    "+    if err != nil {",
    "+        return nil, err",
    "+    } else {",
    "+});",
    '-version = "1.2.3"',
    "+",
]


def diff(path, lines):
    header = [f"diff --git a/{path} b/{path}", f"--- a/{path}", f"+++ b/{path}", "@@ -1 +1,2 @@"]
    return "\n".join([*header, *lines, ""])


def steps(numbers):
    return [f"+    total = apply_step_{n}(total)" for n in numbers]


def pair(ours, theirs, paths=(CLIENT, CLIENT)):
    return (
        pull(2, "Stop the checkout hanging", paths[0], diff=diff(paths[0], ours)),
        pull(1, "Bound slow network calls", paths[1], diff=diff(paths[1], theirs)),
    )


@pytest.mark.parametrize("others", [[], crowd("Tidy", CLIENT)], ids=["first day", "in a hub file"])
def test_the_same_change_with_no_shared_issue_or_words_is_flagged_from_its_lines(others):
    laid_out_anew = [line.replace(", ", ",").replace("    ", "\t") + "\r" for line in FIX]

    (match,) = search(*pair(FIX, laid_out_anew + steps([1])), *others).flagged

    assert (match.key, match.keywords, match.lines) == ("1", (), 3)


def test_shared_trivial_lines_flag_nothing():
    assert fingerprint(diff(CLIENT, TRIVIAL)) == ()
    assert flagged(*pair(TRIVIAL + steps([1]), TRIVIAL + steps([2]))) == []


def test_changing_one_line_in_two_ways_is_not_the_same_change():
    assert flagged(*pair(FIX[:2], [FIX[0], "+    response = pool.send(url, body)"])) == []


@pytest.mark.parametrize(("lines", "expected"), [(FIX, []), (steps(range(10)), [1])])
def test_in_different_files_it_takes_more_lines(lines, expected):
    assert flagged(*pair(lines, lines, paths=("wait.py", "backoff.py"))) == expected


@pytest.mark.parametrize("path", ["uv.lock", "CHANGELOG.md", "web/LICENSE.txt"])
def test_lines_in_incidental_files_are_left_out(path):
    assert fingerprint(diff(path, steps([1])) + diff(CLIENT, FIX)) == fingerprint(diff(CLIENT, FIX))


def test_a_line_that_only_moved_is_no_change():
    assert (
        fingerprint(diff(CLIENT, ["-total = price * quantity", "+  total = price*quantity"])) == ()
    )


def test_large_changes_are_sampled_fairly():
    whole, part, half = (
        fingerprint(diff(CLIENT, steps(numbers)))
        for numbers in (range(4_000), range(1_000), range(2_000, 6_000))
    )

    assert len(whole) == MAX_LINES
    assert shared(whole, part).share == 1
    assert shared(whole, half).share == pytest.approx(0.5, abs=0.15)


def test_it_reads_what_git_writes(tmp_path):
    files = {"old/é x.sql": "-- first\nDROP TABLE refunds\n", "new/é x.sql": "++ counter_of_sales"}
    for path, text in (files | {"old/é.lock": "pinned = 'some package'\n"}).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    command = ["git", "diff", "--no-index", "--no-color", "--no-ext-diff", "-U0", "old", "new"]

    written = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout

    expected = fingerprint(diff("x.sql", ["-DROP TABLE refunds", "+++ counter_of_sales"]))
    assert fingerprint(written) == expected
    assert len(expected) == 2


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 400))
def test_a_diff_may_be_cut_anywhere(length):
    text = diff("uv.lock", steps([1])) + diff(CLIENT, FIX)

    assert len(set(fingerprint(text[:length])) - set(fingerprint(text))) <= 1
