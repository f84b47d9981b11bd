"""What rides on every reply to an agent until it says `ack`."""

from collections.abc import Sequence

from bot.briefing import access, directives, readers, rules, wording
from bot.briefing.documents import Document
from bot.commands.call import Call
from bot.commands.results import Directive, Event, Update

MAX_AT_ONCE = 20


def is_one(event: Event) -> bool:
    return event.kind in ("rule.changed", "rule.removed", "directive.sent")


async def deliver(call: Call, *, is_read: bool = True) -> None:
    """It commits by itself, since a refusal carries them too."""
    repo, agent = call.repo, call.agent
    if not (call.bearer and repo.config.briefing.enabled):
        return
    reader = await readers.enrol(repo.db, repo.id, agent)
    changed = await access.readable(call, await rules.to_tell(repo.db, repo.id, reader))
    sent = (await directives.awaiting(repo.db, repo.id, [agent]))[:MAX_AT_ONCE]
    changed = changed[: MAX_AT_ONCE - len(sent)]
    unread = [each.id for each in sent if reader.agent in each.unread]
    had = await readers.given(repo.db, repo.id, agent) if changed else []
    if is_read and (unread or any(rule.id not in had for rule in changed)):
        call.told_anew = True
        async with repo.change() as change:
            await rules.record_given(change, agent, changed, settled=False)
            await directives.mark(change, agent, unread, acked=False, by=call.login)
    call.updates[:] = of(sent, changed)


def of(sent: Sequence[Directive], changed: Sequence[Document]) -> list[Update]:
    return [
        *(Update("directive", wording.sender(each), each.text) for each in sent),
        *(
            Update(
                "removal" if rule.removed else "rule",
                rule.origin,
                rule.content.text,
                rule.content.blocking,
            )
            for rule in changed
        ),
    ]
