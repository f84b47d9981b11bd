"""Who is who. A login authorises; an agent owns."""

import re
from enum import IntEnum

from msgspec import Struct

from bot.markdown import code

AGENT_NAME = re.compile(r"\w[\w./ -]{0,63}")

# These may claim through their own pull requests without being listed in the config.
CODING_AGENTS = frozenset(
    {
        "chatgpt-codex-connector[bot]",
        "claude[bot]",
        "copilot-swe-agent[bot]",
        "cursor[bot]",
        "devin-ai-integration[bot]",
        "google-labs-jules[bot]",
    }
)


class Role(IntEnum):
    READ = 1
    TRIAGE = 2
    WRITE = 3
    ADMIN = 4


class Agent(Struct, frozen=True):
    """A login, the name that it works under if any, and the pull request that it works through."""

    login: str
    name: str = ""
    pull: int | None = None

    def is_same(self, other: "Agent") -> bool:
        """A name makes one agent of several pull requests. Without one, each is its own."""
        return (self.login, self.name or self.pull) == (other.login, other.name or other.pull)

    def __str__(self) -> str:
        who = f"{code(self.name)} ({code(self.login)})" if self.name else code(self.login)
        return f"{who} in #{self.pull}" if self.pull else who


def is_bot(login: str) -> bool:
    return login.endswith("[bot]")


def canonical_login(login: str, *, bot: bool) -> str:
    """One spelling for a bot: GraphQL drops its `[bot]`, and REST calls Copilot's `Copilot`."""
    if not bot or is_bot(login):
        return login
    return f"{'copilot-swe-agent' if login.lower() == 'copilot' else login}[bot]"
