import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.checks import Check, Suite, WorkflowRun
from bot.github.rules import RequiredCheck
from bot.queue.verdict import Failed, Missing, Passed, Running, Void, judge

ACTIONS = 15368
TESTS = [RequiredCheck("tests")]
ONE_OF_A_MATRIX = [RequiredCheck("tests (3.12)")]


def run(state, name="CI", **jobs):
    checks = tuple(Check(job, result) for job, result in jobs.items())
    return Suite(checks, ACTIONS, WorkflowRun(1, name, "pull_request", "url", state))


def statuses(**states):
    return Suite(tuple(Check(name, state) for name, state in states.items()))


@pytest.mark.parametrize(
    ("suites", "required", "verdict"),
    [
        ([], [], Missing),
        ([], TESTS, Missing),
        ([run("success", tests="success")], [], Passed),
        ([run("success", lint="success")], TESTS, Missing),
        ([run("pending", lint="success")], [], Running),
        ([run("pending", lint="success")], TESTS, Running),
        ([run("pending", tests="success", slow="pending")], TESTS, Passed),
        ([run("pending", tests="failure", slow="pending")], [], Failed),
        ([run("skipped", tests="skipped")], [], Missing),
        ([run("success", lint="success", tests="skipped")], TESTS, Passed),
        ([run("failure", build="failure", tests="skipped")], TESTS, Failed),
        ([run("cancelled", build="cancelled", tests="skipped")], TESTS, Void),
        ([run("pending", build="pending", tests="skipped")], TESTS, Running),
        ([run("failure", build="failure", tests="skipped")], ONE_OF_A_MATRIX, Failed),
        (
            [run("failure", build="failure", **{"tests (${{ x }})": "skipped"})],
            ONE_OF_A_MATRIX,
            Failed,
        ),
        ([run("failure", build="failure", deploy="skipped")], ONE_OF_A_MATRIX, Missing),
        ([run("success", build="success", tests="skipped")], ONE_OF_A_MATRIX, Missing),
        ([run("action_required")], [], Void),
        ([run("action_required")], TESTS, Void),
        ([run("startup_failure")], [], Void),
        ([run("success", tests="success"), statuses(Tests="failure")], TESTS, Failed),
        ([run("success", tests="success"), statuses(deploy="pending")], [], Running),
        ([run("success", tests="success")], [RequiredCheck("tests", app=7)], Missing),
    ],
)
def test_verdicts(suites, required, verdict):
    assert type(judge(suites, required)) is verdict


def test_an_ignored_check_neither_fails_a_commit_nor_passes_it():
    assert judge([run("failure", tests="success", title="failure")], [], ["Title"]) == Passed()
    assert judge([run("success", title="success")], [], ["title"]) == Missing()


STATES = st.sampled_from(["success", "failure", "pending", "skipped", "cancelled", "neutral"])
SUITES = st.lists(
    st.builds(
        lambda state, jobs: run(state, **jobs),
        STATES,
        st.dictionaries(st.sampled_from(["tests", "lint", "build"]), STATES),
    ),
    max_size=3,
)


@settings(derandomize=True, max_examples=300)
@given(SUITES)
def test_with_no_checks_named_a_pass_means_that_something_ran_and_nothing_went_wrong(suites):
    states = {check.state for suite in suites for check in suite.checks}
    all_states = states | {suite.run.state for suite in suites}
    clean = all_states <= {"success", "neutral", "skipped"} and bool(states - {"skipped"})
    assert (judge(suites, []) == Passed()) == clean
