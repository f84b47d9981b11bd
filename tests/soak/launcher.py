"""One Dibs process of the soak: the product's server, on the shared clock."""

import asyncio
import gc
import logging
import os
from contextlib import suppress

import uvloop
from yarl import URL

from handlers import work
from handlers.server import serving
from tests.soak.safeguards import SAFEGUARDS

GLANCE_SECONDS = 0.02


def main(index, settings, clock, duties, ports, broken, log_file):
    logging.basicConfig(filename=log_file, format=f"{index} %(levelname)s %(message)s")
    if broken:
        SAFEGUARDS[broken]()
    _report_jobs(duties, index)
    gc.freeze()
    uvloop.run(_serve(index, settings, clock, ports))


def _report_jobs(duties, index):
    perform = work.perform

    def reporting(app, job):
        duties.begin(job.kind, index)
        return perform(app, job)

    work.perform = reporting


async def _serve(index, settings, clock, ports):
    async with serving(settings, clock) as server:
        ports[index] = URL(server.url).port
        parent, seen = os.getppid(), None
        while os.getppid() == parent:
            if seen != clock.now():  # The worker's own pause is in real time.
                seen = clock.now()
                with suppress(Exception):  # The worker meets it too, and deals with it.
                    await server.worker.tick()
            await asyncio.sleep(GLANCE_SECONDS)
