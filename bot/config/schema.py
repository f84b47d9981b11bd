"""What `.github/dibs.yml` may say."""

from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

Glob = Annotated[str, Meta(extra={"glob": True})]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True


class ClaimsConfig(Section, frozen=True):
    max_open_pulls: Annotated[int, Meta(ge=1, le=1000)] = 1
    close_tasks: bool = True
    trusted_tasks_only: bool = True


class QueueConfig(Section, frozen=True):
    slots: Annotated[int, Meta(ge=1, le=50)] = 5
    method: Literal["merge", "squash", "rebase"] | None = None
    landing: Literal["merge-api", "fast-forward"] = "merge-api"
    candidates: Literal["pull-request", "branch"] = "pull-request"
    required_checks: tuple[str, ...] = ()
    pull_only_checks: tuple[str, ...] = ()
    allow_no_ci: bool = False
    build_timeout: timedelta = timedelta(hours=6)


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    bots: tuple[str, ...] = ()
    components: dict[str, tuple[Glob, ...]] = {}
    claims: ClaimsConfig = ClaimsConfig()
    gates: Section = Section()
    overlaps: Section = Section()
    briefing: Section = Section()
    queue: QueueConfig = QueueConfig()
