"""Borrowing a title for a pull request, from where it goes into a commit on the base."""

import re

from bot.markdown import one_line

MAX_LENGTH = 256

# GitHub reads a commit message raw, so no quoting helps there.
_REWORDINGS = {
    r"(?<![a-z0-9])@+(?=[a-z0-9])": "",
    r"\[(skip ci|ci skip|no ci|skip actions|actions skip)\]": r"(\1)",
    r"(?<![a-z])(close[sd]?|fix(?:e[sd])?|resolve[sd]?)[: ]*"
    r"(?=(?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/(?:issues|pull)/\d)": r"\1 issue ",
    r"^(skip-checks|[a-z-]+-by|on-behalf-of) ?:": r"\1,",
}


def borrowed(title: str) -> str:
    """Reworded to mention nobody, skip no CI, close nothing and make no trailer."""
    title = one_line(title)
    for pattern, rewording in _REWORDINGS.items():
        title = re.sub(pattern, rewording, title, flags=re.IGNORECASE)
    return title[:MAX_LENGTH]
