"""The few calls that an agent makes to GitHub itself, with its own token."""

from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from bot.markdown import code
from handlers.shell import transport
from handlers.shell.failed import Failed

T = TypeVar("T")

_MARK_READY = """mutation($id: ID!) {
    markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""


class Side(Struct, frozen=True):
    label: str  # Such as `acme:main`.
    ref: str
    sha: str


class Pull(Struct, frozen=True):
    number: int
    node_id: str
    html_url: str
    state: str
    head: Side
    base: Side
    draft: bool = False
    merged_at: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_from_fork(self) -> bool:
        return self.head.label.partition(":")[0] != self.base.label.partition(":")[0]


class _Issue(Struct):
    title: str


class _Complaint(Struct):
    message: str = ""
    errors: list[dict[str, Any] | str] = []

    def __str__(self) -> str:
        details = (
            e if isinstance(e, str) else e.get("message") or e.get("code") for e in self.errors
        )
        return ": ".join(filter(None, [self.message, *details]))


@dataclass(frozen=True)
class GitHub:
    rest_url: str
    graphql_url: str
    repository: str
    token: str = field(repr=False)

    def title(self, number: int) -> str:
        return self._rest("GET", f"issues/{number}", _Issue).title

    def pull(self, number: int) -> Pull:
        return self._rest("GET", f"pulls/{number}", Pull)

    def pulls_from(self, branch: str) -> list[Pull]:
        """Closed ones too, the newest first."""
        head = f"{self.repository.partition('/')[0]}:{branch}"
        return self._rest("GET", f"pulls?{urlencode({'head': head, 'state': 'all'})}", list[Pull])

    def open_pulls_into(self, branch: str) -> list[Pull]:
        return self._rest("GET", f"pulls?{urlencode({'base': branch})}", list[Pull])

    def open_draft(self, branch: str, base: str, title: str, body: str) -> Pull:
        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": True}
        return self._rest("POST", "pulls", Pull, fields)

    def close(self, pull: Pull) -> None:
        self._rest("PATCH", f"pulls/{pull.number}", Pull, {"state": "closed"})

    def mark_ready(self, pull: Pull) -> None:
        request = {"query": _MARK_READY, "variables": {"id": pull.node_id}}
        answer = self._send("POST", self.graphql_url, _Complaint, request)
        if answer.errors:
            raise Failed.because("refused", f"GitHub answered {code(answer)}.")

    def _rest(self, method: str, path: str, shape: type[T], body: object = None) -> T:
        return self._send(method, f"{self.rest_url}/repos/{self.repository}/{path}", shape, body)

    def _send(self, method: str, url: str, shape: type[T], body: object) -> T:
        status, content = transport.send(method, url, self.token, body)
        try:
            if status < HTTPStatus.MULTIPLE_CHOICES:
                return msgspec.json.decode(content, type=shape)
            complaint = msgspec.json.decode(content, type=_Complaint)
        except (msgspec.DecodeError, UnicodeError):
            raise Failed.because("unavailable", f"GitHub answered {status}. Try again.") from None
        message = f"GitHub answered {code(complaint)}."
        if status < HTTPStatus.BAD_REQUEST:
            raise Failed.because("refused", f"{message} If it was renamed, update `origin`.")
        if status == HTTPStatus.UNAUTHORIZED:
            raise Failed.because("unauthorized", message)
        is_down = status >= HTTPStatus.INTERNAL_SERVER_ERROR
        raise Failed.because("unavailable" if is_down else "refused", message)
