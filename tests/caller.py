"""An agent that uses the HTTP API, with commands written as in a shell."""

import asyncio
import shlex
from contextlib import asynccontextmanager
from dataclasses import dataclass

import msgspec

from bot.commands import parameters, syntax
from bot.commands.declare import Way
from handlers.api import contract


class Answer(dict):
    def __getattr__(self, name):
        return self[name]


@dataclass
class Caller:
    world: object
    name: str
    token: str
    repository: str

    async def send(self, line):
        """Whatever the answer is, with its `status`. It does not wait for Dibs to settle."""
        kind, words = syntax.find(shlex.split(line))
        with parameters.parser(kind, Way.HTTP).make_context(kind.name, words) as context:
            command = parameters.build(kind, context.params | {"as": self.name})
        response = await self.world.http.post(
            self.world.server.url + contract.path(kind, self.repository),
            content=msgspec.json.encode(command),
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=60,
        )
        return Answer(response.json(object_hook=Answer), status=response.status_code)

    async def __call__(self, line, status=200):
        answer = await self.send(line)
        assert answer.status == status, answer
        await self.world.settle()
        return answer

    async def refused(self, line):
        return (await self(line, status=409)).message

    @asynccontextmanager
    async def waiting(self, line):
        """A task for a command that blocks, once it does. Leaving early hangs up."""
        feed = self.world.server.feed
        before = feed.followers
        task = asyncio.create_task(self.send(line))
        while feed.followers <= before and not task.done():  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        await self.world.settle()
        try:
            yield task
        finally:
            task.cancel()
