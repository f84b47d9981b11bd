"""The commands that span all the jobs."""

from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from bot.briefing import directives, library, readers, rules
from bot.briefing import wording as briefing_wording
from bot.claims import commands as claims
from bot.claims import presence
from bot.commands import syntax, table
from bot.commands.call import Call, Reply, listing, listing_of
from bot.commands.declare import Way
from bot.commands.results import Conflict, Gates, Leases, Overview, Presence
from bot.conflicts import store as conflict_store
from bot.conflicts import wording as conflict_wording
from bot.gates import commands as gates
from bot.markdown import code, moment, pulls, series
from bot.queue import overview as queue
from bot.repo import Repo
from bot.store import jobs

AGENTS_LISTED_FOR = timedelta(days=1)
QUIET_AFTER = timedelta(minutes=20)


async def status(call: Call, command: table.Status) -> Reply:
    repo = call.repo
    agents = await fleet(repo)
    sent = await directives.outstanding(call.db, repo.id)
    claimed = await claims.list_claims(call, table.Claims())
    gated = await gates.list_gates(call, table.GateList())
    queued = await queue.overview(repo)
    forecasts = await conflict_store.listed(call.db, repo.id)
    problems = (
        repo.config_problems
        + await library.problems(call.db, repo.id)
        + [
            f"Dibs gave up on {code(letter.subject)}. `/dibs doctor` says more."
            for letter in await jobs.dead_letters(call.db, repo.id)
        ]
    )
    sections = {
        "Agents": listing_of(agents, partial(map, _agent_line)),
        "Directives": listing([f"- {briefing_wording.directive(each)}" for each in sent], ""),
        "Claims": claimed.text,
        "Gates": gated.text,
        "Queue": listing(queued.lines, "Nothing is queued."),
        "Conflicts": listing(conflict_wording.listing(forecasts), ""),
        "Problems": listing([f"- {problem}" for problem in problems], ""),
    }
    assert isinstance(claimed.data, Leases)
    assert isinstance(gated.data, Gates)
    return Reply(
        "\n\n".join(f"**{name}**\n\n{text}" for name, text in sections.items() if text),
        data=Overview(
            tuple(agents),
            claimed.data.claims,
            gated.data.gates,
            queued.entries,
            queued.paused,
            tuple(Conflict(each.pulls, each.paths) for each in forecasts),
            tuple(sent),
            tuple(problems),
        ),
    )


async def fleet(repo: Repo) -> list[Presence]:
    present = await presence.agents(repo.db, repo.id, repo.now - AGENTS_LISTED_FOR)
    known = {each.agent: each for each in await readers.many(repo.db, repo.id)}
    owed = await rules.unacknowledged(
        repo.db, repo.id, [known[each.agent] for each in present if each.agent in known]
    )
    agents = []
    for each in present:
        each = replace(each, quiet=each.seen_at <= repo.now - QUIET_AFTER)
        if reader := known.get(each.agent):
            old = tuple(rule.public_origin for rule in owed[reader])
            each = replace(each, role=reader.role, progress=reader.progress, old_rules=old)
        agents.append(each)
    return agents


def _agent_line(each: Presence) -> str:
    facts = [
        f"{each.agent}",
        each.role and code(each.role),
        f"{'**quiet** since' if each.quiet else 'last seen'} {moment(each.seen_at)}",
        each.pulls and f"with {pulls(each.pulls)} open",
        each.old_rules and f"**on old rules**: yet to ack {series(map(code, each.old_rules))}",
    ]
    progress = f" {code(each.progress)}" if each.progress else ""
    return f"- {', '.join(str(fact) for fact in facts if fact)}.{progress}"


async def help(call: Call, command: table.Help) -> Reply:
    way, prefix = (Way.HTTP, "dibs") if call.bearer else (Way.COMMENT, "/dibs")
    if not command.command:
        offered = [each for each in table.COMMANDS.values() if way in each.ways]
        lines = [f"- `{prefix} {syntax.usage(each, way)}`: {each.__doc__}" for each in offered]
        return Reply("\n".join([*lines, "", "`--as NAME` says which agent is speaking."]))
    about, _ = syntax.find(list(command.command))
    examples = "\n".join(f"{prefix} {example}" for example in about.examples)
    return Reply(
        f"`{prefix} {syntax.usage(about, way)}`\n\n{about.__doc__} "
        f"It needs the {about.role.name.lower()} role.\n\n```\n{examples}\n```"
    )
