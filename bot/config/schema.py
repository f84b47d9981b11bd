"""What `.github/dibs.yml` may say. The parser, the JSON Schema and the reference all read this."""

from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

Globs = Annotated[tuple[str, ...], Meta(extra={"globs": True})]


def about(description: str) -> Meta:
    return Meta(description=description)


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ClaimsConfig(Section, frozen=True):
    enabled: Annotated[bool, about("When off, nothing can be claimed.")] = True
    max_open_pulls: Annotated[
        int,
        about("How many unfinished pull requests an agent may have before it is refused tasks."),
        Meta(ge=1, le=1000),
    ] = 1
    close_tasks: Annotated[
        bool, about("Close a merged pull request's issues, where GitHub has not.")
    ] = True
    trusted_tasks_only: Annotated[
        bool, about("When off, `next` offers anyone's issues, and so strangers' words to agents.")
    ] = True


class GatesConfig(Section, frozen=True):
    enabled: Annotated[
        bool, about("When off, no gate is added. Those that exist block until they open.")
    ] = True


class OverlapsConfig(Section, frozen=True):
    enabled: Annotated[bool, about("When off, no duplicate or conflict is looked for.")] = True


class BriefingConfig(Section, frozen=True):
    enabled: Annotated[
        bool, about("When off, there are no briefs, directives, notes or blocking rules.")
    ] = True


class QueueConfig(Section, frozen=True):
    enabled: Annotated[bool, about("When off, nothing is queued or landed.")] = True
    slots: Annotated[
        int, about("How many builds may run at once on a branch."), Meta(ge=1, le=50)
    ] = 5
    method: Annotated[
        Literal["merge", "squash", "rebase"] | None,
        about("Unset: the first of `squash`, `merge` and `rebase` that the branch allows."),
    ] = None
    landing: Annotated[
        Literal["merge-api", "fast-forward"],
        about("Merge each pull request through GitHub, or land a whole batch in one push."),
    ] = "merge-api"
    candidates: Annotated[
        Literal["pull-request", "branch"],
        about("Test candidates as pull requests, or as bare branches with `push` CI."),
    ] = "pull-request"
    required_checks: Annotated[
        tuple[str, ...],
        about("The checks that a candidate must pass. Unset: those that are required, else all."),
    ] = ()
    pull_only_checks: Annotated[
        tuple[str, ...],
        about("Checks or workflows that are judged on the pull request alone, such as a CLA."),
    ] = ()
    allow_no_ci: Annotated[
        bool, about("Land what no CI tests. Without it, a repository with no CI lands nothing.")
    ] = False
    build_timeout: Annotated[
        timedelta,
        about("A build that runs longer has failed."),
    ] = timedelta(hours=6)


class Config(Section, frozen=True):
    bots: Annotated[
        tuple[str, ...], about("Bots that count as having the write role, with or without `[bot]`.")
    ] = ()
    components: Annotated[
        dict[str, Globs], about("Names for sets of paths, to claim with `--component`.")
    ] = {}
    claims: ClaimsConfig = ClaimsConfig()
    gates: GatesConfig = GatesConfig()
    overlaps: OverlapsConfig = OverlapsConfig()
    briefing: BriefingConfig = BriefingConfig()
    queue: QueueConfig = QueueConfig()
