"""What a piece of work says about itself: the issues it names, and why it may repeat another."""

import re

CLOSING_KEYWORD = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
_ISSUE = r"(?:(?<![\w/&])\#|\bgh-|/issues/|/pull/)0*([0-9]{1,9})\b"
_MENTION = re.compile(_ISSUE, re.IGNORECASE)
_CLOSES = re.compile(CLOSING_KEYWORD + _ISSUE, re.IGNORECASE)
_BUILDS_ON = re.compile(
    rf"""\b(?:(?:stacked|based|builds?|built|depends)[ ](?:up)?on(?:[ ]top[ ]of)?|on[ ]top[ ]of
           | follow[- ]?up(?:[ ](?:to|of|on|for))?):?[ ](?:pr[ ])?{_ISSUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_BRANCH_ISSUE = re.compile(r"(?:^|/|\b(?:issue|gh|fix)[-_]?)([1-9][0-9]{0,8})(?:[-_][^\W\d]|$)")
_TAGS = r"(?:\s*\[[^\]]*\])*\W*(?:\w+(?:\([^)]*\))?!?: *)?"  # Such as `[Form] ` and `fix(pay): `.
_REVERT = re.compile(rf"{_TAGS}revert(?:s|ed|ing)?\b", re.IGNORECASE)
_REVERT_NOTE = re.compile(r"^(?:This reverts commit [0-9a-f]{7}|Reverts \S*#\d)", re.MULTILINE)
_BACKPORT = re.compile(r"\b(?:back-?port|cherry[- ]pick)", re.IGNORECASE)
_BACKPORT_NOTE = re.compile(r"\bback-?port(?:s| of)? \S*#\d|\(cherry picked from", re.IGNORECASE)
_BUMP = re.compile(
    r"""\b(?:bump|update|upgrade|pin)[sd]?[ ](?:(?:the|dependency|module|\w+[ ]crate)[ ])?
        (?P<package>\S+)[ ](?:\w+[ ]){0,2}?(?:(?:from|to)[ ]\W*v?\d|group\b|digest\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_BUMP = re.compile(r"\b(?:bump|upgrade)[sd]? (?P<package>\S+)(?: version)?$", re.IGNORECASE)


def mentions(text: str, branch: str) -> list[str]:
    return _BRANCH_ISSUE.findall(branch) + _MENTION.findall(text)


def closes(text: str) -> list[str]:
    return _CLOSES.findall(text)


def builds_on(text: str) -> list[str]:
    return _BUILDS_ON.findall(text)


def is_revert(title: str, body: str) -> bool:
    return bool(_REVERT.match(title) or _REVERT_NOTE.search(body))


def is_backport(title: str, body: str, branch: str) -> bool:
    return bool(_BACKPORT.search(f"{title} {branch}") or _BACKPORT_NOTE.search(body))


def bumped_package(title: str) -> str:
    found = _BUMP.search(title) or _BARE_BUMP.search(title)
    return found["package"].strip("`'\"").lower() if found else ""
