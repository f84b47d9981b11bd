"""Showing the demo as it goes, and keeping its score."""

import asyncio
from base64 import b64encode
from dataclasses import dataclass, field, replace

from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel

from bot.clock import Clock
from bot.commands.declare import Command
from bot.commands.results import Result
from bot.sandbox.client import User
from handlers.demo.agents import Agent
from handlers.playground import REPOSITORY, Playground, settle
from handlers.shell.client import Client


@dataclass
class Stage:
    playground: Playground
    observer: User
    console: Console
    pause: float = 0  # Seconds after each step, for someone who watches the dashboard.
    checks: dict[str, bool] = field(default_factory=dict)
    _shown: dict[int, str] = field(default_factory=dict)

    def user(self, login: str) -> User:
        return replace(self.observer, login=login, token=self.playground.tokens[login])

    def scene(self, title: str) -> None:
        self.console.print()
        self.console.rule(f"[bold]{title}", align="left")

    def did(self, agent: Agent, what: str) -> None:
        self.console.print(f"[cyan]{agent.name:>9}[/] {what}", highlight=False)

    async def comment(self, agent: Agent, text: str) -> None:
        self.did(agent, f"comments [bold]{text}[/] on #{agent.pull}")
        await agent.user.comment(agent.pull, text)

    async def command(self, agent: Agent, command: Command) -> Result:
        """As from a shell. It shows only what was new to the agent."""
        self.did(agent, f"runs [bold]dibs {command.name}[/]")
        client = Client(self.playground.server.url, REPOSITORY, agent.user.token, agent.name)
        result: Result = await asyncio.to_thread(client.call, command)
        for update in result.updates:
            self._panel(update.text, f"dibs answers with {update.source}")
        return result

    async def edit_main(self, path: str, text: str) -> None:
        self.console.print(f"[cyan]{'admin':>9}[/] edits {path} on main", highlight=False)
        old = await self.observer.call("GET", f"/contents/{path}")
        content = b64encode(text.encode()).decode()
        await self.observer.call(
            "PUT", f"/contents/{path}", message=f"Edit {path}", content=content, sha=old["sha"]
        )

    async def watch(self, *threads: int) -> None:
        """Let Dibs and CI finish, then show what Dibs has newly written on these threads."""
        await settle(self.playground.github, self.playground.server, Clock())
        await asyncio.sleep(self.pause)
        for thread in threads:
            labels = ", ".join(sorted(await self.observer.labels(thread)))
            for id, body in (await self._comments(thread)).items():
                if self._shown.get(id) != body:
                    verb = "edits its status" if id in self._shown else "comments"
                    self._panel(body.rpartition("<!--")[0], f"dibs {verb} on #{thread}", labels)
                    self._shown[id] = body

    def _panel(self, markdown: str, title: str, subtitle: str = "") -> None:
        panel = Panel(
            Markdown(markdown),
            title=title,
            title_align="left",
            subtitle=subtitle,
            subtitle_align="right",
            border_style="magenta",
        )
        self.console.print(Padding(panel, (0, 0, 0, 10)))

    async def said(self, thread: int, words: str) -> bool:
        return any(words in body for body in (await self._comments(thread)).values())

    async def wears(self, thread: int, label: str) -> bool:
        return label in await self.observer.labels(thread)

    async def merged(self, agent: Agent) -> bool:
        return bool((await self.observer.call("GET", f"/pulls/{agent.pull}"))["merged"])

    def check(self, claim: str, holds: bool) -> None:
        self.checks[claim] = holds
        self.console.print(f"{'[green]✓' if holds else '[red]✗'}[/] {claim}", highlight=False)

    async def _comments(self, thread: int) -> dict[int, str]:
        comments = await self.observer.every(f"/issues/{thread}/comments")
        return {c["id"]: c["body"] for c in comments if c["user"]["type"] == "Bot"}
