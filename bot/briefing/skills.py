"""Searching the skills, and finding the problems that deserve one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain
from math import log, sqrt
from threading import Lock

from cachetools import LRUCache, cached

from bot.briefing.decisions import terms
from bot.briefing.documents import Document
from bot.commands.results import Decision, SkillCandidate
from bot.overlaps.keywords import keywords, stem

NOTES_COMPARED = 300  # The newest.
TEXTS_REMEMBERED = 2500
LEAST_AGENTS = 2
LEAST_SHARED_WORDS = 2
LEAST_LIKENESS = 0.3
_IMAGINED_NOTES = 20  # So that a few notes on one problem do not make its words look common.


def search(skills: Sequence[Document], query: str) -> list[Document]:
    wanted = set(terms(query))

    def score(skill: Document) -> int:
        about = f"{skill.content.name} {skill.content.description}"
        in_name = query.lower() in about.lower()
        return in_name + 3 * len(wanted & _about(skill)) + len(wanted & _words(skill.content.text))

    scores = {skill.id: score(skill) for skill in skills}
    return sorted((s for s in skills if scores[s.id]), key=lambda skill: -scores[skill.id])


def _about(skill: Document) -> frozenset[str]:
    return _words(f"{skill.content.name} {skill.content.description}")


@cached(LRUCache(TEXTS_REMEMBERED), key=lambda text: sha256(text.encode()).digest(), lock=Lock())
def _words(text: str) -> frozenset[str]:
    """Each search would find the same words in every skill again."""
    return frozenset(terms(text))


def candidates(notes: Sequence[Decision], skills: Sequence[Document]) -> list[SkillCandidate]:
    """Groups of like notes by several agents, whose subject no skill covers yet."""
    words = {note.id: _words(note.text) for note in notes}
    covered = list(map(_about, skills))
    found = []
    for group in _groups(notes, words):
        uses = Counter(chain.from_iterable(sorted(words[note.id]) for note in group))
        subject = [word for word, count in uses.most_common(5) if count >= max(2, len(group) / 2)]
        authors = {(note.author.login, note.author.name) for note in group}
        is_new = all(len(about.intersection(subject)) < LEAST_SHARED_WORDS for about in covered)
        if len(authors) >= LEAST_AGENTS and subject and is_new:
            spellings = {stem(word): word for note in group for word in keywords(note.text, "")}
            found.append(SkillCandidate(tuple(spellings.get(w, w) for w in subject), tuple(group)))
    return sorted(found, key=lambda candidate: -len(candidate.notes))


def _groups(
    notes: Sequence[Decision], words: dict[int, frozenset[str]]
) -> Iterator[list[Decision]]:
    """Each note in turn gathers the rest that are like it. Chains would join unlike ones."""
    uses = Counter(chain.from_iterable(words.values()))
    weight = {word: log((len(notes) + _IMAGINED_NOTES) / n) for word, n in uses.items()}
    size = {id: sum(map(weight.__getitem__, own)) for id, own in words.items()}

    def alike(one: int, other: int) -> bool:
        shared = words[one] & words[other]
        return len(shared) >= LEAST_SHARED_WORDS and sum(
            map(weight.__getitem__, shared)
        ) >= LEAST_LIKENESS * sqrt(size[one] * size[other])

    left = list(notes)
    while left:
        first, *rest = left
        group = [first, *(note for note in rest if alike(first.id, note.id))]
        taken = {note.id for note in group}
        left = [note for note in rest if note.id not in taken]
        yield group
