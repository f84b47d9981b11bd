"""What one pull request costs, from draft to merged, through the real app and the sandbox.

The lives follow one another in one repository, so only the first finds no ETags kept and no
candidate pull request to use again.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import httpx

from bot.github.git import Mirror
from bot.store.embedded import embedded_postgres
from tests.clock import ManualClock
from tests.life import VARIANTS, Bill, live, stop_reconciling, wait
from tests.world import World, open_world

MINUTES_OF_A_LIFE = 60


@asynccontextmanager
async def new_world() -> AsyncIterator[World]:
    with TemporaryDirectory() as temporary:
        folder, tls = Path(temporary), httpx.create_ssl_context()
        async with (
            embedded_postgres(folder / "data") as url,
            open_world(folder, url, ManualClock(), tls) as world,
        ):
            yield world


def describe(bill: Bill) -> str:
    return (
        f"{bill.charged.total()} calls ({bill.writes} of them writes), {bill.free} free of quota, "
        f"{bill.notifications} notifications"
    )


async def main() -> None:
    print("With webhooks alone")
    async with new_world() as world:
        await stop_reconciling(world)
        print(f"  the repository's first: {describe(await live(world, VARIANTS[4]))}")
        for variant in VARIANTS:
            with patch.object(
                Mirror, "_contact", autospec=True, side_effect=Mirror._contact
            ) as git:
                bill = await live(world, variant)
            contacts = Counter(call.args[1] for call in git.call_args_list)
            print(f"  {variant}: {describe(bill)}; git {dict(contacts)}")
        print("  The last, by route:", *(f"{n} {route}," for route, n in bill.charged.items()))

    print("With the periodic reconcile, whose reads all of a repository's threads share")
    async with new_world() as world:
        await live(world, VARIANTS[-1])
        print(f"  {VARIANTS[-1]}: {describe(await live(world, VARIANTS[-1]))}")
        await wait(world, MINUTES_OF_A_LIFE)
        world.github.calls.clear()
        await wait(world, MINUTES_OF_A_LIFE)
        print(f"  as long with nothing happening: {describe(Bill.of(world))}")


if __name__ == "__main__":
    asyncio.run(main())
