"""App manifests, and the reasons for which GitHub refuses one."""

import ipaddress
import re
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from yarl import URL

from bot.sandbox.errors import ApiError

Address = Annotated[str, msgspec.Meta(pattern=r"^https?://[^\s/]+\S*$")]
_LONGEST_NAME = 34
_EVENTS_BY_PERMISSION = {
    "actions": "workflow_job workflow_run",
    "administration": "branch_protection_configuration branch_protection_rule repository_ruleset",
    "checks": "check_run check_suite",
    "contents": "commit_comment create delete fork gollum push release repository_dispatch "
    "workflow_dispatch",
    "deployments": "deploy_key deployment deployment_review deployment_status",
    "discussions": "discussion discussion_comment",
    "issues": "issue_comment issue_dependencies issues milestone sub_issues",
    "members": "member membership organization team team_add",
    "merge_queues": "merge_group",
    "metadata": "installation_target label meta public repository star watch",
    "pull_requests": "issue_comment milestone pull_request pull_request_review "
    "pull_request_review_comment pull_request_review_thread",
    "statuses": "status",
    "workflows": "",
}


class Hook(msgspec.Struct, forbid_unknown_fields=True):
    url: Address  # Required even when the hook is not active.
    active: bool = True


class Manifest(msgspec.Struct, forbid_unknown_fields=True):
    url: Address
    name: str = ""
    description: str | None = None
    hook_attributes: Hook | None = None
    redirect_url: Address | None = None
    callback_urls: Annotated[list[Address], msgspec.Meta(max_length=10)] = []
    setup_url: Address | None = None
    setup_on_update: bool = False
    request_oauth_on_install: bool = False
    public: bool = False
    default_permissions: dict[str, Literal["read", "write", "admin"]] = {}
    default_events: list[str] = []

    @property
    def slug(self) -> str:
        return re.sub(r"[^a-z0-9_]+", "-", self.name.lower()).strip("-")

    @property
    def permissions(self) -> dict[str, str]:
        return {"metadata": "read", **self.default_permissions}

    @property
    def webhook_url(self) -> str | None:
        hook = self.hook_attributes
        return hook.url if hook and hook.active else None


def read_manifest(text: str | bytes, *, allow_local_webhooks: bool) -> Manifest:
    try:
        manifest = msgspec.json.decode(text, type=Manifest)
        faults = list(_faults(manifest, allow_local_webhooks))
    except ValueError as error:
        faults = [str(error)]
    if faults:
        raise ApiError(422, "\n".join(["Invalid GitHub App configuration.", *faults]))
    return manifest


def check_name(manifest: Manifest) -> None:
    """The name is judged last, since the person who registers the app can still change it."""
    if not manifest.slug:
        raise ApiError(422, "Name can't be blank")
    if len(manifest.name) > _LONGEST_NAME:
        raise ApiError(422, f"Name cannot be longer than {_LONGEST_NAME} characters")


def is_loopback(url: str) -> bool:
    host = URL(url).host or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rpartition(".")[2] == "localhost"


def _faults(manifest: Manifest, allow_local_webhooks: bool) -> Iterator[str]:
    if (url := manifest.webhook_url) and is_loopback(url) and not allow_local_webhooks:
        yield (
            "Hook url is not supported because it isn't reachable over the public Internet "
            f"({URL(url).host})"
        )
    if manifest.default_events and not manifest.hook_attributes:
        yield "Hook url cannot be blank"
    if unknown := sorted(manifest.permissions.keys() - _EVENTS_BY_PERMISSION.keys()):
        yield f"Default permissions unknown to the sandbox: {', '.join(unknown)}"
    offered = " ".join(_EVENTS_BY_PERMISSION.get(name, "") for name in manifest.permissions).split()
    if unbacked := [event for event in manifest.default_events if event not in offered]:
        yield f"Default events are not supported by permissions: {', '.join(unbacked)}"
