"""A use of each command, with what it needs first and what puts the repository back as it was."""

from dataclasses import dataclass, field

from benchmarks.commands.shop import Shop
from bot import labels


@dataclass(frozen=True)
class Use:
    line: str
    before: str = ""
    after: str = ""
    label: tuple[str, str] | None = None  # That the command stands for, and the thread it goes on.
    form: dict[str, str] = field(default_factory=dict)  # What its button sends beside the line.

    @property
    def name(self) -> str:
        return self.line.partition("{")[0].strip()


_CLAIM, _GATE = "claim {issue} --path {folder}/**", "gate add gh:pr {pull} --blocks bd-{word}"
_CLAIMED, _QUEUED = (labels.CLAIMED, "issue"), (labels.QUEUED, "pull")

USES = (
    Use(_CLAIM, after="release {issue} --force", label=_CLAIMED),
    Use("renew", before=_CLAIM, after="release {issue}"),
    Use("release {issue}", before=_CLAIM, label=_CLAIMED, form={"force": "true"}),
    Use("next", after="release {claimed}"),
    Use("claims"),
    Use("slot acquire {word}", after="slot release {word}"),
    Use("slot release {word}", before="slot acquire {word}", form={"force": "true"}),
    Use("slot check"),
    Use(_GATE, after="gate resolve {gate}"),
    Use("gate resolve {gate}", before=_GATE),
    Use("gate list"),
    Use("gate check"),
    Use("wait {issue}"),
    Use("queue {pull}", after="unqueue {pull}", label=_QUEUED),
    Use("unqueue {pull}", before="queue {pull}", label=_QUEUED),
    Use("pause", after="resume"),
    Use("resume", before="pause"),
    Use("overlaps {title} --path {folder}/**"),
    Use("distinct {pull} {other}"),
    Use("brief {issue} --path {folder}/**"),
    Use("heartbeat {title}"),
    Use("direct all {title}"),
    Use("ack", before="direct timer {title}"),
    Use("note {title} --path {folder}/"),
    Use("promote {candidate}"),
    Use("withdraw {decision}", before="note {title}"),
    Use("decisions {title}"),
    Use("skills {title}"),
    Use("status"),
    Use("log"),
    Use("log --task {issue}"),
    Use("log --of nobody"),
    Use("log --kind gate.failed"),
    Use("log --since 1s --kind queue"),
    Use("watch --after {cursor} --timeout 1s"),
    Use("doctor"),
    Use("retry"),
    Use("help"),
)


class Blanks:
    """What fills the lines of one use."""

    def __init__(self, shop: Shop) -> None:
        words, self._db = shop.words, shop.rig.db
        self.chosen = {
            "issue": words.dice.choice(shop.spare_issues),
            "pull": words.dice.choice(shop.spare_pulls),
            "other": shop.pulls[0],
            "folder": words.folder(),
            "title": words.title(),
            "word": words.prose(3).replace(" ", "-"),
        }

    async def fill(self, line: str) -> str:
        [newest] = await self._db.all(
            dict,
            """SELECT (SELECT max(id) FROM gates) AS gate,
                   (SELECT max(id) FROM decisions) AS decision,
                   (SELECT max(id) FROM decisions WHERE state = 'candidate') AS candidate,
                   (SELECT split_part(resource, ':', 2) FROM claims
                    ORDER BY id DESC LIMIT 1) AS claimed,
                   (SELECT last_event - 20 FROM repositories) AS cursor""",
        )
        return line.format_map(self.chosen | newest)
