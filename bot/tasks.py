"""A task is an issue's or a pull request's number, or an outside id such as `bd-a3f8`."""

import re

from bot.markdown import code

_NUMBER = re.compile(
    r"(?:https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/(?:issues|pull)/"
    r"|(?P<named>[\w.-]+/[\w.-]+)#|#|gh-)?"
    r"(?P<number>[0-9]{1,9})(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_OUTSIDE_ID = re.compile(r"(?![0-9]+$)\w[\w.-]{0,63}")


def parse(text: str, repository: str) -> str:
    """The one spelling of a task. Raises ValueError with the reason if it is none."""
    text = text.strip().rstrip(".,;!")
    if found := _NUMBER.fullmatch(text):
        other = found["linked"] or found["named"]
        if other and other.lower() != repository.lower():
            raise ValueError(f"{code(text)} is in another repository.")
        return str(int(found["number"]))
    if _OUTSIDE_ID.fullmatch(text):
        return text.lower()
    raise ValueError(f"{code(text)} is not an issue, a pull request or a task id.")


def number(task: str) -> int | None:
    return int(task) if task.isascii() and task.isdecimal() else None


def mention(task: str) -> str:
    return code(task) if number(task) is None else f"#{task}"
