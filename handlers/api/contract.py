"""What the server and its clients agree on."""

from http import HTTPStatus

from bot.commands.declare import Command

ROOT = "/api/v1"
MAX_BODY = 256 * 1024
STILL_WAITING = HTTPStatus.ACCEPTED
STATUSES = {
    "usage": HTTPStatus.BAD_REQUEST,
    "unauthorized": HTTPStatus.UNAUTHORIZED,
    "forbidden": HTTPStatus.FORBIDDEN,
    "not_found": HTTPStatus.NOT_FOUND,
    "timed_out": HTTPStatus.REQUEST_TIMEOUT,
    "refused": HTTPStatus.CONFLICT,
    "failed": HTTPStatus.INTERNAL_SERVER_ERROR,
    "unavailable": HTTPStatus.SERVICE_UNAVAILABLE,
}


def path(command: type[Command], repository: str = "{owner}/{repo}") -> str:
    return f"{ROOT}/repos/{repository}/{command.name.replace(' ', '/')}"
