"""Comments on issues and pull requests, and reactions to them."""

from collections.abc import Iterator
from typing import Literal

from aiohttp import web

from bot.sandbox import issues
from bot.sandbox.errors import invalid
from bot.sandbox.gateway import json_response
from bot.sandbox.model import Comment, Json, Reaction
from bot.sandbox.rest.asking import Ask, with_id
from bot.sandbox.rest.issues import READ, WRITE, Direction, Moment
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import issues as shapes

routes = Routes()


def _all(ask: Ask) -> Iterator[Comment]:
    return (comment for issue in ask.repo.issues.values() for comment in issue.comments)


def _editable(ask: Ask, id: int) -> Comment:
    comment = with_id(_all(ask), id)
    ask.require_role("write", unless=comment.user)
    return comment


@routes("GET /issues/comments", READ)
def list_repository_comments(
    ask: Ask,
    since: Moment | None = None,
    sort: Literal["created", "updated"] | None = None,
    direction: Direction = "asc",
) -> web.Response:
    comments = sorted(
        (each for each in _all(ask) if since is None or each.updated_at >= since),
        key=lambda each: (each.updated_at if sort == "updated" else each.created_at, each.id),
        reverse=sort is not None and direction == "desc",
    )
    return ask.page(comments, shapes.comment)


@routes("GET /issues/{number}/comments", READ)
def list_comments(ask: Ask, number: int, since: Moment | None = None) -> web.Response:
    comments = ask.issue(number).comments
    return ask.page((c for c in comments if since is None or c.updated_at >= since), shapes.comment)


@routes("POST /issues/{number}/comments", WRITE, "read", status=201)
def create_comment(ask: Ask, number: int, body: str) -> Json:
    return shapes.comment(issues.add_comment(ask.hub, ask.issue(number), ask.actor, body))


@routes("GET /issues/comments/{id}", READ)
def get_comment(ask: Ask, id: int) -> Json:
    return shapes.comment(with_id(_all(ask), id))


@routes("PATCH /issues/comments/{id}", WRITE, "read")
def edit_comment(ask: Ask, id: int, body: str) -> Json:
    comment = _editable(ask, id)
    issues.edit_comment(ask.hub, comment, ask.actor, body)
    return shapes.comment(comment)


@routes("DELETE /issues/comments/{id}", WRITE, "read")
def delete_comment(ask: Ask, id: int) -> None:
    issues.delete_comment(ask.hub, _editable(ask, id), ask.actor)


@routes("GET /issues/comments/{id}/reactions", READ)
def list_reactions(ask: Ask, id: int, content: str | None = None) -> web.Response:
    reactions = with_id(_all(ask), id).reactions
    return ask.page((r for r in reactions if content in (None, r.content)), shapes.reaction)


@routes("POST /issues/comments/{id}/reactions", WRITE, "read", status=201)
def react(ask: Ask, id: int, content: str) -> Json | web.Response:
    reactions = with_id(_all(ask), id).reactions
    if content not in shapes.REACTIONS:
        raise invalid("Reaction", field="content")
    for reaction in reactions:
        if reaction.user is ask.actor and reaction.content == content:
            return json_response(shapes.reaction(reaction))
    reactions.append(Reaction(ask.hub.next_id(), ask.actor, content, ask.hub.now()))
    return shapes.reaction(reactions[-1])


@routes("DELETE /issues/comments/{id}/reactions/{reaction}", WRITE, "read")
def delete_reaction(ask: Ask, id: int, reaction: int) -> None:
    reactions = with_id(_all(ask), id).reactions
    reactions.remove(with_id((each for each in reactions if each.user is ask.actor), reaction))
