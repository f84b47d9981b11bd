"""What a push or a pull request event asks CI to test."""

from dataclasses import dataclass

from bot.sandbox import pull_facts, pulls
from bot.sandbox.git import HEADS
from bot.sandbox.hub import Happening, Hub
from bot.sandbox.model import Json, Pull


@dataclass(frozen=True)
class Trigger:
    event: Happening
    sha: str  # What is checked out.
    head_sha: str  # Where the results are reported.
    ref: str
    branch: str
    title: str
    filtered_ref: str  # What `branches` filters see.
    paths: list[str]
    pull: Pull | None = None

    def context(self, run_id: int, attempt: int, workflow: str) -> Json:
        """The `github` context of expressions."""
        return {
            "event": self.event.payload,
            "event_name": self.event.name,
            "actor": self.event.sender.login,
            "repository": self.event.repo.full_name,
            "sha": self.sha,
            "ref": self.ref,
            "ref_name": self.ref.split("/", 2)[2],
            "head_ref": self.pull.head_ref if self.pull else "",
            "base_ref": self.pull.base_ref if self.pull else "",
            "run_id": str(run_id),
            "run_attempt": str(attempt),
            "workflow": workflow,
        }


def trigger_of(hub: Hub, event: Happening) -> Trigger | None:
    if event.name == "pull_request":
        return _of_pull(hub, event)
    return _of_push(event) if event.name == "push" else None


def _of_pull(hub: Hub, event: Happening) -> Trigger | None:
    pull = event.repo.issues[event.payload["number"]]
    assert isinstance(pull, Pull)
    if pull.state == "open":
        pulls.refresh_test_merge(hub, pull)
    if not pull.merge_commit_sha:  # It conflicts.
        return None
    return Trigger(
        event,
        sha=pull.merge_commit_sha,
        head_sha=pull.head_sha,
        ref=f"refs/pull/{pull.number}/merge",
        branch=pull.head_ref,
        title=pull.title,
        filtered_ref=HEADS + pull.base_ref,
        paths=[change.path for change in pull_facts.changed_files(pull)],
        pull=pull,
    )


def _of_push(event: Happening) -> Trigger | None:
    git, push = event.repo.git, event.payload
    if not push["head_commit"] or not push["ref"].startswith((HEADS, "refs/tags/")):
        return None
    head = git.commit(push["head_commit"]["id"])
    before = push["before"]
    if push["created"]:  # A new branch is compared with the parent of its first new commit.
        first = git.commit(push["commits"][0]["id"]) if push["commits"] else head
        before = next(iter(first.parents), None)
    return Trigger(
        event,
        sha=head.sha,
        head_sha=head.sha,
        ref=push["ref"],
        branch=push["ref"].split("/", 2)[2],
        title=head.subject,
        filtered_ref=push["ref"],
        paths=[change.path for change in git.changes(before, head.sha)],
    )
