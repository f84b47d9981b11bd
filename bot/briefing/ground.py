"""Where in the repository an agent is working."""

from dataclasses import dataclass, field

from bot import globs


@dataclass
class Ground:
    """Files are kept apart from patterns, since one may be called `app/[id]/page.tsx`."""

    patterns: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return [*self.patterns, *filter(globs.is_plain, self.files)]

    def meets(self, pattern: str) -> bool:
        claimed = any(globs.overlap(pattern, own) for own in self.patterns)
        return claimed or bool(globs.matching(pattern, self.files))
