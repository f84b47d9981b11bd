"""A task is an issue's or a pull request's number, or an outside id such as `bd-a3f8`."""

import re

from bot import typed
from bot.markdown import code

_REPOSITORY = r"(?P<repository>[\w.-]+/[\w.-]+)"
_NUMBER = r"(?P<number>[0-9]{1,9})"
_ADDRESS = rf"(?:(?:https?://)?[^/\s]+/)?{_REPOSITORY}/(?:issues|pull)/{_NUMBER}(?:[/?#]\S*)?"
_THREADS = (
    re.compile(rf"(?:{_REPOSITORY}#|(?:pr ?|issue ?)?#|gh-)?{_NUMBER}"),
    re.compile(rf"<?{_ADDRESS}>?"),
    re.compile(rf"\[[^\]]*\]\({_ADDRESS}\)"),
)
_OUTSIDE_ID = re.compile(r"(?![0-9]+$)\w[\w.-]{0,63}")


def parse(text: str, repository: str) -> str:
    """The one spelling of a task. Raises ValueError with the reason if it is none."""
    if named := thread(text):
        if named[0] not in ("", repository.lower()):
            raise ValueError(f"{code(text)} is in another repository.")
        return str(named[1])
    if outside := _OUTSIDE_ID.fullmatch(typed.keyword(text)):
        return outside[0]
    raise ValueError(f"{code(text)} is not an issue, a pull request or a task id.")


def thread(text: str) -> tuple[str, int] | None:
    """The repository that the text names, in lower case or else empty, and the number."""
    plain = typed.keyword(text)
    found = next(filter(None, (form.fullmatch(plain) for form in _THREADS)), None)
    return (found["repository"] or "", int(found["number"])) if found else None


def number(task: str) -> int | None:
    return int(task) if task.isascii() and task.isdecimal() else None


def mention(task: str) -> str:
    return code(task) if number(task) is None else f"#{task}"
