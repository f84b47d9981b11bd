"""Where every query and mutation starts."""

from dataclasses import dataclass

from bot.sandbox import access, model, pulls
from bot.sandbox.graphql import checks, issues, repositories
from bot.sandbox.graphql.refusal import Refusal, not_found
from bot.sandbox.graphql.viewer import Actor, Viewer, node_id, reading
from bot.sandbox.shapes.accounts import user


@dataclass(frozen=True)
class DraftPayload:
    pull_request: issues.PullRequest
    client_mutation_id: str | None


class Root:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer

    @property
    def viewer(self) -> Actor:
        """Always a User, so here a bot keeps its suffix."""
        account = self._viewer.caller.account
        return Actor("User", user(account)["node_id"], account.id, account.login)

    def repository(self, owner: str, name: str) -> repositories.Repository:
        repo = self._viewer.hub.repository(f"{owner}/{name}")
        if repo is None or not access.can_see(self._viewer.caller, repo):
            raise not_found(f"a Repository with the name '{owner}/{name}'")
        return repositories.Repository(self._viewer, repo)

    def node(self, id: str) -> object:
        """Finds repositories, issues, pull requests and check suites."""
        match self._find(id):
            case model.Repository() as repo:
                return repositories.Repository(self._viewer, repo)
            case model.Issue() as issue:
                self._viewer.require(issue.repo, reading(issue))
                return issues.conversation(self._viewer, issue)
            case model.CheckSuite() as suite:
                self._viewer.require(suite.repo, "checks:read")
                return checks.CheckSuite(self._viewer, suite)
        raise _no_node(id)

    def mark_pull_request_ready_for_review(self, input: model.Json) -> DraftPayload:
        return self._set_draft(input, draft=False)

    def convert_pull_request_to_draft(self, input: model.Json) -> DraftPayload:
        return self._set_draft(input, draft=True)

    def _set_draft(self, given: model.Json, *, draft: bool) -> DraftPayload:
        hub, caller = self._viewer.hub, self._viewer.caller
        pull = self._find(given["pullRequestId"])
        if not isinstance(pull, model.Pull):
            raise _no_node(given["pullRequestId"])
        least_role = "read" if pull.user is caller.account else "write"
        access.require(caller, pull.repo, "pull_requests:write", least_role)
        if pull.state != "open":
            raise Refusal("UNPROCESSABLE", "Pull request is closed.")
        pulls.set_draft(hub, pull, caller.account, draft)
        return DraftPayload(issues.PullRequest(self._viewer, pull), given.get("clientMutationId"))

    def _find(self, wanted: str) -> model.Repository | model.Issue | model.CheckSuite | None:
        for repo in self._viewer.hub.repositories.values():
            if access.can_see(self._viewer.caller, repo):
                nodes: dict[str, model.Repository | model.Issue | model.CheckSuite] = {
                    node_id("R", repo.id): repo,
                    **{node_id(*issues.identity(each)): each for each in repo.issues.values()},
                    **{node_id("CS", suite.id): suite for suite in repo.suites},
                }
                if wanted in nodes:
                    return nodes[wanted]
        return None


def _no_node(wanted: str) -> Refusal:
    return not_found(f"a node with the global id of '{wanted}'")
