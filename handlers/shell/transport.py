"""One request with a token. It is the standard library's client, which loads fastest."""

from http.client import HTTPException
from urllib import request
from urllib.parse import urlsplit

import msgspec

from handlers.shell.failed import Failed

ANSWER_SECONDS = 60
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_private(url: str) -> bool:
    """Whether it is a plain address, and nobody on the way to it could read a token."""
    try:
        address = urlsplit(url)
        if not address.hostname or address.port == 0 or "@" in address.netloc or not url.isascii():
            return False
    except ValueError:
        return False
    return address.scheme == "https" or (address.scheme == "http" and address.hostname in LOOPBACK)


def send(method: str, url: str, token: str, body: object = None) -> tuple[int, bytes]:
    assert is_private(url)
    address = urlsplit(url)
    # With just these handlers, no redirect is followed and every status is an answer.
    opener = request.OpenerDirector()
    opener.add_handler(request.ProxyHandler({} if address.hostname in LOOPBACK else None))
    opener.add_handler(request.HTTPHandler())
    if address.scheme == "https":
        opener.add_handler(request.HTTPSHandler())
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "User-Agent": "dibs",
    }
    data = None if body is None else msgspec.json.encode(body)
    try:
        sent = request.Request(url, data, headers, method=method)
        with opener.open(sent, timeout=ANSWER_SECONDS) as response:
            return response.status, response.read()
    except (OSError, HTTPException) as error:
        reason = getattr(error, "reason", error)
        reason = str(getattr(reason, "strerror", None) or reason).rstrip(".")
        message = f"Cannot reach {address.scheme}://{address.netloc}: {reason}."
        raise Failed.because("unavailable", message) from error
