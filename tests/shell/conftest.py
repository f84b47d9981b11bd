import os
import socket

import pytest

from tests.shell.terminal import Shell


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with no settings, no token and no credential helper."""
    for name in list(os.environ):
        if name.startswith(("DIBS_", "GH_", "GITHUB_", "GIT_", "XDG_")) and name != "DIBS_RECORD":
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture
async def shell(world, home, monkeypatch):
    monkeypatch.setenv("DIBS_URL", world.server.url)
    monkeypatch.setenv("GH_TOKEN", world.writer.user.token)
    await Shell(world, home).git(
        "clone", "-q", "--single-branch", world.repository.clone_url, "my shop"
    )
    return Shell(world, home / "my shop")


@pytest.fixture
def dead_url():
    """A port of our own, on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
