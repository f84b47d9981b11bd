"""Pull requests."""

from functools import partial
from typing import Literal

from aiohttp import web
from msgspec import UNSET, UnsetType

from bot.sandbox import access, issues, merging, pull_facts, pulls
from bot.sandbox.errors import ApiError, invalid
from bot.sandbox.model import Json, Pull, Repository
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.issues import Direction, State, States, edit_text, select
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import commits
from bot.sandbox.shapes import pulls as shapes

routes = Routes()


def _head_repository(ask: Ask, owner: str) -> Repository:
    repo = ask.hub.repository(f"{owner or ask.repo.owner.login}/{ask.repo.name}")
    if repo is None or ask.repo not in (repo, repo.parent):
        raise invalid("PullRequest", field="head")
    return repo


@routes("GET /pulls", "pull_requests:read")
def list_pulls(
    ask: Ask,
    state: States = "open",
    head: str = "",
    base: str | None = None,
    sort: Literal["created", "updated"] = "created",
    direction: Direction | None = None,
) -> web.Response:
    owner, _, branch = head.partition(":")  # Without `owner:`, GitHub ignores this filter.
    matching = (
        pull
        for pull in ask.repo.pulls
        if base in (None, pull.base_ref)
        and (
            not branch or (pull.head_repo.owner, pull.head_ref) == (ask.hub.account(owner), branch)
        )
    )
    direction = direction or ("desc" if sort == "created" else "asc")
    return ask.page(select(matching, state, sort, direction), shapes.listed_pull)


@routes("POST /pulls", "pull_requests:write", "read", status=201)
def create_pull(
    ask: Ask,
    title: str,
    head: str,
    base: str,
    body: str | None = None,
    draft: bool = False,
    maintainer_can_modify: bool = True,
) -> Json:
    owner, _, branch = head.rpartition(":")
    source = _head_repository(ask, owner)
    pull = Pull(
        **issues.new_fields(ask.hub, ask.repo, ask.actor, title, body),
        pull_id=ask.hub.next_id(),
        head_repo=source,
        head_ref=branch,
        head_sha="",
        base_ref=base,
        base_sha="",
        draft=draft,
        maintainer_can_modify=maintainer_can_modify and source is not ask.repo,
    )
    pulls.open_pull(ask.hub, pull)
    return shapes.pull(pull, computed=False)


@routes("GET /pulls/{number}", "pull_requests:read|contents:read")
def get_pull(ask: Ask, number: int) -> Json:
    if (pull := ask.pull(number)).state == "open":
        pulls.refresh_test_merge(ask.hub, pull)
    return shapes.pull(pull)


@routes("PATCH /pulls/{number}", "pull_requests:write", "read")
def edit_pull(
    ask: Ask,
    number: int,
    title: str | None = None,
    body: str | UnsetType | None = UNSET,
    state: State | None = None,
    base: str | None = None,
) -> Json:
    pull = ask.pull(number)
    ask.require_role("write" if base else "triage", unless=pull.user)
    edit_text(ask, pull, title, body)
    if state:
        pulls.set_state(ask.hub, pull, ask.actor, state, None)
    if base:
        pulls.change_base(ask.hub, pull, ask.actor, base)
    return shapes.pull(pull)


@routes("GET /pulls/{number}/files", "pull_requests:read")
def list_files(ask: Ask, number: int) -> web.Response:
    pull = ask.pull(number)
    files = pull_facts.changed_files(pull)[: pull_facts.MOST_FILES]
    return ask.page(files, partial(commits.diff_entry, ask.repo, pull.head_sha))


@routes("GET /pulls/{number}/commits", "pull_requests:read")
def list_commits(ask: Ask, number: int) -> web.Response:
    listed = pull_facts.commits(ask.pull(number))[: pull_facts.MOST_COMMITS]
    return ask.page(listed, partial(commits.commit, ask.hub, ask.repo))


@routes("GET /pulls/{number}/merge", "pull_requests:read")
def check_merged(ask: Ask, number: int) -> None:
    if not ask.pull(number).merged_at:
        raise ApiError(404, "Not Found")


@routes("PUT /pulls/{number}/merge", "contents:write")
def merge(
    ask: Ask,
    number: int,
    merge_method: Literal["merge", "squash", "rebase"] = "merge",
    sha: str | None = None,
    commit_title: str | None = None,
    commit_message: str | None = None,
) -> Json:
    tip = merging.merge_pull(
        ask.hub,
        ask.pull(number),
        ask.caller,
        merge_method,
        sha=sha,
        title=commit_title,
        message=commit_message,
    )
    return {"sha": tip, "merged": True, "message": "Pull Request successfully merged"}


@routes("PUT /pulls/{number}/update-branch", "pull_requests:write", "read", status=202)
def update_branch(ask: Ask, number: int, expected_head_sha: str | None = None) -> Json:
    pull = ask.pull(number)
    invited = pull.maintainer_can_modify and not ask.caller.installation
    if not (invited and ask.allows("contents:write")):
        access.require(ask.caller, pull.head_repo, "contents:write")
    if expected_head_sha not in (None, pull.head_sha):
        raise ApiError(422, "expected head sha didn't match current head ref.")
    if not pull_facts.mergeable(pull):
        raise ApiError(422, "merge conflict between base and head")
    message = f"Merge branch '{pull.base_ref}' into {pull.head_ref}"
    base = pull_facts.base_tip(pull)
    if not merging.merge_into_branch(
        ask.hub, pull.head_repo, ask.caller, pull.head_ref, base, message
    ):
        raise ApiError(422, "There are no new commits on the base branch.")
    return {"message": "Updating pull request branch.", "url": f"{ask.repo.url}/pulls/{number}"}
