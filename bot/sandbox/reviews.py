"""Asking for reviews, and giving and dismissing them."""

from bot.sandbox import issues, pull_facts
from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.model import Pull, Review
from bot.sandbox.shapes import pulls as shapes
from bot.sandbox.shapes.accounts import user


def request(hub: Hub, pull: Pull, actor: Account, reviewer: Account) -> None:
    if reviewer not in pull.requested_reviewers:
        pull.requested_reviewers.append(reviewer)
        issues.record(hub, pull, "review_requested", actor, subject=reviewer)
        issues.announce(hub, pull, "review_requested", actor, requested_reviewer=user(reviewer))


def withdraw_request(hub: Hub, pull: Pull, actor: Account, reviewer: Account) -> None:
    if reviewer in pull.requested_reviewers:
        pull.requested_reviewers.remove(reviewer)
        action = "review_request_removed"
        issues.record(hub, pull, action, actor, subject=reviewer)
        issues.announce(hub, pull, action, actor, requested_reviewer=user(reviewer))


def request_code_owners(hub: Hub, pull: Pull, actor: Account) -> None:
    if pull.draft:
        return
    asked = {event.subject for event in pull.events if event.kind == "review_requested"}
    for owners in pull_facts.code_owners(pull):
        for owner in owners:
            if owner is not pull.user and owner not in asked:
                request(hub, pull, actor, owner)


def submit(hub: Hub, pull: Pull, review: Review) -> None:
    if review.user is pull.user and review.state != "COMMENTED":
        verb = "approve" if review.state == "APPROVED" else "request changes on"
        raise ApiError(422, f"Can not {verb} your own pull request")
    pull.reviews.append(review)
    if review.user in pull.requested_reviewers:
        pull.requested_reviewers.remove(review.user)
    _announce(hub, pull, review, "submitted", review.user)


def dismiss(hub: Hub, pull: Pull, review: Review, actor: Account) -> None:
    if review.state not in ("APPROVED", "CHANGES_REQUESTED"):
        raise ApiError(422, f"Can not dismiss a {review.state.lower()} pull request review")
    review.state = "DISMISSED"
    _announce(hub, pull, review, "dismissed", actor)


def _announce(hub: Hub, pull: Pull, review: Review, action: str, actor: Account) -> None:
    pull.updated_at = hub.now()
    hub.emit(
        "pull_request_review",
        pull.repo,
        actor,
        action=action,
        review={**shapes.review(pull, review), "state": review.state.lower()},
        pull_request=shapes.in_webhook(pull, shapes.listed_pull(pull)),
    )
