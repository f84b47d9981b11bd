"""Where every query and mutation starts."""

from dataclasses import dataclass

from bot.sandbox import access, model, pulls
from bot.sandbox.graphql.issues import PullRequest
from bot.sandbox.graphql.refusal import Refusal, not_found
from bot.sandbox.graphql.repositories import Repository
from bot.sandbox.graphql.viewer import Actor, Viewer, node_id
from bot.sandbox.shapes.accounts import user


@dataclass(frozen=True)
class DraftPayload:
    pull_request: PullRequest
    client_mutation_id: str | None


class Root:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer

    @property
    def viewer(self) -> Actor:
        """Always a User, so here a bot keeps its suffix."""
        account = self._viewer.caller.account
        return Actor("User", user(account)["node_id"], account.id, account.login)

    def repository(self, owner: str, name: str) -> Repository:
        repo = self._viewer.hub.repository(f"{owner}/{name}")
        if repo is None or not access.can_see(self._viewer.caller, repo):
            raise not_found(f"a Repository with the name '{owner}/{name}'")
        return Repository(self._viewer, repo)

    def mark_pull_request_ready_for_review(self, input: model.Json) -> DraftPayload:
        return self._set_draft(input, draft=False)

    def convert_pull_request_to_draft(self, input: model.Json) -> DraftPayload:
        return self._set_draft(input, draft=True)

    def _set_draft(self, given: model.Json, *, draft: bool) -> DraftPayload:
        hub, caller = self._viewer.hub, self._viewer.caller
        pull = self._pull(given["pullRequestId"])
        least_role = "read" if pull.user is caller.account else "write"
        access.require(caller, pull.repo, "pull_requests:write", least_role)
        if pull.state != "open":
            raise Refusal("UNPROCESSABLE", "Pull request is closed.")
        pulls.set_draft(hub, pull, caller.account, draft)
        return DraftPayload(PullRequest(self._viewer, pull), given.get("clientMutationId"))

    def _pull(self, wanted: str) -> model.Pull:
        for repo in self._viewer.hub.repositories.values():
            for pull in repo.pulls if access.can_see(self._viewer.caller, repo) else ():
                if node_id("PR", pull.pull_id) == wanted:
                    return pull
        raise not_found(f"a node with the global id of '{wanted}'")
