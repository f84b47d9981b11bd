"""The client against a server that dies as `kill -9` would have it: with no goodbye."""

import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from bot.commands.table import Claim, Next
from handlers.shell.client import Client
from handlers.shell.failed import Failed

ALIVE = 200, {}
GRANTED = 200, {"outcome": "granted"}
PENDING = 202, {"outcome": "waiting"}
FROM_A_PROXY = 502, "Bad gateway"
DIES = None


@pytest.fixture
def answering():
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if answer := script.pop(0):
                self.send_response_only(answer[0])
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

    def client(*answers):
        script.extend(answers)
        url = f"http://127.0.0.1:{server.server_address[1]}"
        return Client(url, "acme/shop", "token", "ada", sleep=lambda _: None)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield client
        server.shutdown()
    assert not script


@pytest.mark.parametrize(
    ("command", "answers"),
    [
        (Claim("1", wait=True), [ALIVE, DIES, DIES, GRANTED]),
        (Claim("1", wait=True), [ALIVE, FROM_A_PROXY, PENDING, DIES, GRANTED]),
        (Next(), [PENDING, DIES, GRANTED]),
    ],
)
def test_a_wait_outlasts_the_server(answering, command, answers):
    assert answering(*answers).call(command).outcome == "granted"


@pytest.mark.parametrize("answer", [DIES, FROM_A_PROXY])
@pytest.mark.parametrize("wait", [False, True])
def test_a_server_that_never_answered_is_not_waited_for(answering, wait, answer):
    with pytest.raises(Failed) as raised:
        answering(answer).call(Claim("1", wait=wait))
    assert raised.value.exit_code == 3
