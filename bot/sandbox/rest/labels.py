"""A repository's labels, and those on an issue."""

import re
from functools import partial
from typing import TypedDict

from aiohttp import web

from bot.sandbox import issues
from bot.sandbox.errors import found, invalid
from bot.sandbox.model import Issue, Json, Label
from bot.sandbox.rest.asking import Ask, given
from bot.sandbox.rest.issues import READ, WRITE, labels_named
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import issues as shapes

routes = Routes()


class Named(TypedDict):
    name: str


def _check_looks(color: str | None, description: str | None) -> None:
    if color is not None and not re.fullmatch(r"[0-9a-fA-F]{6}", color):
        raise invalid("Label", field="color")
    if description and len(description) > 100:
        message = "description is too long (maximum is 100 characters)"
        raise invalid("Label", "custom", field="description", message=message)


def _wanted(ask: Ask, labels: list[str | Named]) -> list[Label]:
    return labels_named(ask, (each if isinstance(each, str) else each["name"] for each in labels))


def _relabel(ask: Ask, issue: Issue, labels: list[Label]) -> list[Json]:
    issues.set_labels(ask.hub, issue, ask.actor, labels)
    return [shapes.full_label(ask.repo, label) for label in issue.labels]


@routes("GET /labels", READ)
def list_labels(ask: Ask) -> web.Response:
    return ask.page(ask.repo.labels, partial(shapes.full_label, ask.repo))


@routes("POST /labels", WRITE, status=201)
def create_label(
    ask: Ask, name: str, color: str = "ededed", description: str | None = None
) -> Json:
    issues.check_label_name(ask.repo, name)
    _check_looks(color, description)
    ask.repo.labels.append(Label(ask.hub.next_id(), name, color, description))
    return shapes.full_label(ask.repo, ask.repo.labels[-1])


@routes("GET /labels/{name*}", READ)
def get_label(ask: Ask, name: str) -> Json:
    return shapes.full_label(ask.repo, found(issues.find_label(ask.repo, name)))


@routes("PATCH /labels/{name*}", WRITE)
def edit_label(
    ask: Ask,
    name: str,
    new_name: str | None = None,
    color: str | None = None,
    description: str | None = None,
) -> Json:
    label = found(issues.find_label(ask.repo, name))
    issues.check_label_name(ask.repo, name if new_name is None else new_name, renaming=label)
    _check_looks(color, description)
    vars(label).update(given(name=new_name, color=color, description=description))
    return shapes.full_label(ask.repo, label)


@routes("DELETE /labels/{name*}", WRITE)
def delete_label(ask: Ask, name: str) -> None:
    label = found(issues.find_label(ask.repo, name))
    for issue in ask.repo.issues.values():
        _relabel(ask, issue, [each for each in issue.labels if each is not label])
    ask.repo.labels.remove(label)


@routes("GET /issues/{number}/labels", READ)
def list_issue_labels(ask: Ask, number: int) -> web.Response:
    return ask.page(ask.issue(number).labels, partial(shapes.full_label, ask.repo))


@routes("POST /issues/{number}/labels", WRITE, "triage")
def add_labels(ask: Ask, number: int, labels: list[str | Named]) -> list[Json]:
    issue = ask.issue(number)
    return _relabel(ask, issue, issue.labels + _wanted(ask, labels))


@routes("PUT /issues/{number}/labels", WRITE, "triage")
def replace_labels(ask: Ask, number: int, labels: list[str | Named]) -> list[Json]:
    return _relabel(ask, ask.issue(number), _wanted(ask, labels))


@routes("DELETE /issues/{number}/labels", WRITE, "triage")
def clear_labels(ask: Ask, number: int) -> None:
    _relabel(ask, ask.issue(number), [])


@routes("DELETE /issues/{number}/labels/{name*}", WRITE, "triage")
def remove_label(ask: Ask, number: int, name: str) -> list[Json]:
    issue, label = ask.issue(number), issues.find_label(ask.repo, name)
    found(label if label in issue.labels else None, "Label does not exist")
    return _relabel(ask, issue, [each for each in issue.labels if each is not label])
