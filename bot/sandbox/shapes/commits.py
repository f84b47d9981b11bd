"""Commits, refs and files."""

from urllib.parse import quote

from bot.sandbox.git import Change, Commit, Entry, Person
from bot.sandbox.hub import Hub
from bot.sandbox.model import Json, Repository
from bot.sandbox.shapes.accounts import optional_user, stamp

_UNSIGNED = {
    "verified": False,
    "reason": "unsigned",
    **dict.fromkeys(("signature", "payload", "verified_at")),
}


def pointer(repo: Repository, sha: str, under: str = "commits") -> Json:
    return {"sha": sha, "url": f"{repo.url}/{under}/{sha}"}


def git_commit(repo: Repository, subject: Commit) -> Json:
    return {
        **_linked(repo, subject.sha, "git/commits"),
        "node_id": f"C_{subject.sha}",
        "author": _signature(subject.author),
        "committer": _signature(subject.committer),
        "message": subject.message,
        "tree": pointer(repo, subject.tree, "git/trees"),
        "parents": [_linked(repo, sha, "git/commits") for sha in subject.parents],
        "verification": _UNSIGNED,
    }


def commit(hub: Hub, repo: Repository, subject: Commit) -> Json:
    raw = git_commit(repo, subject)
    details = ("url", "author", "committer", "message", "tree", "verification")
    return {
        **_linked(repo, subject.sha, "commits"),
        "node_id": raw["node_id"],
        "comments_url": f"{repo.url}/commits/{subject.sha}/comments",
        "commit": {**{name: raw[name] for name in details}, "comment_count": 0},
        "author": optional_user(hub.account_with_email(subject.author.email)),
        "committer": optional_user(hub.account_with_email(subject.committer.email)),
        "parents": [_linked(repo, sha, "commits") for sha in subject.parents],
    }


def simple_commit(subject: Commit) -> Json:
    return {
        "id": subject.sha,
        "tree_id": subject.tree,
        "message": subject.message,
        "timestamp": stamp(subject.committer.date),
        "author": {"name": subject.author.name, "email": subject.author.email},
        "committer": {"name": subject.committer.name, "email": subject.committer.email},
    }


def pushed_commit(repo: Repository, subject: Commit) -> Json:
    paths: dict[str, list[str]] = {"added": [], "removed": [], "modified": []}
    for change in repo.git.changes(next(iter(subject.parents), None), subject.sha):
        if change.status == "renamed":
            paths["removed"].append(change.previous_path)
            paths["added"].append(change.path)
        else:
            paths.get(change.status, paths["modified"]).append(change.path)
    url = f"{repo.html_url}/commit/{subject.sha}"
    return {**simple_commit(subject), "distinct": True, "url": url, **paths}


def diff_entry(repo: Repository, sha: str, change: Change) -> Json:
    path = quote(change.path)
    return {
        "sha": change.blob,
        "filename": change.path,
        "status": change.status,
        "additions": change.additions,
        "deletions": change.deletions,
        "changes": change.additions + change.deletions,
        "blob_url": f"{repo.html_url}/blob/{sha}/{path}",
        "raw_url": f"{repo.html_url}/raw/{sha}/{path}",
        "contents_url": f"{repo.url}/contents/{path}?ref={sha}",
        **({"patch": change.patch} if change.patch else {}),
        **({"previous_filename": change.previous_path} if change.status == "renamed" else {}),
    }


def ref(repo: Repository, name: str, sha: str) -> Json:
    return {
        "ref": name,
        "node_id": f"REF_{repo.id}:{name}",
        "url": f"{repo.url}/git/{quote(name)}",
        "object": {"type": repo.git.kind(sha), **pointer(repo, sha, "git/commits")},
    }


def content(repo: Repository, sha: str, path: str, entry: Entry) -> Json:
    is_file = repo.git.kind(entry.sha) == "blob"
    url = f"{repo.url}/contents/{quote(path)}?ref={sha}"
    git_url = f"{repo.url}/git/{'blobs' if is_file else 'trees'}/{entry.sha}"
    html_url = f"{repo.html_url}/blob/{sha}/{quote(path)}"
    return {
        "type": "file" if is_file else "dir",
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": entry.sha,
        "size": len(repo.git.blob(entry.sha)) if is_file else 0,
        "url": url,
        "git_url": git_url,
        "html_url": html_url,
        "download_url": f"{repo.html_url}/raw/{sha}/{quote(path)}" if is_file else None,
        "_links": {"self": url, "git": git_url, "html": html_url},
    }


def _linked(repo: Repository, sha: str, under: str) -> Json:
    return {**pointer(repo, sha, under), "html_url": f"{repo.html_url}/commit/{sha}"}


def _signature(person: Person) -> Json:
    return {"name": person.name, "email": person.email, "date": stamp(person.date)}
