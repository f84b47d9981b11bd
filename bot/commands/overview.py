"""The commands that span all the jobs."""

from bot.claims import commands as claims
from bot.commands import syntax, table
from bot.commands.call import Call, Reply
from bot.gates import commands as gates
from bot.markdown import code
from bot.queue import commands as queue
from bot.store import jobs


async def status(call: Call, command: table.Status) -> Reply:
    sections = {
        "Claims": await claims.list_claims(call, table.Claims()),
        "Gates": await gates.list_gates(call, table.GateList()),
        "Queue": await queue.listing(call),
    }
    problems = [f"- {problem}" for problem in call.repo.config_problems] + [
        f"- Dibs gave up on {code(letter.subject)}. The server's log has the error."
        for letter in await jobs.dead_letters(call.repo.db, call.repo.id)
    ]
    if problems:
        sections["Problems"] = Reply.listing(problems, "")
    return Reply("\n\n".join(f"**{name}**\n\n{reply.text}" for name, reply in sections.items()))


async def help(call: Call, command: table.Help) -> Reply:
    if not command.command:
        lines = [f"- `/dibs {syntax.usage(c)}`: {c.__doc__}" for c in table.COMMANDS.values()]
        return Reply("\n".join([*lines, "", "`--as NAME` says which agent is speaking."]))
    about, _ = syntax.find(list(command.command))
    examples = "\n".join(f"/dibs {example}" for example in about.examples)
    return Reply(
        f"`/dibs {syntax.usage(about)}`\n\n{about.__doc__} "
        f"It needs the {about.role.name.lower()} role.\n\n```\n{examples}\n```"
    )
