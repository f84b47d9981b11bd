"""Reviews, and requests for them."""

from functools import partial
from typing import Literal

from aiohttp import web

from bot.sandbox import access, reviews
from bot.sandbox.errors import ApiError
from bot.sandbox.identities import Account
from bot.sandbox.model import Json, Review
from bot.sandbox.rest.asking import Ask, with_id
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import pulls as shapes
from bot.sandbox.shapes.accounts import user

routes = Routes()
_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


def _collaborator(ask: Ask, login: str) -> Account:
    account = ask.hub.account(login)
    if account is None or access.association(ask.repo, account) == "NONE":
        raise ApiError(422, "Reviews may only be requested from collaborators.")
    return account


@routes("GET /pulls/{number}/reviews", "pull_requests:read")
def list_reviews(ask: Ask, number: int) -> web.Response:
    pull = ask.pull(number)
    return ask.page(pull.reviews, partial(shapes.review, pull))


@routes("POST /pulls/{number}/reviews", "pull_requests:write", "read")
def create_review(
    ask: Ask,
    number: int,
    event: Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"],
    body: str = "",
    commit_id: str | None = None,
) -> Json:
    pull = ask.pull(number)
    sha = ask.commit(commit_id or pull.head_sha)
    review = Review(ask.hub.next_id(), ask.actor, _STATES[event], body, sha, ask.hub.now())
    reviews.submit(ask.hub, pull, review)
    return shapes.review(pull, review)


@routes("PUT /pulls/{number}/reviews/{id}/dismissals", "pull_requests:write")
def dismiss_review(ask: Ask, number: int, id: int, message: str) -> Json:
    pull = ask.pull(number)
    review = with_id(pull.reviews, id)
    reviews.dismiss(ask.hub, pull, review, ask.actor)
    return shapes.review(pull, review)


@routes("GET /pulls/{number}/requested_reviewers", "pull_requests:read")
def list_review_requests(ask: Ask, number: int) -> Json:
    return {"users": [user(each) for each in ask.pull(number).requested_reviewers], "teams": []}


@routes("POST /pulls/{number}/requested_reviewers", "pull_requests:write", "triage", status=201)
def request_reviews(ask: Ask, number: int, reviewers: list[str]) -> Json:
    pull = ask.pull(number)
    accounts = [_collaborator(ask, login) for login in reviewers]
    if pull.user in accounts:
        raise ApiError(422, "Review cannot be requested from pull request author.")
    for account in accounts:
        reviews.request(ask.hub, pull, ask.actor, account)
    return shapes.listed_pull(pull)


@routes("DELETE /pulls/{number}/requested_reviewers", "pull_requests:write", "triage")
def withdraw_review_requests(ask: Ask, number: int, reviewers: list[str]) -> Json:
    pull = ask.pull(number)
    for login in reviewers:
        reviews.withdraw_request(ask.hub, pull, ask.actor, _collaborator(ask, login))
    return shapes.listed_pull(pull)
