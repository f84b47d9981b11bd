"""From what an admin chooses to the manifest that GitHub is sent."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import yaml
from yarl import URL

from bot.settings import Settings, SettingsError, api_url_of

REGISTERED_PATH = "/setup/registered"
LONGEST_NAME = 34


class Mistake(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Choices:
    name: str
    organization: str
    api_url: str
    public_url: str

    @property
    def web_url(self) -> str:
        return Settings(api_url=self.api_url).web_url

    @property
    def registration_url(self) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{self.web_url}{owner}/settings/apps/new"


def manifest() -> dict[str, Any]:
    return dict(yaml.safe_load(files("handlers").joinpath("app.yml").read_text()))


def manifest_for(choices: Choices, origin: str) -> dict[str, Any]:
    """`origin` is where the admin's browser reaches this server."""
    home = choices.public_url or origin
    # To GitHub, the two names of this machine are different addresses.
    addresses = dict.fromkeys([home, origin, origin.replace("//localhost", "//127.0.0.1", 1)])
    chosen = manifest() | {
        "name": choices.name,
        "url": home,
        "redirect_url": origin + REGISTERED_PATH,
        "callback_urls": [f"{address}/auth/callback" for address in addresses],
        "setup_url": f"{home}/",
    }
    if choices.public_url:
        chosen["hook_attributes"] = {"url": f"{home}/webhook"}
    else:
        del chosen["default_events"]  # GitHub refuses events that have nowhere to go.
    return chosen


def read_choices(form: Mapping[str, str]) -> Choices:
    name = " ".join(form["name"].split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise Mistake("name", f"Give the app a name of up to {LONGEST_NAME} characters.")
    organization = form["organization"].strip().rstrip("/").rpartition("/")[2].removeprefix("@")
    if not re.fullmatch(r"[\w-]{0,39}", organization, re.ASCII):
        raise Mistake("organization", "Give the organization's name as its address spells it.")
    github = _address("github", form["github"].strip() or "github.com")
    try:
        api_url = api_url_of(github.scheme, github.raw_authority)
    except SettingsError:
        raise Mistake("github", "Give an address such as github.example.com.") from None
    return Choices(name, organization, api_url, _public_url(form["public_url"].strip(), github))


def _public_url(text: str, github: URL) -> str:
    if not text:
        return ""
    url = _address("public_url", text)
    if url.path.rstrip("/") not in ("", "/webhook"):
        raise Mistake("public_url", "Dibs needs a host name of its own: leave out the path.")
    if _is_local(url) and not _is_local(github):
        raise Mistake("public_url", "GitHub cannot reach this. Leave it empty, and Dibs will poll.")
    return str(url.origin())


def _address(field: str, text: str) -> URL:
    try:
        url = URL(text if "://" in text else f"https://{text}")
        if url.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", url.raw_host or ""):
            return url.with_user(None)
    except ValueError:
        pass
    raise Mistake(field, "This is not a web address.")


def _is_local(url: URL) -> bool:
    try:
        return ipaddress.ip_address(url.host or "").is_loopback
    except ValueError:
        return url.host == "localhost"
