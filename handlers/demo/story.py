"""What the eight agents do. They share one login."""

import asyncio
from collections.abc import Mapping

from bot import labels
from bot.commands import table
from handlers.demo import shop
from handlers.demo.agents import Agent
from handlers.demo.stage import Stage

NAMES = ("coupons", "discounts", "payments", "billing", "receipts", "banner", "guide", "tidy")


async def play(stage: Stage, agents: Mapping[str, Agent]) -> None:
    coupons, discounts, payments, billing, receipts, banner, guide, tidy = map(
        agents.__getitem__, NAMES
    )
    await _race(stage, coupons, discounts)
    await _duplicate(stage, payments, billing)
    await _gate_on_a_pull(stage, banner, behind=coupons)
    await _gate_on_a_run(stage, guide, receipts)
    await _change_a_rule(stage, payments)
    await start(stage, tidy, "Rename total to subtotal", shop.RENAME)
    await stage.watch()
    await _land(stage, [coupons, payments, receipts, guide], gated=banner)
    await _break_the_base(stage, tidy)

    stage.scene("The final tree")
    files = await tidy.files_on_main()
    stage.console.print("  ".join(files), highlight=False)
    stage.check(
        "main holds exactly the new rule and the five changes that landed", files == shop.END
    )


async def start(
    stage: Stage, agent: Agent, title: str, files: Mapping[str, str], body: str = ""
) -> None:
    await agent.push(title, files)
    await agent.open_draft(title, body)
    stage.did(agent, f"pushes, and opens draft #{agent.pull}: {title}")


async def _close(stage: Stage, agent: Agent) -> None:
    await agent.user.call("PATCH", f"/pulls/{agent.pull}", state="closed")
    stage.did(agent, f"closes #{agent.pull}")


async def _race(stage: Stage, first: Agent, second: Agent) -> None:
    stage.scene("Two agents race for one issue")
    issue = await stage.observer.open_issue("Accept coupons at checkout")
    closes = f"Closes #{issue}"
    await asyncio.gather(
        start(stage, first, "Redeem coupons", shop.COUPONS, closes),
        start(stage, second, "Add discount codes", shop.RIVAL_COUPONS, closes),
    )
    await stage.watch(issue, first.pull, second.pull)
    holders = [a for a in (first, second) if await stage.wears(a.pull, labels.CLAIMED)]
    loser = second if holders == [first] else first
    stage.check(
        "exactly one of them holds the issue, and the other is told who",
        len(holders) == 1 and await stage.said(loser.pull, f"claimed by `{holders[0].name}`"),
    )
    await _close(stage, second)
    await stage.watch(first.pull)


async def _duplicate(stage: Stage, original: Agent, copy: Agent) -> None:
    stage.scene("One agent duplicates another's work")
    await start(stage, original, "Retry failed payments with backoff", shop.RETRY)
    await stage.watch()
    await start(stage, copy, "Add retry and backoff to the payment client", shop.RIVAL_RETRY)
    await stage.watch(copy.pull)
    stage.check(
        "the later pull request is flagged, and names the earlier",
        await stage.wears(copy.pull, labels.OVERLAP)
        and await stage.said(copy.pull, f"#{original.pull}"),
    )
    await _close(stage, copy)


async def _gate_on_a_pull(stage: Stage, agent: Agent, behind: Agent) -> None:
    stage.scene("One agent waits for another's pull request")
    await start(stage, agent, "Announce the launch in a banner", shop.BANNER)
    await stage.watch()
    await agent.user.mark_ready(agent.pull)
    await stage.comment(agent, f"/dibs gate add gh:pr {behind.pull}")
    await stage.comment(agent, "/dibs queue")
    await stage.watch(agent.pull)
    stage.check(
        "the gated pull request is blocked, and does not land",
        await stage.wears(agent.pull, labels.BLOCKED) and not await stage.merged(agent),
    )


async def _gate_on_a_run(stage: Stage, agent: Agent, tested: Agent) -> None:
    stage.scene("One agent waits for a workflow run")
    await start(stage, agent, "Write the shipping guide", shop.GUIDE)
    await stage.watch()
    await start(stage, tested, "Print receipts", shop.RECEIPTS)
    runs = await agent.user.call("GET", f"/actions/runs?branch=agent/{tested.name}")
    await stage.comment(agent, f"/dibs gate add gh:run {runs['workflow_runs'][0]['id']}")
    await stage.watch(agent.pull)
    stage.check(
        "the gh:run gate opens when the run passes", await stage.said(agent.pull, "is open:")
    )


async def _change_a_rule(stage: Stage, agent: Agent) -> None:
    stage.scene("A house rule changes while an agent is at work")
    await stage.command(agent, table.Brief())
    await stage.edit_main(shop.RULE, shop.NEW_RULE[shop.RULE])
    await stage.watch(agent.pull)
    answer = await stage.command(agent, table.Heartbeat("retries work"))
    await stage.command(agent, table.Ack())
    stage.check(
        "the new rule rides on the agent's next call, until it acknowledges it",
        "whole cents" in str(answer.updates)
        and not (await stage.command(agent, table.Heartbeat())).updates,
    )


async def _land(stage: Stage, agents: list[Agent], gated: Agent) -> None:
    stage.scene("Four agents join the merge queue")
    for agent in agents:
        await agent.user.mark_ready(agent.pull)
        await stage.comment(agent, "/dibs queue")
    await stage.watch(gated.pull)
    stage.check("all four land", all([await stage.merged(agent) for agent in agents]))
    stage.check(
        "the gh:pr gate opens on the merge, and its pull request lands too",
        await stage.said(gated.pull, "is open:") and await stage.merged(gated),
    )


async def _break_the_base(stage: Stage, agent: Agent) -> None:
    stage.scene("One agent's change would break the base")
    await agent.user.mark_ready(agent.pull)
    await stage.comment(agent, "/dibs queue")
    await stage.watch(agent.pull)
    stage.check(
        "it passed its own checks, but is ejected with the failing check's link",
        await stage.said(agent.pull, "failed with this") and not await stage.merged(agent),
    )
