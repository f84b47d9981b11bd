"""A repository's own list of labels."""

from http import HTTPStatus

from msgspec import Struct, structs

from bot.github.errors import Rejected
from bot.github.pacing import Urgency
from bot.github.remote import Remote

UNCHOSEN_COLOR = "ededed"  # What a label gets when putting it on a thread creates it.


class Label(Struct, frozen=True):
    name: str
    color: str
    description: str | None = None

    @property
    def is_plain(self) -> bool:
        return self.color == UNCHOSEN_COLOR and not self.description


async def listed(remote: Remote) -> list[Label]:
    return [label async for label in remote.each("/labels", Label)]


async def create(remote: Remote, label: Label) -> None:
    try:
        await remote.write("POST", "/labels", structs.asdict(label), urgency=Urgency.DISPLAY)
    except Rejected as rejection:
        if rejection.status != HTTPStatus.UNPROCESSABLE_ENTITY:
            raise
        await restyle(remote, label)  # A first claim has just put it on a thread.


async def restyle(remote: Remote, label: Label) -> None:
    looks = {"color": label.color, "description": label.description}
    await remote.write("PATCH", "/labels/{name}", looks, urgency=Urgency.DISPLAY, name=label.name)
