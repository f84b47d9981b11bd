"""Turning GitHub's account of a thread into Dibs's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

from bot import labels, tasks, typed
from bot.briefing import capture
from bot.claims import branches
from bot.commands.syntax import command_lines
from bot.github import threads as github
from bot.github.remote import PageInfo, login_of
from bot.markdown import own_lines
from bot.people import AGENT_NAME
from bot.repo import Repo
from bot.threads import store
from bot.threads.model import Act, Pull, Sighting, Thread

MAX_TASKS = 100
MOST_REREAD = 50  # Or a flood of comments would be paged through again at each look.

# People dress these lines up: `**Task:** bd-a3f8`.
_FIELD = re.compile(
    r"[*_]*(agent|task)s?[*_]*\s*[:\uff1a](?:[*_]++(?=\s))?[*\s]*+(.*[^*\s])[*\s]*", re.IGNORECASE
)


async def read(
    repo: Repo, number: int, acts_since: datetime | None = None, *, with_standing: bool = False
) -> Sighting | None:
    """The thread as it is on GitHub now, or None if there is no such thread."""
    return (
        await read_many(repo, [number], acts_since or repo.now, with_standing=with_standing)
    ).get(number)


async def read_many(
    repo: Repo, numbers: list[int], acts_since: datetime, *, with_standing: bool = False
) -> dict[int, Sighting]:
    seen_at = repo.now
    look_at = partial(github.look, repo.github, with_standing=with_standing)
    looks: dict[int, github.Look] = {}
    for crowded in await store.read_past(repo.db, repo.id, numbers, acts_since):
        looks |= await look_at([crowded.number], crowded.read_to)
    looks |= await look_at([number for number in numbers if number not in looks], acts_since)
    return {n: await _sighting(repo, n, look, seen_at) for n, look in looks.items()}


async def open_issues(repo: Repo, cursor: str | None) -> tuple[list[Sighting], PageInfo]:
    seen_at = repo.now
    looks, page = await github.open_issues(repo.github, cursor, repo.record.since)
    return [await _sighting(repo, n, look, seen_at) for n, look in looks.items()], page


async def _sighting(repo: Repo, number: int, look: github.Look, seen_at: datetime) -> Sighting:
    node = look.node
    pull = node if isinstance(node, github.PullRequest) else None
    thread = Thread(
        number=number,
        state="merged" if pull and pull.merged else "closed" if node.closed else "open",
        title=node.title,
        author=login_of(node.author),
        labels=tuple(label.name for label in node.labels.items),
        edited_at=node.last_edited_at,
        seen_at=seen_at,
        pull=await _pull(repo, pull) if pull else None,
    )
    own_login = (await repo.app.identity()).login
    acts = [act for item in look.timeline for act in _acts(number, item) if act.login != own_login]
    return Sighting(
        thread,
        node.updated_at,
        node.body,
        tuple(look.files),
        node.closed_at,
        tuple(acts),
        look.standing,
        look.details,
        node.created_at,
        look.timeline[-MOST_REREAD].created_at if len(look.timeline) > MOST_REREAD else None,
        tuple(look.former_names),
    )


def comment_acts(thread: int, comment: int, login: str, body: str, at: datetime) -> list[Act]:
    source = f"comment {comment}"
    return capture.acts(thread, source, login, body, at) + [
        Act(f"{source}.{index}", thread, "command", login, line, at)
        for index, line in enumerate(command_lines(body))
    ]


def _acts(thread: int, item: github.TimelineItem) -> list[Act]:
    if isinstance(item, github.Comment):
        if item.last_edited_at:  # Writers can edit others' comments, so the words are not proof.
            return []
        id, login = int(item.full_database_id), login_of(item.author)
        return comment_acts(thread, id, login, item.body, item.created_at)
    if not labels.is_request(item.label.name):
        return []
    added = not isinstance(item, github.Unlabeled)
    login, label = login_of(item.actor), item.label.name
    return [
        Act(item.id, thread, "labeled" if added else "unlabeled", login, label, item.created_at)
    ]


async def _pull(repo: Repo, node: github.PullRequest) -> Pull:
    references = node.closing_issues_references
    closes = [
        str(issue.number)
        for issue in (references.items if references else [])
        if issue.repository.database_id == repo.id
    ]
    found = filter(None, map(_FIELD.fullmatch, own_lines(node.body)))
    fields = [(line[1].lower(), typed.value(line[2].rstrip("."))) for line in found]
    names = (value for field, value in fields if field == "agent" and AGENT_NAME.fullmatch(value))
    named = _tasks([value for field, value in fields if field == "task"], repo.record.full_name)
    claimed = await branches.claimed_for(repo.db, repo.id, node.head_ref_name)
    if node.is_cross_repository or (claimed and claimed.agent.login != login_of(node.author)):
        claimed = None
    linked = [*closes, *named] or ([claimed.task] if claimed and claimed.task else [])
    return Pull(
        draft=node.is_draft,
        head=node.head_ref_oid,
        branch=node.head_ref_name,
        base=node.base_ref_name,
        fork=node.is_cross_repository,
        agent_name=next(names, claimed.agent.name if claimed else ""),
        tasks=tuple(dict.fromkeys(linked))[:MAX_TASKS],
    )


def _tasks(values: list[str], repository: str) -> Iterator[str]:
    """`Task: bd-1, #12` names two tasks. `Task: tidy up, then test` is prose and names none."""
    for value in values:
        with suppress(ValueError):
            yield from [tasks.parse(item, repository) for item in value.split(",") if item.strip()]
