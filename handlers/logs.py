"""The log: lines of JSON, or on a terminal something easier to read."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor

from bot.markdown import printable


def configure(level: int) -> None:
    """Each line carries its record's `extra`, and the job and delivery that are being worked on."""
    rendering: list[Processor] = [structlog.processors.JSONRenderer()]
    if sys.stderr.isatty():
        rendering = [_without_escapes, structlog.dev.ConsoleRenderer()]
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.processors.TimeStamper("iso"),
            structlog.stdlib.add_log_level,
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.ExtraAdder(),
            lambda _, __, line: {key: value for key, value in line.items() if value is not None},
        ],
        processors=[
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,  # With no local variables, such as credentials.
            *rendering,
        ],
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=level, handlers=[handler])
    logging.captureWarnings(True)
    for library in ("httpx", "httpcore"):  # They log addresses, and the setup's holds a secret.
        logging.getLogger(library).setLevel(logging.WARNING)


def _without_escapes(_: object, __: str, line: EventDict) -> EventDict:
    """GitHub's and git's messages quote users' text."""
    return {key: printable(text) if isinstance(text, str) else text for key, text in line.items()}
