"""Users, apps, installations and repositories."""

from datetime import UTC, datetime
from functools import lru_cache

from bot.sandbox.identities import Account, App
from bot.sandbox.model import Installation, Json, Repository

_USER_LINKS = (
    "followers following{/other_user} gists{/gist_id} starred{/owner}{/repo} subscriptions "
    "repos events{/privacy} received_events organizations=orgs"
)
_ORGANIZATION_LINKS = "repos events hooks issues members{/member} public_members{/member}"
_REPOSITORY_LINKS = (
    "archive={archive_format}{/ref} assignees{/user} blobs=git/blobs{/sha} branches{/branch} "
    "collaborators{/collaborator} comments{/number} commits{/sha} compare/{base}...{head} "
    "contents/{+path} contributors deployments downloads events forks hooks languages merges "
    "git_commits=git/commits{/sha} git_refs=git/refs{/sha} git_tags=git/tags{/sha} "
    "issue_comment=issues/comments{/number} issue_events=issues/events{/number} issues{/number} "
    "keys{/key_id} labels{/name} milestones{/number} notifications{?since,all,participating} "
    "pulls{/number} releases{/id} stargazers statuses/{sha} subscribers subscription tags teams "
    "trees=git/trees{/sha}"
)
_UNUSED_REPOSITORY_FEATURES = {
    **dict.fromkeys(("homepage", "language", "mirror_url", "license")),
    **dict.fromkeys(("has_projects", "has_wiki", "has_pages", "has_discussions"), False),
    **dict.fromkeys(("disabled", "is_template", "has_downloads"), False),
    **dict.fromkeys(("forks", "forks_count", "size"), 0),
    **dict.fromkeys(("stargazers_count", "watchers", "watchers_count"), 0),
}


def stamp(moment: datetime | None) -> str | None:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment else None


def ids(prefix: str, number: int) -> Json:
    return {"id": number, "node_id": f"{prefix}_{number}"}


@lru_cache(maxsize=256)
def links(base: str, table: str) -> Json:
    """URL fields under `base`. In the table, `name=path` is for a path that differs in name."""
    rows = (row.rpartition("=") for row in table.split())
    return {
        f"{name or path.replace('{', '/').partition('/')[0]}_url": f"{base}/{path}"
        for name, _, path in rows
    }


def user(account: Account) -> Json:
    url = f"{account.site}/users/{account.login.replace('[bot]', '%5Bbot%5D')}"
    return {
        "login": account.login,
        **ids({"User": "U", "Bot": "BOT", "Organization": "O"}[account.type], account.id),
        "type": account.type,
        "site_admin": False,
        "url": url,
        "html_url": url.replace("/users/", "/"),
        "avatar_url": f"{account.site}/avatars/{account.id}",
        "gravatar_id": "",
        **links(url, _USER_LINKS),
    }


def optional_user(account: Account | None) -> Json | None:
    return user(account) if account else None


def profile(account: Account) -> Json:
    return {
        **user(account),
        **dict.fromkeys(("name", "bio", "blog", "company", "email", "hireable", "location")),
        **dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0),
        "created_at": stamp(account.created_at),
        "updated_at": stamp(account.created_at),
    }


def organization(account: Account) -> Json:
    url = f"{account.site}/orgs/{account.login}"
    return {
        "login": account.login,
        **ids("O", account.id),
        "url": url,
        "avatar_url": user(account)["avatar_url"],
        "description": None,
        **links(url, _ORGANIZATION_LINKS),
    }


def app(subject: App, *, enterprise: bool = False) -> Json:
    page = f"{subject.bot.site}/{'github-apps' if enterprise else 'apps'}/{subject.slug}"
    return {
        **ids("A", subject.id),
        "slug": subject.slug,
        "client_id": subject.client_id,
        "name": subject.name,
        "owner": user(subject.owner or subject.bot),
        "description": subject.manifest and subject.manifest.description,
        "external_url": subject.manifest.url if subject.manifest else page,
        "html_url": page,
        "permissions": subject.permissions,
        "events": subject.events,
        "created_at": stamp(subject.bot.created_at),
        "updated_at": stamp(subject.bot.created_at),
    }


def installation(subject: Installation) -> Json:
    site = subject.account.site
    return {
        "id": subject.id,
        "app_id": subject.app.id,
        "app_slug": subject.app.slug,
        "account": user(subject.account),
        "target_id": subject.account.id,
        "target_type": subject.account.type,
        "repository_selection": subject.selection,
        "permissions": dict(subject.permissions),
        "events": subject.app.events,
        "access_tokens_url": f"{site}/app/installations/{subject.id}/access_tokens",
        "repositories_url": f"{site}/installation/repositories",
        "html_url": f"{site}/settings/installations/{subject.id}",
        "created_at": stamp(subject.created_at),
        "updated_at": stamp(subject.created_at),
        "suspended_at": stamp(subject.suspended_at),
        "suspended_by": user(subject.account) if subject.suspended_at else None,
        "single_file_name": None,
    }


def repository_name(repo: Repository) -> Json:
    return {
        **ids("R", repo.id),
        "name": repo.name,
        "full_name": repo.full_name,
        "private": repo.private,
    }


def minimal_repository(repo: Repository) -> Json:
    return {
        **repository_name(repo),
        "owner": user(repo.owner),
        "description": repo.description,
        "fork": repo.parent is not None,
        "url": repo.url,
        "html_url": repo.html_url,
        **links(repo.url, _REPOSITORY_LINKS),
    }


def repository(repo: Repository) -> Json:
    open_issues = sum(issue.state == "open" for issue in repo.issues.values())
    return {
        **minimal_repository(repo),
        **_UNUSED_REPOSITORY_FEATURES,
        **dict.fromkeys(("clone_url", "git_url", "ssh_url", "svn_url"), repo.clone_url),
        **dict.fromkeys(("created_at", "updated_at", "pushed_at"), stamp(repo.created_at)),
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "archived": repo.archived,
        "topics": [],
        "has_issues": True,
        "open_issues": open_issues,
        "open_issues_count": open_issues,
        "allow_merge_commit": repo.allow_merge_commit,
        "allow_squash_merge": repo.allow_squash_merge,
        "allow_rebase_merge": repo.allow_rebase_merge,
        "delete_branch_on_merge": repo.delete_branch_on_merge,
    }
