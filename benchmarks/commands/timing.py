"""Timing the uses, one at a time, each on a server that has nothing else to decide."""

import json
import re
from collections import defaultdict
from collections.abc import Awaitable
from pathlib import Path
from time import perf_counter
from typing import NamedTuple, TypeVar

from benchmarks.commands.uses import Blanks, Use
from benchmarks.commands.ways import Ways, parse
from bot.commands.declare import Way
from handlers.dashboard.actions import BUTTONS

T = TypeVar("T")
WAYS = ("HTTP", "MCP", "CLI", "comment", "label", "button")


class Sample(NamedTuple):
    seconds: float
    calls: int


def ways_of(use: Use) -> list[str]:
    kind, _ = parse(re.sub("{.*?}", "1", use.line))
    has = {"comment": Way.COMMENT in kind.ways, "label": use.label, "button": kind in BUTTONS}
    return [way for way in WAYS if has.get(way, True)]


class Stopwatch:
    def __init__(self, ways: Ways) -> None:
        self.ways, self.shop = ways, ways.shop
        self.samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))

    async def use(self, use: Use, way: str) -> None:
        ways, blanks = self.ways, Blanks(self.shop)
        if way == "label":
            await self._label(use, blanks)
            return
        if use.before:
            await ways.http(await blanks.fill(use.before))
        line = await blanks.fill(use.line)
        match way:
            case "comment":
                action = ways.comment(line, blanks.chosen["issue"])
            case "button":
                action = ways.button(line, use.form)
            case _:
                action = getattr(ways, way.lower())(line)
        await self._time(use.name, way, action)
        if use.after:
            await ways.http(await blanks.fill(use.after))

    async def _label(self, use: Use, blanks: Blanks) -> None:
        """It goes on and comes off, and the use is one of the two."""
        name, thread = use.label
        for on in (True, False):
            action = self.ways.label(name, blanks.chosen[thread], on=on)
            await (self._time(use.name, "label", action) if on == bool(use.after) else action)

    async def worktree(self) -> None:
        shell, writer = self.ways.shell, self.shop.rig.writer

        async def dibs(command: str, folder: Path | None = None) -> dict:
            ran = shell.run(f"dibs {command} --json", folder)
            return json.loads(await self._time(command, "CLI", ran))

        started = await dibs("start")
        folder = Path(started["path"])
        for path, text in self.shop.words.change().items():
            (folder / path).write_text(text)
        await shell.run("git add .", folder)
        await shell.run("git -c user.name=A -c user.email=a@example.com commit -m Change", folder)
        await dibs("push", folder)
        await dibs("finish", folder)
        await writer.call("PATCH", f"/pulls/{max(self.shop.repository.issues)}", state="closed")
        await self.shop.rig.idle()
        await self.ways.http("release")
        assert (await dibs("gc"))["removed"]

    async def _time(self, name: str, way: str, action: Awaitable[T]) -> T:
        await self.shop.rig.idle()
        calls = self.shop.rig.github.calls
        before, start = len(calls), perf_counter()
        result = await action
        seconds = perf_counter() - start
        # Dibs's own writes come later, and a comment or a label is itself the request.
        waited_for = [
            call
            for call in calls[before:]
            if call.method == "GET"
            or call.path == "/graphql"
            or (way == "CLI" and call.actor == "writer")
        ]
        self.samples[name][way].append(Sample(seconds, len(waited_for)))
        return result
