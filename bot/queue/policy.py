"""Which checks count and how to merge: the config and the branch's rules, put together."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.config.schema import QueueConfig
from bot.github import own_checks
from bot.github.assembly import MergeMethod
from bot.github.checks import Suite
from bot.github.pulls import Standing
from bot.github.rules import RequiredCheck, Rules
from bot.markdown import series
from bot.queue.verdict import Missing, Passed, Verdict, counted, is_among, judge, matching


@dataclass(frozen=True)
class Policy:
    config: QueueConfig
    rules: Rules
    own_app: int

    @property
    def method(self) -> MergeMethod:
        return self.config.method or next(iter(self.rules.methods), "merge")

    @property
    def obstacle(self) -> str | None:
        """Why nothing could land on this branch, whatever its checks said."""
        if self.rules.merge_queue:
            return "This branch requires GitHub's own merge queue, so no other can land on it."
        if self.method not in self.rules.methods:
            allowed = series(f"`{method}`" for method in self.rules.methods) or "none"
            return f"This branch does not allow the `{self.method}` method; it allows {allowed}."
        return None

    @property
    def candidate_checks(self) -> list[RequiredCheck]:
        named = [RequiredCheck(name) for name in self.config.required_checks] or self.rules.checks
        not_here = (*self.config.pull_only_checks, own_checks.GATES)
        return [check for check in named if not is_among(check.name, not_here)]

    def judge_candidate(self, suites: Sequence[Suite], workflows: Sequence[str]) -> Verdict:
        """`workflows` ran on its members. If none does here, other checks are no stand-in."""
        verdict = judge(self.ci(suites), self.candidate_checks, self.config.pull_only_checks)
        inferred = not self.candidate_checks and self.config.candidates == "pull-request"
        unheard = workflows and not self.reporters(suites, "pull_request")
        return (
            Missing(tuple(workflows)) if verdict == Passed() and inferred and unheard else verdict
        )

    def judge_pull(self, suites: Sequence[Suite]) -> Verdict:
        """A pull request's own checks. It need not have any: CI may run on candidates alone."""
        configured = map(RequiredCheck, self.config.required_checks)
        named = [
            *self.rules.checks,  # GitHub holds the merge to these, the `dibs` check included.
            *(job for name in self.config.pull_only_checks for job in _jobs(suites, name)),
            *(check for check in configured if matching(suites, check)),
        ]
        verdict = judge(suites, named) if named else Passed()
        if verdict == Passed() and not self.candidate_checks:
            verdict = judge(self.ci(suites), ())
        return Passed() if verdict == Missing() else verdict

    def is_proven(self, standing: Standing) -> bool:
        """Whether its own checks all succeeded, in runs that began while it was as it is now."""
        suites, named = self.ci(standing.suites), self.candidate_checks
        if named:
            found = [matching(suites, wanted) for wanted in named]
        elif self.config.candidates == "pull-request":
            found = [[(s, c) for s in suites for c in counted(s, self.config.pull_only_checks)]]
        else:
            return False  # Candidates run other workflows, and nothing says which of them matter.
        return all(found) and all(
            check.state == "success" and _is_current(suite, standing)
            for matches in found
            for suite, check in matches
        )

    def reporters(self, suites: Sequence[Suite], *events: str | None) -> tuple[str, ...]:
        """The workflows that these events started. None stands for checks from outside Actions."""
        names = (name for s in self.ci(suites) if s.event in events for name in s.reporters)
        return tuple({n: None for n in names if not is_among(n, self.config.pull_only_checks)})

    def ci(self, suites: Sequence[Suite]) -> list[Suite]:
        return [suite for suite in suites if suite.app != self.own_app]


def _jobs(suites: Sequence[Suite], name: str) -> list[RequiredCheck]:
    """The checks that a name stands for: a workflow's jobs, or else the check itself."""
    runs = (suite for suite in suites if suite.run and is_among(suite.run.name, [name]))
    return [RequiredCheck(job.name) for run in runs for job in run.checks] or [RequiredCheck(name)]


def _is_current(suite: Suite, standing: Standing) -> bool:
    if standing.ready_at:
        return suite.started_at is not None and suite.started_at > standing.ready_at
    # An earlier pull request with the same head may have been a draft, or had another base.
    older = suite.started_at is not None and suite.started_at < standing.opened_at
    return not (older and suite.event == "pull_request")
