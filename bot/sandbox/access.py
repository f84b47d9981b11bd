"""Who a credential belongs to, and what they may do."""

from aiohttp import BasicAuth
from jwt import InvalidTokenError, decode

from bot.sandbox.caller import Caller
from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Hub, app_key
from bot.sandbox.identities import Account
from bot.sandbox.model import Installation, Repository

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
_LONGEST_JWT = 600


def authenticate(hub: Hub, authorization: str | None) -> Caller | None:
    """Read an Authorization header. None is an anonymous caller."""
    if not authorization:
        return None
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() == "bearer" and token.count(".") == 2:
        _verify_jwt(hub, token)
        return Caller(hub.app.bot, is_app=True)
    if scheme.lower() == "basic":
        try:
            basic = BasicAuth.decode(authorization)
        except ValueError:
            raise ApiError(401, "Bad credentials") from None
        token = basic.password or basic.login
    caller = hub.tokens.get(token)
    if not caller or (caller.expires_at and caller.expires_at <= hub.now()):
        raise ApiError(401, "Bad credentials")
    if caller.installation:
        require_active(caller.installation)
    return caller


def require_active(installation: Installation) -> None:
    if installation.suspended_at:
        raise ApiError(403, "This installation has been suspended")


def _verify_jwt(hub: Hub, token: str) -> None:
    try:
        # The times are checked below, against the sandbox's clock.
        claims = decode(
            token,
            app_key(hub.app.id).public_key(),
            algorithms=["RS256"],
            options={"verify_exp": False, "verify_iat": False, "require": ["exp", "iat", "iss"]},
        )
    except InvalidTokenError:
        raise ApiError(401, "A JSON web token could not be decoded") from None
    now = hub.now().timestamp()
    if str(claims["iss"]) not in (str(hub.app.id), hub.app.client_id):
        raise ApiError(401, "'Issuer' claim ('iss') does not name this app")
    if claims["iat"] > now:
        raise ApiError(401, "'Issued at' claim ('iat') must not be in the future")
    if claims["exp"] <= now:
        raise ApiError(401, "'Expiration time' claim ('exp') must be in the future")
    if claims["exp"] > now + _LONGEST_JWT:
        raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")


def role(repo: Repository, account: Account) -> str:
    if account is repo.owner:
        return "admin"
    return repo.roles.get(account, "none" if repo.private else "read")


def has_role(repo: Repository, account: Account, least: str) -> bool:
    # A bot stands for another installed app, which can write without being a collaborator.
    is_app = account.type == "Bot" and account not in repo.roles
    return ROLES.index("write" if is_app else role(repo, account)) >= ROLES.index(least)


def association(repo: Repository, account: Account) -> str:
    if account is repo.owner:
        return "OWNER"
    return "COLLABORATOR" if account in repo.roles else "NONE"


def can_see(caller: Caller | None, repo: Repository) -> bool:
    if not repo.private:
        return True
    if caller is None or caller.app_permissions(repo) == {}:
        return False
    return bool(caller.installation) or has_role(repo, caller.account, "read")


def require(
    caller: Caller | None, repo: Repository, permission: str, least: str | None = None
) -> None:
    """Refuse a caller who may not do this.

    An installation needs `permission`, written as `issues:write`, or `a:read|b:read` where either
    will do. A user needs the role `least`, which defaults to the permission's level. A user's
    token from the app needs both.
    """
    choices = [choice.split(":") for choice in permission.split("|")]
    level = choices[0][1]
    least = least or level
    if not can_see(caller, repo):
        raise ApiError(404, "Not Found")
    if not repo.private and level == least == "read":
        return
    if caller is None:
        raise ApiError(401, "Requires authentication")
    granted = caller.app_permissions(repo)
    if granted is not None and not any(granted.get(n) in (level, "write") for n, _ in choices):
        headers = {"X-Accepted-GitHub-Permissions": "; ".join(map("=".join, choices))}
        raise ApiError(403, "Resource not accessible by integration", headers=headers)
    if caller.read_only and level == "write":
        raise ApiError(403, "Resource not accessible by personal access token")
    if not caller.installation and not has_role(repo, caller.account, least):
        raise ApiError(403, f"Must have {least} access to this repository.")
    if repo.archived and level == "write" and permission != "administration:write":
        raise ApiError(403, "Repository was archived so is read-only.")


def allows(
    caller: Caller | None, repo: Repository, permission: str, least: str | None = None
) -> bool:
    try:
        require(caller, repo, permission, least)
    except ApiError:
        return False
    return True
