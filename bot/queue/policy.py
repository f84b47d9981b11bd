"""Which checks count and how to merge: the config and the branch's rules, put together."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.config.schema import QueueConfig
from bot.github import own_checks
from bot.github.assembly import MergeMethod
from bot.github.checks import Suite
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

    def ci(self, suites: Sequence[Suite]) -> list[Suite]:
        return [suite for suite in suites if suite.app != self.own_app]
