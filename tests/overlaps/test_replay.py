import json

import pytest
from click.testing import CliRunner

from benchmarks import fit_overlaps
from handlers.replay import replay


def record(number, day=1, **more):
    return {
        "repo": "acme/shop",
        "number": number,
        "title": "Retry café payments",
        "body": "",
        "created_at": f"2026-01-{day:02}T09:30:00Z",
        "files": ["pay.py"],
        "author": f"a{number}",
    } | more


def lines(*records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


@pytest.fixture
def run(tmp_path):
    def run(content):
        file = tmp_path / "pulls.jsonl"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(replay, [str(file)])

    return run


def answers(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def named(result):
    return [[match["number"] for match in answer["matches"]] for answer in answers(result)]


def test_each_pull_request_gets_a_line(run):
    result = run(lines(record(1), record(2), record(3, title="Log refunds")))

    first, twin, neighbour = answers(result)
    assert first == {"repo": "acme/shop", "number": 1, "flagged": False, "matches": []}
    assert (twin["flagged"], neighbour["flagged"]) == (True, False)
    assert twin["matches"][0]["score"] > 0.5 > neighbour["matches"][0]["score"]
    assert result.stderr == "Done: 3 replayed, 1 flagged.\n"


def test_an_authors_own_work_and_other_repositories_are_never_matches(run):
    records = record(1), record(1, repo="acme/site"), record(2, author="a1"), record(3)

    assert named(run(lines(*records))) == [[], [], [], [1, 2]]


def test_a_closing_is_unknown_until_it_happens(run):
    closing = record(1, closed_at="2026-01-10T00:00:00Z")
    soon, late = record(2, day=9), record(3, day=30)

    assert run(lines(closing, soon)).stdout == run(lines(record(1), soon)).stdout
    assert named(run(lines(closing, soon, late))) == [[], [1], [2]]


def test_closing_the_same_issue_is_read_from_the_text(run):
    other = record(2, title="Guard input", body="Closes #7", files=["input.py"])

    assert answers(run(lines(record(1, body="fixes #7"), other)))[1]["flagged"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_is_read_as_people_save_it(run, encoding):
    loose = record(2, body=None, closed_at="", created_at="2026-01-01 09:30", url="ignored")
    saved = f"\n{lines(record(1))}  \n{lines(loose)}".replace("\n", "\r\n").encode(encoding)

    assert answers(run(saved)) == answers(run(lines(record(1), record(2))))


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"repo": ', "truncated"),
        (b"[", "this is an array"),
        ("{}".encode("utf-16"), "Save it as UTF-8"),
        (b'{"repo": "acme/shop", "number": 2}', "missing required field `title`"),
        (lines(record(2, files="pay.py")).encode(), "$.files"),
        (lines(record(2, created_at="01/02/2026")).encode(), "`created_at` is '01/02/2026'"),
        (lines(record(1)).encode(), "acme/shop#1 is already on line 1"),
        (lines(record(2)).encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_record_is_named_by_its_line(run, bad, reason):
    result = run(lines(record(1)).encode() + b"\n" + bad)

    assert result.exit_code == 1
    assert "pulls.jsonl, line 3: " in result.stderr
    assert reason in result.stderr


def test_a_file_with_the_newest_first_gets_one_warning(run):
    result = run(lines(record(3, day=3), record(2, day=2), record(1)))

    assert result.stderr.count("Warning") == 1
    assert "acme/shop#2 opened before #3" in result.stderr


def test_a_missing_file_is_named(tmp_path):
    result = CliRunner().invoke(replay, [str(tmp_path / "none.jsonl")])

    assert result.exit_code == 1
    assert "none.jsonl: No such file" in result.stderr


def test_the_fitting_script_learns_what_marks_a_duplicate(tmp_path):
    records, pairs = [], []
    for repo in ("acme/shop", "acme/site"):
        for n in range(40):
            topic = n - (n % 4 == 3)
            records.append(
                record(n, repo=repo, title=f"Cache topic{topic}", files=[f"f{topic}.py"])
            )
        pairs += [{"repo": repo, "earlier": n - 1, "later": n} for n in range(3, 40, 4)]
    (tmp_path / "pulls.jsonl").write_text(lines(*records))
    (tmp_path / "pairs.jsonl").write_text(lines(*pairs))

    printed = CliRunner().invoke(fit_overlaps.main, [str(tmp_path)]).output

    assert "| All | 20 | 100.0% | 100.0% | 100.0% | 0.00% |" in printed
