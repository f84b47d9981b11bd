"""Public repositories, with their issues, pull requests and checks."""

from collections.abc import Iterator

from aiohttp import web

from bot.sandbox import checks
from bot.sandbox.context import HUB
from bot.sandbox.errors import found
from bot.sandbox.model import Comment, Event, Issue, Json, Pull, Repository
from bot.sandbox.pages.rendering import Pages, render
from bot.sandbox.rest import ENDPOINTS
from bot.sandbox.shapes.checks import check_page
from bot.sandbox.shapes.issues import html_url

routes = Pages()
# GitHub has a second host for its API. Here, the API's first path segments are no one's login.
_RESERVED = {"api", "repositories", *(endpoint.path.split("/")[1] for endpoint in ENDPOINTS)}
_REPOSITORY = f"/{{owner:(?!(?:{'|'.join(sorted(_RESERVED))})/)[^/]+}}/{{name}}"


@routes("GET", "/")
async def list_repositories(request: web.Request) -> web.Response:
    public = [repo for repo in request.app[HUB].repositories.values() if not repo.private]
    return render("home", repositories=public)


@routes("GET", _REPOSITORY, f"{_REPOSITORY}/{{kind:issues|pulls}}")
async def list_threads(request: web.Request) -> web.Response:
    repo = _public_repository(request)
    threads = sorted(repo.issues.values(), key=lambda each: (each.state != "open", -each.number))
    groups = {
        "Pull requests": [each for each in threads if isinstance(each, Pull)],
        "Issues": [each for each in threads if not isinstance(each, Pull)],
    }
    return render("repository", repo=repo, groups=groups, state=_state, link=html_url)


@routes("GET", f"{_REPOSITORY}/{{kind:issues|pull}}/{{number:[0-9]{{1,9}}}}")
async def show_thread(request: web.Request) -> web.Response:
    repo = _public_repository(request)
    thread = found(repo.issues.get(int(request.match_info["number"])))
    pull = thread if isinstance(thread, Pull) else None
    return render(
        "thread",
        repo=repo,
        thread=thread,
        pull=pull,
        state=_state(thread),
        timeline=[(entry, _deed(entry)) for entry in thread.timeline],
        checks=list(_checks(pull)) if pull else [],
    )


@routes("GET", f"{_REPOSITORY}/{{kind:(?:actions/)?runs|actions/runs/[0-9]+/job}}/{{id}}")
async def show_runs(request: web.Request) -> web.Response:
    """One check run, or all the jobs of a workflow run."""
    repo, wanted = _public_repository(request), request.match_info["id"]
    runs = [
        run
        for suite in repo.suites
        for run in suite.check_runs
        if str(run.id) == wanted or (suite.run and str(suite.run.id) == wanted)
    ]
    return render("runs", repo=repo, runs=found(runs or None), state=checks.check_state)


def _public_repository(request: web.Request) -> Repository:
    repo = request.app[HUB].repository("{owner}/{name}".format_map(request.match_info))
    return found(repo if repo and not repo.private else None)


def _state(thread: Issue) -> str:
    if isinstance(thread, Pull) and thread.merged_at:
        return "merged"
    if isinstance(thread, Pull) and thread.draft and thread.state == "open":
        return "draft"
    return thread.state


def _deed(entry: Event | Comment) -> str | None:
    """What an event's actor did, in words. None for a comment."""
    if isinstance(entry, Comment):
        return None
    wording = {"labeled": "added", "unlabeled": "removed"}
    deed = wording.get(entry.kind, entry.kind.replace("_", " "))
    return f"{deed} {entry.subject.login}" if entry.subject else deed


def _checks(pull: Pull) -> Iterator[Json]:
    for run in checks.counted_check_runs(pull.repo, pull.head_sha):
        yield {
            "name": run.name,
            "url": check_page(run),
            "state": checks.check_state(run),
            "title": run.output.get("title") or (run.conclusion or run.status).replace("_", " "),
            "summary": run.output.get("summary"),
            "annotations": run.annotations,
        }
    for status in checks.statuses_on(pull.repo, pull.head_sha):
        yield {
            "name": status.context,
            "url": None,
            "state": checks.combined_state([status]),
            "title": status.description or status.state,
            "summary": None,
            "annotations": [],
        }
