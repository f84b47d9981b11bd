"""What a remote's address says: the repository, and whether the token may go there."""

import re
from dataclasses import dataclass

from handlers.shell import settings, subprocesses
from handlers.shell.transport import LOOPBACK

REPOSITORY = re.compile(r"[\w-][\w.-]*/(?!\.+$)[\w.-]+", re.ASCII)

_HOST = r"(?:[^/?#]*@)?(?P<host>\w[\w.-]*|\[[0-9a-f:]+\])"
_URL = re.compile(rf"(?P<scheme>[a-z+]+)://{_HOST}(?P<port>:[0-9]+)?/(?P<path>.+)", re.IGNORECASE)
_SCP = re.compile(rf"{_HOST}:/?(?P<path>.+)")


@dataclass(frozen=True)
class Origin:
    scheme: str
    host: str
    port: str  # With its colon.
    repository: str

    @classmethod
    def parse(cls, url: str) -> "Origin | None":
        found = (_URL if "://" in url else _SCP).fullmatch(url.strip())
        if found is None:
            return None
        parts = found.groupdict("")
        repository = parts["path"].rstrip("/").removesuffix(".git")
        if not REPOSITORY.fullmatch(repository):
            return None
        scheme = parts.get("scheme", "ssh").lower()
        return cls(scheme, parts["host"].lower(), parts.get("port", ""), repository)

    @property
    def site(self) -> str:
        return f"{self.scheme}://{self.host}{self.port}"

    @property
    def takes_token(self) -> bool:
        """Whether git may offer the token to this very address."""
        if self.host.strip("[]") in LOOPBACK:
            return self.scheme in ("http", "https")
        return self.scheme == "https" and _is_own_github(self.host)

    def api_urls(self) -> tuple[str, str] | None:
        """REST's and GraphQL's. Anyone can host a remote, so only the user's own GitHub has any."""
        host = self.host
        if "ssh" in self.scheme and not _is_own_github(host):
            host = _behind_alias(host)
        if not _is_own_github(host):  # Loopback takes it all the same, for the sandbox.
            return _server_urls(self.site) if self.takes_token else None
        own = settings.github_host()
        if own == settings.GITHUB or own.endswith(".ghe.com"):
            return f"https://api.{own}", f"https://api.{own}/graphql"
        return _server_urls(self.site if self.takes_token else f"https://{own}")


def _server_urls(site: str) -> tuple[str, str]:
    return f"{site}/api/v3", f"{site}/api/graphql"


def _is_own_github(host: str) -> bool:
    own = settings.github_host().partition(":")[0]
    return host == own or (own == settings.GITHUB and host in (f"ssh.{own}", f"www.{own}"))


def _behind_alias(host: str) -> str:
    found = re.search(r"^hostname (\S+)$", subprocesses.answer("ssh", "-G", host), re.MULTILINE)
    return found[1].lower() if found else host
