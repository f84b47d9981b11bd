"""The words that say what a piece of work is about."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import regex

from bot.overlaps.intent import CLOSING_KEYWORD

MAX_KEYWORDS = 40
TITLE_WEIGHT = 1.0
# A description says what it is about early on; what follows is mostly logs and listings.
MAX_CHARACTERS = 4_000
MAX_BRANCH = 255
# All of a body's words together weigh no more than this many words of the title.
BODY_BUDGET = 3.0
BODY_WEIGHT = 0.4
BRANCH_WEIGHT = 0.6

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TEMPLATE_LINE = re.compile(
    r"""^[ \t]*(?:
        \#{1,6}[ \t].*                          # a heading
      | \*\*[^*\n]+\*\*:?[ \t\r]*$              # bold text that serves as one
      | (?:[-*+]|\d+\.)[ \t]+\[[ x]\].*         # a checklist item
      | \|.*                                    # a table row
      | [*_]*(?:agent|tasks?|depends[ -]on|[\w-]+-by)[*_ \t]*:.*  # a trailer
      | /dibs\b.*
      | \W{0,4}generated[ ](?:with|by)\b.*      # a coding agent's footer
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NOT_PROSE = re.compile(
    rf"""https?://\S+
      | {CLOSING_KEYWORD}(?:[\w.-]+/[\w.-]+)?(?=\#\d|https?:)
      | ^add[ ]files[ ]via[ ]upload$             # GitHub's title for any upload
      | \#\d+
      | (?<!\w)@[\w-]+
      | </?(?:details|summary|img|br|p|a|sub|sup)\b[^<>]*>
      | \b(?=[a-f]*\d)[0-9a-f]{{7,64}}\b        # a commit's hash
      | (?<=\w)['\u2019](?:s|t|re|ve|ll|d|m)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Of a branch's name: its owner's folder, numbers and random suffixes, and names that say nothing.
_NOT_A_TOPIC = re.compile(r"^.*/|[^\W_]*\d[^\W_]*|^(?:main|master|trunk|dev|develop)$|^topic")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"""(?P<unspaced>{_UNSPACED}+)
      | \d+(?:\.\d+)+ | \d{{3,}}                # a version or a status code
      | \p{{Lu}}{{2,}}s(?!\p{{Ll}})             # URLs
      | \p{{Lu}}{{2,}}(?=\p{{Lu}}\p{{Ll}})      # the HTTP of HTTPClient
      | (?:\p{{Lu}}+[\p{{Ll}}\p{{M}}]*|[[\p{{Ll}}\p{{Lo}}\p{{M}}]--{_UNSPACED}]+)\d*
    """,
    regex.VERBOSE | regex.VERSION1,
)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ings?|ed|es|e|(?<![su])s)$")
_DOUBLED = re.compile(r"(?<=[a-z]{2})([a-z])\1$")


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """What `cache`, `caches` and `caching` have in common. For comparing, never for showing."""
    word = re.sub(r"(?<=[a-z]{2})(?:ie[sd]?)$", "y", word)
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))


# English function words, and what pull requests say whatever they are about.
_STOP_WORDS = """
    about above after again against all already also always an and another any are aren as at be
    because been before being below between both but by can cannot could couldn did didn do does
    doesn don done down during each else etc even every few for from further had has hasn have he
    her here him his how if in instead into is isn it its just may me might more most much must my
    no nor not now of off on once only or other our out over own per same she should shouldn since
    so some still such than that the their them then there these they this those through to too
    under until up upon us very via was wasn we were what when where whether which while who why
    will with within without won would yet you your
    add adjust allow better bug bugfix change chore clean cleanup commit correct doc documentation
    draft ensure feat feature fix hotfix implement improve improvement initial introduce issue made
    make md minor misc need new patch please pr readme refactor remove small support task test
    thanks todo tweak typo update use used uses using wip work
"""
_STOP_STEMS = frozenset(map(stem, _STOP_WORDS.split()))


def keywords(title: str, body: str, branch: str = "") -> dict[str, float]:
    """Each keyword with its weight: 1 in the title, less in the branch's name and the body.

    A word's forms count as one, under the spelling that came first.
    """
    in_title = list(words(title))
    in_branch = list(words(_NOT_A_TOPIC.sub(" ", branch[:MAX_BRANCH])))
    in_body = list(words(_TEMPLATE_LINE.sub("", without_comments(body)[:MAX_CHARACTERS])))
    spellings = {stem(word): word for word in reversed(in_title + in_body + in_branch)}
    weights = dict.fromkeys(map(stem, in_title[:MAX_KEYWORDS]), TITLE_WEIGHT)
    for word in in_branch[: MAX_KEYWORDS - len(weights)]:
        weights.setdefault(stem(word), BRANCH_WEIGHT)
    counts = Counter(root for root in map(stem, in_body) if root not in weights)
    rest = counts.most_common(MAX_KEYWORDS - len(weights))
    for root, _ in rest:
        weights[root] = round(min(BODY_WEIGHT, BODY_BUDGET / len(rest)), 3)
    return {spellings[root]: weight for root, weight in weights.items()}


def without_comments(body: str) -> str:
    """A template's instructions are in comments, which readers never see."""
    return _COMMENT.sub("", body)


def words(text: str) -> Iterator[str]:
    prose = _NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]))
    for found in _WORD.finditer(prose):
        word = found[0].lower()
        if found["unspaced"]:  # Nothing marks where these words end, so pairs stand in for them.
            yield from (word[start : start + 2] for start in range(len(word) - 1))
        elif 2 <= len(word) <= 40 and stem(word) not in _STOP_STEMS:
            yield word
