"""Comments and labels on issues and pull requests."""

from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from bot.github.errors import NotFound
from bot.github.pacing import Urgency
from bot.github.remote import Remote, timestamp
from bot.people import canonical_login

MAX_LENGTH = 65_536


class User(Struct, frozen=True):
    login: str
    type: str = "User"

    @property
    def canonical(self) -> str:
        return canonical_login(self.login, bot=self.type == "Bot")


class Comment(Struct, frozen=True):
    id: int
    issue_url: str
    user: User | None
    created_at: datetime
    updated_at: datetime
    body: str = ""

    @property
    def thread(self) -> int:
        return int(self.issue_url.rpartition("/")[2])


async def post(remote: Remote, thread: int, body: str, urgency: Urgency) -> int:
    posted = await remote.write(
        "POST", "/issues/{n}/comments", {"body": body}, urgency=urgency, n=thread
    )
    return int(posted["id"])


async def read(remote: Remote, comment: int) -> Comment | None:
    try:
        return await remote.get("/issues/comments/{id}", Comment, id=comment)
    except NotFound:
        return None


async def edit(remote: Remote, comment: int, body: str) -> None:
    await remote.write(
        "PATCH",
        "/issues/comments/{id}",
        {"body": body},
        urgency=Urgency.DISPLAY,
        repeatable=True,
        id=comment,
    )


async def find(remote: Remote, thread: int, author: str, marker: str) -> Comment | None:
    async for comment in remote.each("/issues/{n}/comments", Comment, n=thread):
        if comment.user == User(author, "Bot") and comment.body.rstrip().endswith(marker):
            return comment
    return None


async def since(remote: Remote, moment: datetime) -> list[Comment]:
    path = "/issues/comments{?since}"
    return [comment async for comment in remote.each(path, Comment, since=timestamp(moment))]


async def add_labels(remote: Remote, thread: int, labels: list[str]) -> None:
    await remote.write(
        "POST",
        "/issues/{n}/labels",
        {"labels": labels},
        urgency=Urgency.DISPLAY,
        repeatable=True,
        n=thread,
    )


async def remove_label(remote: Remote, thread: int, label: str) -> None:
    with suppress(NotFound):
        await remote.write(
            "DELETE",
            "/issues/{n}/labels/{label}",
            urgency=Urgency.DISPLAY,
            repeatable=True,
            n=thread,
            label=label,
        )
