"""Who is asking, and how accounts appear to them."""

from dataclasses import dataclass

from bot.sandbox import access, model
from bot.sandbox.caller import Caller
from bot.sandbox.graphql.edits import Edits
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.shapes.accounts import ids, user


@dataclass(frozen=True)
class Viewer:
    hub: Hub
    caller: Caller
    edits: Edits

    def require(self, repo: model.Repository, permission: str) -> None:
        access.require(self.caller, repo, permission)


@dataclass(frozen=True)
class Actor:
    typename: str
    id: str
    database_id: int
    login: str


def actor(account: Account | None) -> Actor | None:
    """Unlike REST, GraphQL drops a bot's suffix and gives null for a deleted user."""
    if account is None or account.login == "ghost":
        return None
    login = account.login.removesuffix("[bot]")
    return Actor(account.type, user(account)["node_id"], account.id, login)


def reading(issue: model.Issue) -> str:
    return "pull_requests:read" if isinstance(issue, model.Pull) else "issues:read"


def node_id(prefix: str, number: int) -> str:
    return str(ids(prefix, number)["node_id"])
