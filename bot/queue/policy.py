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
from bot.queue.verdict import Missing, Passed, Verdict, judge, matching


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
        not_here = {name.lower() for name in (*self.config.pull_only_checks, own_checks.GATES)}
        return [check for check in named if check.name.lower() not in not_here]

    def judge_candidate(self, suites: Sequence[Suite]) -> Verdict:
        return judge(self.ci(suites), self.candidate_checks, self.config.pull_only_checks)

    def judge_pull(self, suites: Sequence[Suite]) -> Verdict:
        """A pull request's own checks. It need not have any: CI may run on candidates alone."""
        configured = map(RequiredCheck, self.config.required_checks)
        named = [
            *self.rules.checks,  # GitHub holds the merge to these, the `dibs` check included.
            *map(RequiredCheck, self.config.pull_only_checks),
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
            ignored = {name.lower() for name in self.config.pull_only_checks}
            found = [[(s, c) for s in suites for c in s.checks if c.name.lower() not in ignored]]
            # A push's CI may be a lesser one than a candidate would get.
            if any(s.run for s in suites) and all(s.run and s.run.event == "push" for s in suites):
                return False
        else:
            return False  # Candidates run other workflows, and nothing says which of them matter.
        since = standing.ready_at
        return all(found) and all(
            check.state == "success"
            and (since is None or (suite.started_at is not None and suite.started_at > since))
            for matches in found
            for suite, check in matches
        )

    def ci(self, suites: Sequence[Suite]) -> list[Suite]:
        return [suite for suite in suites if suite.app != self.own_app]
