"""The buttons. Each runs a command as the person who pressed it."""

from http import HTTPStatus

import msgspec
from aiohttp import web
from multidict import MultiDict

from bot.commands import table
from bot.commands.conversation import Conversation
from bot.commands.declare import Command
from bot.github.errors import Rejected
from bot.markdown import code
from bot.refusal import Misused, Refused, by_github
from handlers.api import contract
from handlers.dashboard.visits import Visit

BUTTONS: tuple[type[Command], ...] = (
    table.GateResolve,
    table.Queue,
    table.Unqueue,
    table.Pause,
    table.Resume,
    table.Release,
    table.SlotRelease,
    table.Promote,
)


async def press(kind: type[Command], visit: Visit) -> web.Response:
    viewer, repo = await visit.admit()
    fields = await visit.form(viewer.session)
    conversation = Conversation(visit.feed, repo, viewer.login, viewer.token)
    try:
        reply = await conversation.answer(_command(kind, fields))
    except (Refused, Rejected) as error:
        refusal = error if isinstance(error, Refused) else by_github(error)
        status = contract.STATUSES[refusal.error]
        return visit.page("answer", repo, status, title="Refused", text=str(refusal), ok=False)
    return visit.page("answer", repo, HTTPStatus.OK, title="Done", text=reply.text, ok=True)


def _command(kind: type[Command], fields: MultiDict[str]) -> Command:
    """A person presses a button, never an agent."""
    values = {name: fields.getall(name) if name == "path" else fields[name] for name in fields}
    try:
        return msgspec.convert(values | {"as": ""}, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Misused(f"The form does not fit: {code(error)}.", "Correct it.") from None
