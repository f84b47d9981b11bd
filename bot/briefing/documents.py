"""Rules and skills: Markdown files with optional front matter."""

import re
from datetime import datetime
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct, convert
from msgspec.structs import replace

from bot import typed
from bot.briefing.ground import Ground
from bot.config.parse import parse_as, scalars
from bot.config.schema import Globs
from bot.markdown import code
from bot.yaml_files import ConfigError

RULES = ".github/dibs/rules"
MAX_BYTES = 64 * 1024

Kind = Literal["rule", "skill"]

_OPENING = r"\s*+-{3,}[ \t]*\n"
_FRONT_MATTER = re.compile(_OPENING + r"(.*?)^(?:-{3,}|\.{3})[ \t]*$", re.DOTALL | re.MULTILINE)
_UNCLOSED = re.compile(_OPENING + r"\s*+\w+:")
_VENDORED = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|testdata|fixtures)/")


class _RuleHeader(Struct, frozen=True):
    title: str = ""
    description: str = ""
    roles: tuple[str, ...] = ()
    paths: Globs = ()
    blocking: bool = False


class Content(Struct, frozen=True, omit_defaults=True):
    name: str = ""
    text: str = ""
    description: str = ""
    roles: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    blocking: bool = False
    problem: str | None = None

    def suits(self, role: str) -> bool:
        return not self.roles or role in self.roles

    def applies_to(self, role: str, ground: Ground) -> bool:
        return self.suits(role) and (not self.paths or any(map(ground.meets, self.paths)))


class Document(Struct, frozen=True):
    """One version, as a repository sees it."""

    id: int
    source: int
    path: str
    version: int
    kind: Kind
    blob: str | None
    commit: str
    at: datetime
    content: Content
    inherited: bool  # From the owner's `.github`.
    private: bool

    @property
    def removed(self) -> bool:
        return self.blob is None

    @property
    def file(self) -> tuple[int, str]:
        """What all its versions have in common."""
        return self.source, self.path

    @property
    def origin(self) -> str:
        return f"{'owner:' if self.inherited else ''}{self.path}@v{self.version}"

    @property
    def public_origin(self) -> str:
        """For the log and comments, whose readers may not see the owner's repository."""
        return f"owner:rule-{self.id}" if self.inherited and self.private else self.origin


def kind_of(path: str) -> Kind | None:
    folded = path.lower()
    if folded.startswith(f"{RULES}/") and folded.endswith((".md", ".markdown")):
        return "rule"
    return "skill" if folded.split("/")[-1] == "skill.md" and not _VENDORED.search(folded) else None


def read(path: str, text: str | None, last: Content | None) -> Content:
    """A file with an error keeps its last good scope. With none, a rule is for everyone."""
    file = PurePosixPath(path)
    is_rule = kind_of(path) == "rule"
    name = file.stem if is_rule else file.parent.name or file.stem
    if text is None:
        problem = f"it is not UTF-8 text of at most {MAX_BYTES // 1024} KiB"
        return replace(last or Content(name), problem=problem)
    text = typed.visible(text)
    header = _FRONT_MATTER.match(text)
    body = text[header.end() if header else 0 :].strip()
    source = "\n" * text.count("\n", 0, header.start(1)) + header[1] if header else ""
    try:
        if not header and _UNCLOSED.match(text):
            raise ConfigError(None, 1, "the front matter needs a line of `---` after it")
        return _rule(name, source, body) if is_rule else _skill(name, source, body)
    except ConfigError as error:
        return replace(last or Content(name), text=body, problem=str(error))


def _rule(name: str, source: str, body: str) -> Content:
    header = convert(parse_as(_RuleHeader, source.encode()), _RuleHeader)
    return Content(
        header.title or name,
        body,
        header.description,
        tuple(role.lower() for role in header.roles),
        header.paths,
        header.blocking,
    )


def _skill(name: str, source: str, body: str) -> Content:
    """The format belongs to others, and grows, so any other key is welcome."""
    header = scalars(source.encode())
    description = " ".join(header.get("description", "").split())[:1024]
    return Content(header.get("name", "").strip()[:64] or name, body, description)


def problem(document: Document) -> str:
    return f"There is an error in {code(document.public_origin)} ({document.content.problem})."
