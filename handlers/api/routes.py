"""From a request to a command, and from its outcome to a response."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from typing import Any

import msgspec
from aiohttp import web
from msgspec.structs import replace

from bot.app import App
from bot.commands import parameters
from bot.commands.conversation import Conversation, TimedOut
from bot.commands.declare import Command
from bot.commands.results import ErrorKind, Failure, Result
from bot.commands.table import COMMANDS
from bot.config import reference
from bot.feed import Feed
from bot.github.errors import GitHubError, Rejected
from bot.markdown import code
from bot.refusal import Misused, Refused, by_github
from bot.seats import Crowded
from bot.store.database import OUTAGE
from bot.tokens import Token, Tokens
from handlers.api import contract, openapi

log = logging.getLogger(__name__)

_AUTHORIZATION = re.compile(r"(?:bearer|token) +([\w.~+/=-]{1,4096})", re.IGNORECASE | re.ASCII)


class _Failed(Exception):
    def __init__(self, error: ErrorKind, message: str) -> None:
        self.failure = Failure(error, message=message)


def add_to(application: web.Application, app: App | None, feed: Feed) -> None:
    """With no app, as before its credentials are set, every command is unavailable."""
    application.router.add_get(f"{contract.ROOT}/openapi.json", _describe)
    application.router.add_get(f"{contract.ROOT}/dibs.schema.json", _describe_config)
    tokens = Tokens(app) if app else None
    for command in COMMANDS.values():
        application.router.add_post(contract.path(command), partial(_serve, tokens, feed, command))
    application.router.add_post(f"{contract.ROOT}/{{rest:.*}}", _unknown)


async def _unknown(request: web.Request) -> web.Response:
    message = f"This server has no such command. `{contract.ROOT}/openapi.json` lists them."
    return _respond(Failure("not_found", message=message), HTTPStatus.NOT_FOUND)


async def _describe(request: web.Request) -> web.Response:
    return web.json_response(openapi.document())


async def _describe_config(request: web.Request) -> web.Response:
    return web.json_response(reference.json_schema())


async def _serve(
    tokens: Tokens | None, feed: Feed, command: type[Command], request: web.Request
) -> web.Response:
    conversation = None
    status = HTTPStatus.OK
    try:
        if tokens is None:
            raise _Failed("unavailable", "This server has no APP_ID and PRIVATE_KEY yet.")
        async with _admitted(tokens, feed, request) as conversation:
            reply = await conversation.answer(await _read(request, command))
        result = replace(reply.data, message=reply.text)
        status = contract.STILL_WAITING if reply.pending else status
    except Exception as error:
        result = _failure(error)
        status = contract.STATUSES[result.error]
    if conversation:
        result = replace(result, news=tuple(conversation.news), updates=tuple(conversation.updates))
    return _respond(result, status)


def _failure(error: Exception) -> Failure:
    match error:
        case _Failed():
            return error.failure
        case Refused():
            return Failure(error.error, error.holder, message=str(error))
        case Rejected():
            return _failure(by_github(error))
        case Crowded():
            return Failure("unavailable", message=str(error))
        case TimedOut():
            return Failure("timed_out", message=f"Timed out waiting.\n{error}".strip())
    if not isinstance(error, (GitHubError, *OUTAGE)):
        log.error("A request met an error", exc_info=error)
        next_step = "Try again, or ask an admin: the server's log has the error."
        return Failure("failed", message=f"Dibs met an error. {next_step}")
    log.warning("A request failed: %r", error)
    culprit = "GitHub" if isinstance(error, GitHubError) else "The database"
    return Failure("unavailable", message=f"{culprit} is not answering Dibs. Try again shortly.")


def _respond(result: Result, status: int) -> web.Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else {}
    body = msgspec.json.encode(result)
    return web.Response(
        body=body, status=status, content_type="application/json", headers=challenge
    )


@asynccontextmanager
async def _admitted(
    tokens: Tokens, feed: Feed, request: web.Request
) -> AsyncIterator[Conversation]:
    sent = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", "").strip())
    if not sent:
        raise _Failed("unauthorized", "Send a GitHub token, as `Authorization: Bearer TOKEN`.")
    token = Token(tokens, sent[1])
    login = await token.login()
    if login is None:
        raise _Failed("unauthorized", "GitHub rejects this token. It may have expired.")
    name = "{owner}/{repo}".format_map(request.match_info)
    repo = await token.readable(name)
    if repo is None:
        raise _Failed(
            "not_found", f"Dibs is not installed on {code(name)}, or this token cannot read it."
        )
    async with tokens.serving(token, login, repo):
        yield Conversation(feed, repo, login, token)


async def _read(request: web.Request, command: type[Command]) -> Command:
    try:
        body = await request.clone(client_max_size=contract.MAX_BODY).read()
        return parameters.build(command, msgspec.json.decode(body or b"{}", type=dict[str, Any]))
    except web.HTTPRequestEntityTooLarge:
        limit = contract.MAX_BODY // 1024
        raise Misused(f"The request is over {limit} KiB.", "Shorten it.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        next_step = f"`{contract.ROOT}/openapi.json` describes the arguments."
        raise Misused(f"The request does not fit: {code(error)}.", next_step) from None
