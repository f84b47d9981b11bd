"""The real app, wired to the sandbox instead of GitHub."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.clock import Clock
from bot.sandbox import Repository, Sandbox
from bot.settings import Settings
from bot.store import jobs
from bot.store.embedded import embedded_postgres
from handlers.server import Server, serving
from handlers.setup.manifest import manifest

REPOSITORY = "acme/shop"
ROLES = {"admin": "admin", "writer": "write", "reader": "read"}


def settings_for(github: Sandbox, database_url: str, folder: Path) -> Settings:
    return Settings(
        app_id=str(github.app.id),
        private_key=github.app.private_key,
        webhook_secret=github.app.webhook_secret,
        client_id=github.app.client_id,
        client_secret=github.app.client_secret,
        api_url=github.api_url,
        database_url=database_url,
        port=0,
        git_cache=folder / "git-cache",
        paced=github.faults.rate_limits,
        creates_labels=False,  # Five calls that a throwaway repository can start without.
    )


async def settle(github: Sandbox, server: Server, clock: Clock) -> None:
    """Return once neither the sandbox nor the app has anything left to do at this time."""
    while True:
        await github.idle()
        before = github.stirrings
        if await jobs.busy(server.db, clock.now()):
            await asyncio.sleep(0.005)
        elif github.stirrings == before:  # Or a delivery may have left a job since the query began.
            return


@dataclass(frozen=True)
class Playground:
    folder: Path
    github: Sandbox
    server: Server
    repository: Repository
    tokens: dict[str, str]

    def addresses(self) -> dict[str, object]:
        return {
            "app": self.server.url,
            "github_api": self.github.api_url,
            "repo": REPOSITORY,
            "git": self.repository.clone_url,
            "webhook_secret": self.github.app.webhook_secret,
            "tokens": self.tokens,
        }


@asynccontextmanager
async def playground(
    contents: Mapping[str, str] | None = None, faults: Mapping[str, float] = {}
) -> AsyncIterator[Playground]:
    """One repository with the app installed, on a temporary database. It all goes on leaving."""
    clock = Clock()
    with TemporaryDirectory(prefix="dibs-") as temporary:
        folder = Path(temporary)
        async with (
            embedded_postgres(folder / "data") as database_url,
            Sandbox(folder / "github", manifest()) as github,
        ):
            github.faults.rate_limits = bool(faults.get("rate_limits"))
            tokens = {login: github.add_user(login) for login in ROLES}
            repository = await github.add_repository(REPOSITORY, files=contents, roles=ROLES)
            settings = replace(settings_for(github, database_url, folder), creates_labels=True)
            async with serving(settings, clock) as server:
                github.webhook_url = f"{server.url}/webhook"
                github.install("acme", [REPOSITORY])
                await settle(github, server, clock)
                vars(github.faults).update(faults)
                yield Playground(folder, github, server, repository, tokens)
