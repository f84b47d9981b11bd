"""What the command table is written with."""

from enum import Flag, auto
from typing import Annotated, ClassVar

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from bot import typed
from bot.commands.results import Result
from bot.people import Role

MAX_TEXT = 2000


class Way(Flag):
    COMMENT = auto()
    HTTP = auto()  # And so the CLI.
    MCP = auto()
    ALL = COMMENT | HTTP | MCP


def positional(description: str, placeholder: str = "") -> Meta:
    return Meta(description=description, extra={"positional": True, "placeholder": placeholder})


def words(description: str) -> Meta:
    """The rest of the line, which needs no quotes."""
    return Meta(description=description, extra={"positional": True, "rest": True})


def option(description: str, placeholder: str = "", ways: Way = Way.ALL) -> Meta:
    return Meta(description=description, extra={"placeholder": placeholder, "ways": ways})


# PostgreSQL's text cannot hold a null character.
Text = Annotated[str, Meta(max_length=MAX_TEXT, pattern=r"^[^\x00]*$")]
Texts = Annotated[tuple[Text, ...], Meta(max_length=100)]
Number = Annotated[int, Meta(ge=0, le=2**31 - 1)]


class Command(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: ClassVar[str]
    examples: ClassVar[tuple[str, ...]]
    returns: ClassVar[type[Result]] = Result
    role: ClassVar[Role] = Role.WRITE
    ways: ClassVar[Way] = Way.ALL
    waits: ClassVar[bool] = False  # Whether it can hold its caller, until its `timeout`.
    job: ClassVar[str | None] = None  # The config section that can switch it off.
    on_own_pull: ClassVar[bool] = False  # Whether the well-known coding agents may use it there.

    agent: Annotated[Text, option("The agent to act as.", "NAME", Way.COMMENT | Way.HTTP)] = field(
        default="", name="as"
    )

    @property
    def patience(self) -> str | None:
        """How long the caller will wait, as typed. A gate's `timeout` is something else."""
        return getattr(self, "timeout", None) if self.waits else None

    def __post_init__(self) -> None:
        """Here, so that pasted text reads the same on every way in."""
        for name in self.__struct_fields__:
            match getattr(self, name):
                case str(text):
                    force_setattr(self, name, typed.value(text))
                case tuple(texts):
                    force_setattr(self, name, tuple(map(typed.value, texts)))
