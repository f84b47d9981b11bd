import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from benchmarks import queue as benchmark
from bot.queue.simulation import generate, load
from handlers.cli import main

CI = {"slots": 2, "median_seconds": 600}
PULLS = [{"number": 1, "queued_at": 0}, {"number": 2, "queued_at": 7200}]
SMALL = {"ci": CI, "pulls": PULLS}


@pytest.fixture
def save(tmp_path):
    def save(workload, encoding="utf-8"):
        text = workload if isinstance(workload, str) else json.dumps(workload, indent=1)
        path = tmp_path / "shop.json"
        path.write_text(text, encoding=encoding, newline="\r\n")
        return str(path)

    return save


def dibs_simulate(*arguments):
    return CliRunner().invoke(main, ["simulate", "--seeds", "2", *arguments])


def test_json_is_alone_on_stdout_and_progress_is_on_stderr(save):
    result = dibs_simulate(save(SMALL), "--json", "--compare")
    figures = json.loads(result.stdout)
    assert figures.keys() == {"dibs", "github", "trunk"}
    assert figures["github"] == {
        "mean_wait_minutes": 10,
        "p95_wait_minutes": 10,
        "ci_minutes_per_merge": 10,
        "wrong_ejections_per_100": 0,
    }
    assert "Dibs: 2 of 2 runs" in result.stderr


def test_options_override_a_files_ci(save):
    figures = json.loads(dibs_simulate(save(SMALL), "--json", "--ci-minutes", "30").stdout)
    assert figures.keys() == {"dibs"}
    assert figures["dibs"]["mean_wait_minutes"] == pytest.approx(30, rel=0.1)


def test_a_rate_is_a_fraction_or_a_percentage():
    fraction, percent = (dibs_simulate("--pulls=6", "--flake-rate", r) for r in ("0.25", "25 %"))
    assert "25% flaky" in fraction.stdout
    assert fraction.stdout == percent.stdout


def test_the_table_and_the_chart_say_that_peers_are_models_and_keep_names_as_text(save, tmp_path):
    name, chart = "[/b] <R&D>", tmp_path / "chart.svg"
    result = dibs_simulate(save(SMALL | {"name": name}), "--compare", "--chart", str(chart))
    for text in (result.stdout, " ".join(ElementTree.parse(chart).getroot().itertext())):
        assert name in text
        assert "models of their published policies" in text
        assert "10.0" in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(save, encoding):
    assert load(save(SMALL, encoding)) == load(save(SMALL))


def test_the_order_of_pulls_and_spelt_out_defaults_change_nothing(save):
    spelt = [pull | {"broken": False, "clashes_with": []} for pull in reversed(PULLS)]
    tidy = dibs_simulate(save(SMALL), "--flake-rate=30%")
    assert tidy.exit_code == 0
    assert dibs_simulate(save(SMALL | {"pulls": spelt}), "--flake-rate=30%").stdout == tidy.stdout


@pytest.mark.parametrize(
    ("workload", "cause"),
    [
        ('{\n"ci": }', "line 2"),
        ({"pulls": PULLS}, "missing required field `ci`"),
        (SMALL | {"pulls": []}, "$.pulls"),
        (SMALL | {"ci": CI | {"slots": 101}}, "<= 100 - at `$.ci.slots`"),
        (SMALL | {"ci": CI | {"sigma": float("nan")}}, "$.ci.sigma"),
        (SMALL | {"ci": CI | {"flake": 0.1}}, "unknown field `flake`"),
        (SMALL | {"pulls": PULLS * 2}, "1 is listed more than once"),
        (SMALL | {"pulls": [PULLS[0] | {"clashes_with": [7]}]}, "1 clashes with 7"),
        (SMALL | {"pulls": [PULLS[0] | {"broken": True}]}, "Every pull request is broken"),
        pytest.param(" " * 5_000_001, "over the limit", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(save, workload, cause):
    result = dibs_simulate(save(workload))
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("absent.json", 1, "No such file"),
        ("shop.json --bad-rate 1%", 2, "--bad-rate cannot change"),
        ("--bad-rate 5", 2, "0.05 or 5%"),
        ("--flake-rate often", 2, "0.05 or 5%"),
        ("--ci-minutes nan", 2, "--ci-minutes must be from"),
        ("--pulls 5001", 2, "from 1 to 5000"),
        ("--chart chart.png", 2, ".svg"),
        ("--chart absent/chart.svg", 2, "no folder absent"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(arguments, code, cause):
    result = dibs_simulate(*arguments.split())
    assert result.exit_code == code
    assert cause in result.stderr


def test_a_generated_workload_has_the_figures_asked_for():
    pulls = generate(prs_per_hour=30, bad_rate=0.2, clash_rate=0.05, pulls=5000, at_once=2).pulls
    assert 5000 / pulls[-1].queued_at * 3600 == pytest.approx(30, rel=0.05)
    assert len({pull.queued_at for pull in pulls}) == 2500
    assert sum(pull.broken for pull in pulls) == pytest.approx(750, rel=0.1)
    assert sum(len(pull.clashes_with) for pull in pulls) == pytest.approx(250, rel=0.15)


def test_the_benchmark_prints_a_row_for_each_file(save):
    result = CliRunner().invoke(benchmark.main, [save(SMALL), "--seeds=1"])
    cells = result.stdout.splitlines()[2].strip("| ").split(" | ")
    assert len(cells) == len(benchmark.COLUMNS)
    assert (cells[0], cells[3], cells[5]) == ("shop", "10.0 / 10.0", "- / -")


def test_other_commands_do_not_pay_for_importing_the_simulator():
    probe = "import sys, handlers.cli; print('bot.queue.simulation' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "False"
