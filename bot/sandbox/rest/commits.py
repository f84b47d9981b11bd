"""Reading, comparing and merging commits."""

from functools import partial

from aiohttp import web

from bot.sandbox import merging
from bot.sandbox.errors import found
from bot.sandbox.model import Json
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.routing import Routes
from bot.sandbox.shapes import commits as shapes
from bot.sandbox.shapes import pulls

routes = Routes()
_MOST_FILES = 300
_MOST_COMMITS = 250


def _commit(ask: Ask, sha: str) -> Json:
    return shapes.commit(ask.hub, ask.repo, ask.repo.git.commit(sha))


def _files(ask: Ask, old: str | None, new: str) -> list[Json]:
    changes = ask.repo.git.changes(old, new)[:_MOST_FILES]
    return [shapes.diff_entry(ask.repo, new, change) for change in changes]


def _standing(ahead_by: int, behind_by: int) -> str:
    if ahead_by:
        return "diverged" if behind_by else "ahead"
    return "behind" if behind_by else "identical"


@routes("GET /commits", "contents:read")
def list_commits(ask: Ask, sha: str | None = None) -> web.Response:
    history = ask.repo.git.log(ask.commit(sha or ask.repo.default_branch, missing=404))
    return ask.page(reversed(history), partial(shapes.commit, ask.hub, ask.repo))


@routes("GET /commits/{sha}/pulls", "pull_requests:read")
def list_pulls_of_commit(ask: Ask, sha: str) -> web.Response:
    git, sha = ask.repo.git, ask.commit(sha)
    related = (
        pull
        for pull in ask.repo.pulls
        if (pull.merged_at or pull.state == "open")
        and (
            sha == pull.merge_commit_sha
            or (git.contains(pull.head_sha, sha) and not git.contains(pull.base_sha, sha))
        )
    )
    return ask.page(related, pulls.listed_pull)


@routes("GET /commits/{ref*}", "contents:read")
def get_commit(ask: Ask, ref: str) -> Json:
    sha = ask.commit(ref)
    parent = next(iter(ask.repo.git.commit(sha).parents), None)
    return {**_commit(ask, sha), "files": _files(ask, parent, sha)}


@routes("GET /compare/{span*}", "contents:read")
def compare(ask: Ask, span: str) -> Json:
    git = ask.repo.git
    base_name, _, head_name = span.partition("...")
    base, head = found(git.resolve(base_name)), found(git.resolve(head_name))
    common = found(git.merge_base(base, head), f"No common ancestor between {base} and {head}.")
    ahead, behind = git.log(head, base), git.log(base, head)
    page = f"{ask.repo.html_url}/compare/{base}...{head}"
    return {
        "url": f"{ask.repo.url}/compare/{base}...{head}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "base_commit": _commit(ask, base),
        "merge_base_commit": _commit(ask, common),
        "status": _standing(len(ahead), len(behind)),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [shapes.commit(ask.hub, ask.repo, each) for each in ahead[-_MOST_COMMITS:]],
        "files": _files(ask, common, head),
    }


@routes("POST /merges", "contents:write", status=201)
def merge(ask: Ask, base: str, head: str, commit_message: str | None = None) -> Json | None:
    sha = found(ask.repo.git.resolve(head), "Head does not exist")
    message = commit_message or f"Merge {head} into {base}"
    tip = merging.merge_into_branch(ask.hub, ask.repo, ask.caller, base, sha, message)
    return _commit(ask, tip) if tip else None
