"""From a command's words to the resources and terms that they ask for."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot import globs, labels
from bot.claims import wording
from bot.claims.model import Resource, Terms
from bot.commands import table
from bot.commands.call import Call, duration
from bot.github.git import is_branch_name
from bot.markdown import code
from bot.queue.model import PRIORITIES
from bot.refusal import Misused, Refused

MAX_NAME = 50 - len(labels.RESOURCE_PREFIX)  # It has to fit in a label.
MAX_BRANCH = 200


async def for_claim(call: Call, command: table.Claim) -> tuple[dict[Resource, Terms], str]:
    """The resources, and the title of the task. The paths and the branch go with the first."""
    plain = terms(command.ttl, command.priority)
    wanted: dict[Resource, Terms] = {}
    title = ""
    others = command.component or command.branch or (command.path and not call.here)
    if command.task is not None or not others:
        thread = await call.open_thread(task := call.task(command.task))
        wanted = dict.fromkeys(map(Resource.of_task, thread.work if thread else [task]), plain)
        title = thread.title if thread else ""
        if command.wait:
            _require_unfinished(call, wanted)
    elif call.here:
        await call.open_task(None)
    if command.component:
        name = named(command.component)
        wanted[name] = replace(plain, paths=call.repo.config.components.get(name.name, ()))
    paths, own = patterns(command.path), command.branch and branch(command.branch)
    if own == call.repo.record.default_branch:
        raise Misused(f"{code(own)} is everyone's.", "Work on a branch of your own.")
    alone = Resource.of_branch(own) if own else Resource.of_paths(call.agent, paths)
    first = next(iter(wanted), alone)
    so_far = wanted.get(first, plain)
    wanted[first] = replace(so_far, paths=so_far.paths + paths, branch=own or None)
    return wanted, title


def _require_unfinished(call: Call, wanted: Iterable[Resource]) -> None:
    """A waiter that wakes to the news that its task is done must not be given it."""
    for resource in wanted:
        if (told := wording.finished(resource)) in call.news:
            call.news.remove(told)
            raise Refused(told, "Pick other work.")


def terms(ttl: str | None, priority: str | None = None) -> Terms:
    return Terms(None if ttl is None else duration(ttl), priority=PRIORITIES[priority or "normal"])


def named(name: str) -> Resource:
    resource = Resource.named(name)
    if not (0 < len(resource.name) <= MAX_NAME and resource.name.isprintable()):
        raise Misused(f"{code(name)} is no name for a claim.", f"Use 1 to {MAX_NAME} characters.")
    return resource


def branch(name: str) -> str:
    name = name.strip().removeprefix("refs/heads/")
    if name.startswith("-") or len(name) > MAX_BRANCH or not is_branch_name(name):
        raise Misused(
            f"{code(name)} is no name for a branch.",
            f"Use up to {MAX_BRANCH} characters that git allows.",
        )
    return name


def patterns(texts: Iterable[str]) -> tuple[str, ...]:
    try:
        return globs.parse_all(texts)
    except ValueError as error:
        raise Misused(str(error), "Give a glob such as `src/auth/**`.") from None
