"""The log: lines of JSON, or on a terminal something easier to read."""

import logging
import sys

import structlog
from structlog.typing import Processor


def configure(level: int) -> None:
    """Each line carries its record's `extra`, and the job and delivery that are being worked on."""
    rendering: list[Processor] = [structlog.processors.format_exc_info]
    if sys.stderr.isatty():
        # The default shows local variables, and those can hold credentials.
        plain = structlog.dev.plain_traceback
        rendering = [structlog.dev.ConsoleRenderer(exception_formatter=plain)]
    else:
        rendering.append(structlog.processors.JSONRenderer())
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.processors.TimeStamper("iso"),
            structlog.stdlib.add_log_level,
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.ExtraAdder(),
            lambda _, __, line: {key: value for key, value in line.items() if value is not None},
        ],
        processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *rendering],
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=level, handlers=[handler])
    logging.captureWarnings(True)
    for library in ("httpx", "httpcore"):  # They log addresses, and the setup's holds a secret.
        logging.getLogger(library).setLevel(logging.WARNING)
