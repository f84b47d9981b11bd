"""The work that goes on after a request is answered: deliveries and CI."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Background:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._errors: list[BaseException] = []
        self.started = 0

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.started += 1
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    async def idle(self) -> None:
        """Wait for all of it, and raise what any of it raised, such as a CI script's mistake."""
        while self._tasks:
            await asyncio.wait(self._tasks)
        if self._errors:
            raise self._errors.pop(0)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.idle()

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._errors.append(error)
