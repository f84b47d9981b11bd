"""Running a command for a caller who is there to wait for the answer."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from math import inf

from msgspec.structs import replace

from bot.briefing import updates
from bot.briefing.brief import brief
from bot.commands import table
from bot.commands.call import Bearer, Call, Pending, Reply, duration
from bot.commands.declare import Command
from bot.commands.results import Briefing, Claimed, Event, Result, Update
from bot.commands.run import run, updates_come_after
from bot.config import refresh as config
from bot.feed import Feed
from bot.overlaps import commands as overlaps
from bot.people import Agent
from bot.refusal import Refused
from bot.repo import Repo

HOLD_SECONDS = 20  # Then the caller is told to ask again, before any proxy gives up.


class TimedOut(Exception):
    """The command's own `timeout` has passed. Its text is the last answer."""


@dataclass
class Conversation:
    feed: Feed
    repo: Repo
    login: str
    bearer: Bearer
    news: list[str] = field(default_factory=list)
    updates: list[Update] = field(default_factory=list)

    async def answer(self, command: Command) -> Reply:
        """One that is still pending means that the caller should send it again."""
        seconds = inf if command.patience is None else duration(command.patience).total_seconds()
        until = asyncio.get_running_loop().time() + min(seconds, HOLD_SECONDS)
        await self._start_work(command)
        known = None
        while True:
            call = self._call(command)
            reply = await _attempt(call, command)
            has_updates = call.told_anew or (known is not None and known != self.updates)
            if reply.pending is None or has_updates:
                reply = await self._enrich(command, reply)
                if self.updates and _has_brief(reply.data):  # It may have settled some.
                    await updates.deliver(self._call(command))
                return reply
            known = list(self.updates)
            cursor, wakes = self.repo.record.last_event, partial(_wakes, reply.pending)
            try:
                async with asyncio.timeout_at(until):
                    if not await self.feed.until(self.repo.id, cursor, wakes):
                        return reply  # The server is stopping.
            except TimeoutError:
                if seconds > HOLD_SECONDS:
                    return reply
                await _give_up(reply.pending)
                raise TimedOut(reply.text) from None
            except asyncio.CancelledError:  # The caller has hung up.
                await _give_up(reply.pending)
                raise
            self.repo = await self.repo.reload()

    async def _enrich(self, command: Command, reply: Reply) -> Reply:
        """New work comes with what it may repeat, and with a brief. The claim has committed."""
        claimed = reply.data
        if not (isinstance(claimed, Claimed) and claimed.task):
            return reply
        async with self._call(command) as call:
            if claimed.outcome == "granted":
                reply = await overlaps.with_duplicates(call, reply, claimed)
            briefs = self.repo.config.briefing.enabled
            if briefs and isinstance(command, table.Next) and not command.dry_run:
                call.is_agent = True  # It has just been let claim.
                briefed = await brief(call, table.Brief(claimed.task, command.part))
                reply = Reply(reply.text, data=replace(reply.data, brief=briefed.text))
        return reply

    def _call(self, command: Command) -> Call:
        agent = Agent(self.login, command.agent)
        return Call(
            self.repo, self.login, agent, bearer=self.bearer, news=self.news, updates=self.updates
        )

    async def _start_work(self, command: Command) -> None:
        if not self.repo.record.active and await self._call(command).may_write():
            self.repo = await config.start_work(self.repo)


async def _attempt(call: Call, command: Command) -> Reply:
    try:
        async with call:
            reply = await run(call, command)
    except Refused:
        await _update_after(call, command)
        raise
    await _update_after(call, command)
    return reply


async def _update_after(call: Call, command: Command) -> None:
    if call.is_agent and updates_come_after(command):
        await updates.deliver(call)


def _has_brief(result: Result) -> bool:
    return isinstance(result, Briefing) or (isinstance(result, Claimed) and bool(result.brief))


def _wakes(pending: Pending, event: Event) -> bool:
    return pending.until(event) or updates.is_one(event)


async def _give_up(pending: Pending) -> None:
    if pending.give_up:
        await pending.give_up()
