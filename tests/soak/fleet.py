"""The Dibs processes, with the supervisor and the load balancer that a host would give them."""

import asyncio
import os
import signal
from dataclasses import dataclass, field, replace

import aiohttp
from aiohttp import web

from bot.store.jobs import Kind
from tests.soak import launcher
from tests.soak.shared import PROCESSES, Duties, cells, context

NO_ANSWER = 502, b""


@dataclass(eq=False)
class Process:
    index: int
    child: object = None
    frozen: bool = False
    requests: set = field(default_factory=set)

    @property
    def name(self):
        """What PostgreSQL knows its sessions by."""
        return f"dibs-{self.index}"


class Fleet:
    def __init__(self, settings, clock, session, record, dice, broken, log_file):
        self.processes = [Process(index) for index in range(PROCESSES)]
        self._settings, self._clock, self._session = settings, clock, session
        self._record, self._dice = record, dice
        self._broken, self._log_file = broken, log_file
        self._duties, self._ports = Duties(Kind.QUEUE, Kind.PUBLISH), cells()

    @property
    def up(self):
        return [each for each in self.processes if self._ports[each.index] and not each.frozen]

    @property
    def is_whole(self):
        return all(self._ports)

    def running(self, kind):
        return self.processes[self._duties.latest(kind)]

    def restart_the_dead(self):
        for process in self.processes:
            if not (process.child and process.child.is_alive()):
                if self._ports[process.index]:
                    self._record.violate("error", f"{process.name} ended by itself")
                self._start(process)

    def kill(self, process):
        process.child.kill()
        process.child.join()
        self._ports[process.index] = 0
        self._hang_up(process)

    def freeze(self, process):
        os.kill(process.child.pid, signal.SIGSTOP)
        process.frozen = True
        self._hang_up(process)

    def thaw(self, process):
        os.kill(process.child.pid, signal.SIGCONT)
        process.frozen = False

    def stop(self):
        for process in self.processes:
            if process.child:
                self.kill(process)

    async def post(self, path, body, headers):
        """To any process that is up. Returns the answer's status and body."""
        if not self.up:
            return NO_ANSWER
        process = self._dice.choice(self.up)
        url = f"http://127.0.0.1:{self._ports[process.index]:.0f}{path}"
        request = asyncio.create_task(self._post(url, body, headers))
        process.requests.add(request)
        await asyncio.wait([request])
        process.requests.remove(request)
        return NO_ANSWER if request.cancelled() else request.result()

    async def pass_on_delivery(self, request):
        status, _ = await self.post("/webhook", await request.read(), request.headers)
        if status == 202:
            self._record.deliveries.add(request.headers["X-GitHub-Delivery"])
        return web.Response(status=status)

    async def _post(self, url, body, headers):
        try:
            async with self._session.post(url, data=body, headers=headers) as reply:
                return reply.status, await reply.read()
        except aiohttp.ClientError:
            return NO_ANSWER

    def _hang_up(self, process):
        for request in process.requests:
            request.cancel()

    def _start(self, process):
        settings = replace(
            self._settings,
            database_url=f"{self._settings.database_url}&application_name={process.name}",
            git_cache=self._settings.git_cache / process.name,
        )
        clock = replace(self._clock, own_cell=process.index)
        shared = clock, self._duties, self._ports
        self._ports[process.index] = 0
        process.child = context.Process(
            target=launcher.main,
            args=(process.index, settings, *shared, self._broken, self._log_file),
        )
        process.child.start()
