import json
import logging
import sys

import pytest

from handlers import logs

HOSTILE = "a\x1b]0;title\x07 \x9b2J \u202ez\rb"


@pytest.fixture
def logged(monkeypatch, capsys):
    """What the log shows of an error whose message, field and exception quote a user's text."""

    def log(*, on_terminal):
        with monkeypatch.context() as patch:
            patch.setattr(sys.stderr, "isatty", lambda: on_terminal)
            patch.setattr(logging.root, "handlers", [])
            logs.configure(logging.root.level)
            logging.error("%s", HOSTILE, extra={"branch": HOSTILE}, exc_info=ValueError(HOSTILE))
        logging.captureWarnings(False)
        return capsys.readouterr().err

    return log


def test_a_terminal_is_sent_none_of_a_users_controls(logged):
    shown = logged(on_terminal=True)

    assert shown.count("a ]0;title") == 3
    assert not set(shown) & set("\x07\x9b\u202e\r")


def test_a_line_of_json_keeps_the_text_whole(logged):
    line = logged(on_terminal=False).removesuffix("\n")

    assert line.isprintable()
    assert json.loads(line)["event"] == json.loads(line)["branch"] == HOSTILE
