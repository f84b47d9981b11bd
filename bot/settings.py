"""The server's settings, from the environment, under Probot's names."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import platformdirs
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key


class SettingsError(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    app_id: str = ""
    private_key: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    public_url: str = ""
    api_url: str = "https://api.github.com"
    database_url: str = field(default="", repr=False)
    host: str = "127.0.0.1"
    port: int = 3000
    git_cache: Path = field(default_factory=lambda: platformdirs.user_cache_path("dibs") / "git")
    paced: bool = True
    creates_labels: bool = True
    metrics_token: str = field(default="", repr=False)

    @property
    def mode(self) -> Literal["webhooks", "polling"]:
        """Without a secret no delivery can be trusted, so Dibs has to ask."""
        return "webhooks" if self.webhook_secret else "polling"

    @property
    def web_url(self) -> str:
        """Where people sign in to this GitHub."""
        is_dotcom = self.api_url == Settings.api_url
        return "https://github.com" if is_dotcom else self.api_url.removesuffix("/api/v3")


def from_environment(environment: Mapping[str, str]) -> Settings:
    def read(name: str, default: object = "") -> str:
        return environment.get(name, "").strip() or str(default)

    app_id, private_key = (
        read("APP_ID"),
        _private_key(read("PRIVATE_KEY"), read("PRIVATE_KEY_PATH")),
    )
    if bool(app_id) != bool(private_key):
        raise SettingsError("Set both APP_ID and PRIVATE_KEY (or PRIVATE_KEY_PATH), or neither.")
    port = read("PORT", Settings.port)
    if not port.isdecimal() or int(port) > 65535:
        raise SettingsError(f"PORT must be a number from 0 to 65535, not {port!r}.")
    return Settings(
        app_id=app_id,
        private_key=private_key,
        webhook_secret=read("WEBHOOK_SECRET"),
        client_id=read("GITHUB_CLIENT_ID"),
        client_secret=read("GITHUB_CLIENT_SECRET"),
        public_url=read("PUBLIC_URL").rstrip("/"),
        api_url=api_url_of(read("GHE_PROTOCOL", "https").lower(), read("GHE_HOST")),
        database_url=read("DATABASE_URL"),
        host=read("HOST", Settings.host),
        port=int(port),
        metrics_token=read("METRICS_TOKEN"),
    )


def as_environment(settings: Settings) -> dict[str, str]:
    """The app's credentials, in values that need no quotes in a shell or an env file."""
    github = urlsplit(settings.web_url)
    variables = {
        "APP_ID": settings.app_id,
        "PRIVATE_KEY": base64.b64encode(settings.private_key.encode()).decode(),
        "WEBHOOK_SECRET": settings.webhook_secret,
        "GITHUB_CLIENT_ID": settings.client_id,
        "GITHUB_CLIENT_SECRET": settings.client_secret,
        "PUBLIC_URL": settings.public_url,
    }
    if settings.api_url != Settings.api_url:
        variables |= {"GHE_HOST": github.netloc, "GHE_PROTOCOL": github.scheme}
    return {name: value for name, value in variables.items() if value}


def api_url_of(protocol: str, host: str) -> str:
    if host.lower() in ("", "github.com", "www.github.com", "api.github.com"):
        return Settings.api_url
    if not re.fullmatch(r"[\w.-]+(:[0-9]{1,5})?", host):
        raise SettingsError("GHE_HOST is a host name alone, such as github.example.com.")
    if protocol not in ("https", "http"):
        raise SettingsError(f"GHE_PROTOCOL must be https or http, not {protocol!r}.")
    return f"{protocol}://{host}/api/v3"


def _private_key(value: str, path: str) -> str:
    """The key as PEM. Probot also takes it in base64, or with `\\n` for its line ends."""
    if not value and not path:
        return ""
    try:
        text = value or Path(path).expanduser().read_text("utf-8-sig")
        pem = text.replace("\\n", "\n") if "-----BEGIN" in text else base64.b64decode(text).decode()
        if isinstance(load_pem_private_key(pem.encode(), password=None), RSAPrivateKey):
            return pem
    except OSError as error:
        raise SettingsError(f"PRIVATE_KEY_PATH: cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError):
        pass
    name = "PRIVATE_KEY" if value else "PRIVATE_KEY_PATH"
    raise SettingsError(f"{name} does not hold the app's private key (a .pem file).")
