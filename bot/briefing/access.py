"""Keeping the owner's rules and skills from those who may not read its `.github` repository."""

from bot.briefing.documents import Document
from bot.commands.call import Call
from bot.github import people
from bot.repo import Repo


async def readable(call: Call, documents: list[Document]) -> list[Document]:
    """It may ask GitHub. A comment's answer is for all who can read this repository."""
    source = next((document.source for document in documents if document.inherited), None)
    if source is None:
        return documents
    shared = await Repo.load(call.repo.app, source)
    if shared and call.bearer:
        allowed = await call.bearer.may_read(shared)
    else:
        allowed = shared is not None and await people.is_public(shared.github)
    return [document for document in documents if allowed or not document.inherited]


async def in_force(call: Call, documents: list[Document]) -> list[Document]:
    """Those that it may read, and that have not been removed."""
    return await readable(call, [each for each in documents if not each.removed])
