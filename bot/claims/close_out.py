"""Closing the issues of a pull request that has merged, where GitHub has not."""

from bot.github import threads as github
from bot.repo import Repo
from bot.threads import store as thread_store
from bot.threads.observe import look, observe


async def close_out(repo: Repo, number: int) -> None:
    known = await thread_store.get(repo.db, repo.id, number)
    if known and not known.is_open:
        return
    seen = await look(repo, number, with_standing=False)
    if seen and seen.thread.is_open and not seen.thread.pull:
        await github.close_as_done(repo.github, number)
        seen = await look(repo, number, with_standing=False)
    if seen:  # Until this job ends, it is all that keeps the task from being offered again.
        await observe(repo, seen)
