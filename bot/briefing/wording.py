from collections.abc import Mapping, Sequence

from bot.briefing.documents import Document
from bot.claims import wording as claim_wording
from bot.claims.model import Claim
from bot.commands.call import listing
from bot.commands.results import Decision, Directive, Piece, Skill, SkillCandidate
from bot.gates.model import Gate
from bot.markdown import code, link, moment, one_line, printable, series
from bot.people import Agent

TITLES = {
    "directives": "Directives to you, until you `ack` them",
    "rules": "House rules",
    "work": "Your claims and gates",
    "decisions": "Decisions",
    "skills": "Skills, which `dibs skills NAME` shows",
    "nearby": "Working nearby",
}


def brief(sections: Mapping[str, Sequence[Piece]], left_out: Mapping[str, int]) -> str:
    parts = ["# Brief"]
    for name, pieces in sections.items():
        if pieces:
            parts += [f"## {TITLES[name]}", *(piece(name, each) for each in pieces)]
    counts = ", ".join(f"{name.replace('_', ' ')}: {n}" for name, n in left_out.items())
    more = "A larger `--budget`, a `--path` or `dibs decisions TEXT` shows more."
    parts.append(f"Left out: {counts}. {more}" if counts else "Nothing was left out.")
    return "\n\n".join(parts)


def piece(section: str, each: Piece) -> str:
    """Its source comes first and it keeps to its line, so that it cannot pose as another."""
    if section == "rules":
        return f"### {one_line(each.source)}\n\n{_quoted(each.text)}"
    return one_line(f"- [{each.source}] {each.text}")


def _quoted(text: str) -> str:
    """A rule's own headings and open fences end with the quote."""
    return "\n".join(f"> {line}".rstrip() for line in printable(text).split("\n"))


def rule_piece(rule: Document) -> Piece:
    content = rule.content
    scope = f", for {', '.join(content.paths[:5])}" if content.paths else ""
    return Piece(f"{rule.origin}{scope}{', blocking' if content.blocking else ''}", content.text)


def sender(sent: Directive) -> str:
    return f"directive {sent.id}, from {sent.author}"


def skill_piece(document: Document) -> Piece:
    return Piece(document.origin, f"{code(document.content.name)}: {document.content.description}")


def decision_piece(each: Decision) -> Piece:
    where = f", {each.link}" if each.link else ""
    return Piece(f"decision {each.id}, by {each.author}, {each.at:%Y-%m-%d}{where}", each.text)


def own_claim(claim: Claim) -> Piece:
    """Without its branch, whose name may come from a stranger's title."""
    paths = f", with {series(map(code, claim.paths))}" if claim.paths else ""
    verb = "hold" if claim.held else "are in line for"
    extent = "" if claim.resource.kind == "paths" else paths
    return Piece("Dibs", f"You {verb} {claim_wording.subject(claim)}{extent}.")


def own_gate(gate: Gate) -> Piece:
    """Without its detail, which can quote a workflow."""
    reason = f": {code(gate.reason)}" if gate.reason else ""
    return Piece("Dibs", f"Gate {gate.id} ({gate.kind}) is {gate.state}{reason}.")


def neighbour(agent: Agent, progress: str) -> Piece:
    if progress:
        return Piece("their heartbeat", f"{agent} works on your paths: {code(progress)}")
    return Piece("Dibs", f"{agent} works on your paths.")


def heard(updates: int) -> str:
    return "Noted. There is something new for you." if updates else "Noted. Nothing is new."


def directive(sent: Directive) -> str:
    groups = {"Unread": sent.unread, "Read": sent.read, "Acknowledged": sent.acknowledged}
    states = (f" {name}: {series(map(str, agents))}." for name, agents in groups.items() if agents)
    return f"Directive {sent.id} to {code(sent.audience)}: {code(sent.text)}{''.join(states)}"


def acknowledged(directives: int, rules: int) -> str:
    each = []
    if directives:
        each.append("1 directive" if directives == 1 else f"{directives} directives")
    if rules:
        each.append(f"{rules} {'change' if rules == 1 else 'changes'} to the rules")
    return f"Acknowledged {series(each)}." if each else "There was nothing to acknowledge."


def status(sent: Sequence[Directive], changed: Sequence[Document]) -> list[str]:
    """For a pull request's status comment."""
    lines = [f"**Directive** from {each.author}: {code(each.text, 1000)}" for each in sent[:10]]
    if changed:
        origins = series(code(rule.public_origin) for rule in changed)
        lines.append(f"**The rules have changed:** {origins}.")
    return [*lines, "`/dibs ack` says that its agent has read this."] if lines else []


def decision(each: Decision) -> str:
    state = f"superseded by {each.superseded_by}" if each.superseded_by else each.state
    name = link(f"Decision {each.id}", each.link)
    return f"{name}, {state}, by {each.author}, {moment(each.at)}: {code(each.text, 1000)}"


def skills(listed: Sequence[Skill], offered: Sequence[SkillCandidate]) -> str:
    lines = [f"- {code(each.name)}: {code(each.description, 300)}" for each in listed]
    parts = [listing(lines, "There is no such skill.")]
    for each in offered[:10]:
        ids = series(str(note.id) for note in each.notes)
        parts.append(
            f"**Worth a skill:** several agents have dealt with {series(map(code, each.subject))}, "
            f"in decisions {ids}. Write it up as a `SKILL.md`, in an ordinary pull request."
        )
    return "\n\n".join(parts)
