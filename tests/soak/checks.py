"""What must be true once Dibs has caught up. Each check yields the ways in which it is not."""

import itertools
import re
from collections import Counter

from bot import events, labels
from bot.app import App
from bot.github import own_checks
from bot.publish.publisher import STATUS_MARKER
from bot.publish.view import wanted
from bot.queue.candidates import is_candidate
from bot.repo import Repo
from bot.sandbox.checks import counted_check_runs
from bot.store import jobs
from bot.threads import store as thread_store


async def nothing_lost(soak):
    db, record = soak.db, soak.record
    handled = await db.column(str, "SELECT guid FROM deliveries WHERE handled")
    for guid in record.deliveries.difference(handled):
        yield f"delivery {guid} was acknowledged, and never handled"
    obeyed = set(await db.column(str, "SELECT id FROM acts WHERE done"))
    for comment in record.commands:
        if f"comment {comment}.0" not in obeyed:
            yield f"the command in comment {comment} was never answered"
    log = await events.after(db, soak.shop.repository.id, 0, limit=10**9)
    granted = {
        (event.data["resource"].partition(":")[2], event.data["agent"]["name"])
        for event in log
        if event.kind == "claim.granted"
    }
    for name, agent in record.grants - granted:
        yield f"{agent} was granted {name}, which the log does not have"
    for dead in await jobs.dead_letters(db):
        yield f"{dead.subject} was given up on: {dead.error}"


async def tested_base(soak):
    for step in soak.base.untested():
        yield f"{step.sha}, which landed {step.pulls}, led to no tree that had passed"


async def lands_once(soak):
    in_git = Counter(number for step in soak.base.steps for number in step.pulls)
    sql = "SELECT data -> 'pull' FROM events WHERE kind = 'queue.landed'"
    in_log = Counter(await soak.db.column(int, sql))
    for number in in_git | in_log:
        if (in_git[number], in_log[number]) != (1, 1):
            yield f"#{number} landed {in_git[number]} times, and {in_log[number]} by the log"


async def gates_open(soak):
    sql = "SELECT ARRAY[id::text, state] FROM gates"
    states = dict(await soak.db.column(tuple[str, str], sql))
    for id, gate in soak.record.gates.items():
        state = states.get(str(id), "lost")
        if not gate.waived and (state == "open") != gate.holds():
            yield f"gate {id}, {gate.arguments}, is {state}"
        if gate.pull.merged_at and not (gate.waived or gate.holds()):
            yield f"#{gate.pull.number} landed past gate {id}"


async def github_matches_store(soak):
    shop = soak.shop
    repo = await Repo.load(App(soak.db, None, None, soak.clock), shop.repository.id)
    threads = await thread_store.many(soak.db, repo.id, shop.repository.issues)
    for number, real in shop.repository.issues.items():
        if real.user is shop.bot:
            continue
        if number not in threads or threads[number].is_open != (real.state == "open"):
            yield f"#{number} is {real.state}, which the store does not know"
            continue
        view = await wanted(repo, threads[number])
        if shop.labels(real) != view.labels:
            yield f"#{number} has the labels {shop.labels(real)}, not {view.labels}"
        status = "".join(body for body in shop.said_by_dibs(real) if STATUS_MARKER in body)
        is_idle = not status or re.match(r"This is (merged|closed)\.|Nobody has", status)
        if not (status.startswith("\n\n".join(view.status)) if view.status else is_idle):
            yield f"#{number} shows {status!r}, not {view.status}"
        if threads[number].pull and real.state == "open":
            runs = counted_check_runs(shop.repository, real.head_sha)
            is_pending = any(r.name == own_checks.GATES and not r.conclusion for r in runs)
            if is_pending != (labels.BLOCKED in view.labels):
                yield f"#{number} has the wrong `dibs` check"


async def no_doubled_comment(soak):
    for number, thread in soak.shop.repository.issues.items():
        said = soak.shop.said_by_dibs(thread)
        if sum(STATUS_MARKER in body for body in said) > 1:
            yield f"#{number} has two status comments"
        news = [body.rpartition("<!--")[0] for body in said if STATUS_MARKER not in body]
        for earlier, later in itertools.combinations(news, 2):
            if earlier in later:  # A repeat would go out together with any newer news.
                yield f"#{number} was told twice: {earlier}"


async def no_leftover_candidate(soak):
    repository = soak.shop.repository
    for ref in repository.git.refs("refs/heads/dibs/"):
        yield f"{ref} is still there"
    for pull in repository.pulls:
        if pull.state == "open" and is_candidate(pull.head_ref):
            yield f"#{pull.number} is still open"


AT_ANY_LULL = (
    nothing_lost,
    tested_base,
    lands_once,
    gates_open,
    github_matches_store,
    no_doubled_comment,
)
AT_THE_END = (*AT_ANY_LULL, no_leftover_candidate)
