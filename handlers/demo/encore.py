"""After the story, more agents leave work open, so that the dashboard has buttons to try."""

from collections.abc import Mapping

from bot.commands import table
from handlers.demo import shop, story
from handlers.demo.agents import Agent
from handlers.demo.stage import Stage

NAMES = ("search", "refunds", "taxes", "vat", "stock", "wishlist")


async def play(stage: Stage, agents: Mapping[str, Agent]) -> None:
    search, refunds, taxes, vat, stock, wishlist = map(agents.__getitem__, NAMES)
    stage.scene("The next shift begins")
    issue = await stage.observer.open_issue("Search the catalogue by name")
    await stage.command(search, table.Claim(str(issue), path=("search/**",)))
    await stage.command(search, table.Heartbeat("The index builds. Ranking is next."))
    await stage.command(search, table.Note("Searches ignore case and accents."))
    await _take_on(stage, taxes, "Add sales tax to the cart's total", shop.TAXES)
    await story.start(stage, vat, "Include sales tax in the cart total", shop.RIVAL_TAXES)
    await _take_on(stage, refunds, "Refund cancelled orders", shop.REFUNDS)
    await story.start(stage, stock, "Warn when stock runs low", shop.STOCK)
    await story.start(stage, wishlist, "Keep a wishlist", shop.WISHLIST)
    await stage.watch()
    await stage.comment(refunds, '/dibs gate add human --reason "Finance has to agree"')
    await stage.comment(refunds, "We agreed that a refund goes back to the card that paid.")
    await stage.edit_main("README.md", "# Shop\n\nNow with coupons.\n")
    for agent in (refunds, stock, wishlist):
        await agent.user.mark_ready(agent.pull)
        await stage.comment(agent, "/dibs queue")
    await stage.watch(refunds.pull)


async def _take_on(stage: Stage, agent: Agent, title: str, files: Mapping[str, str]) -> None:
    issue = await stage.observer.open_issue(title)
    await story.start(stage, agent, title, files, f"Closes #{issue}")
