import itertools
import random

import pytest
from wcmatch import glob

from bot.globs import matching, overlap, parse, stem


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("**/*.py", "src/**", True),
        ("src/*/test.py", "src/auth/*.py", True),
        (".env", "env", False),
        ("*.py", "src/**", False),
        ("src/**", "src", True),
        ("src/auth", "src/auth/*.py", True),
        ("src/auth", "src/authors/**", False),
        ("README.md", "**/*.py", False),
        ("*.{js,ts}", "a.[s-u]s", True),
        ("[!a-c]", "[a-c]", False),
        ("[!a-c]", "[!d-z]", True),
        ("app/[id]/**", "app/*/page.tsx", True),
        ("app/[id]/**", "app/[slug]/**", False),
        ("a*" * 100 + "b", "*a" * 100 + "c", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_overlap(one, other, expected):
    assert overlap(one, other) is overlap(other, one) is expected


@pytest.mark.parametrize("typed", ["src/auth/", " ./src//auth/** ", "/src/auth/**/", "src\\auth\\"])
def test_a_pattern_is_read_as_people_type_it(typed):
    assert parse(typed) == "src/auth/**"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "not a path"),
        ("../secrets", "not a path"),
        ("a\nb", "not a path"),
        ("x" * 257, "256 characters"),
        ("{a,b}" * 40, "32 alternatives"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_pattern_is_refused_with_the_cause(typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse(typed)


def test_a_files_name_is_no_pattern():
    files = ["app/[id]/page.tsx", "app/*/page.tsx", "app/x/page.tsx", "app.py"]

    assert matching("app/[id]/page.tsx", files) == files[:1]
    assert matching("app", files) == files[:3]


def test_overlap_agrees_with_brute_force():
    """Two of these patterns that share any path share one of those listed here."""
    names = ["".join(chars) for n in (1, 2) for chars in itertools.product("abc", repeat=n)]
    paths = ["/".join(path) for n in (1, 2, 3) for path in itertools.product(names, repeat=n)]
    parts = ["**", "**", "*", "?", "??", "a", "ab", "a*", "*b", "*a", "[ab]", "[!a]", "{a,b*}"]
    dice = random.Random(0)
    patterns = {"/".join(dice.choices(parts, k=dice.randint(1, 3))) for _ in range(60)}
    patterns = {p for p in patterns if p.count("/") < 2 or "**" not in p}
    flags = glob.GLOBSTAR | glob.BRACE
    matched = {p: set(glob.globfilter(paths, p, flags=flags)) for p in patterns}
    wild = [p for p in patterns if glob.is_magic(p, flags=flags)]

    for pattern in wild:
        assert set(matching(pattern, paths)) == matched[pattern], pattern
        assert all(path.startswith(stem(pattern)) for path in matched[pattern]), pattern
    for one, other in itertools.combinations(wild, 2):
        assert overlap(one, other) == bool(matched[one] & matched[other]), (one, other)
