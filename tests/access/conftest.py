import pytest

from tests.access.scene import Scene


@pytest.fixture
async def scene(world, tls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    # With no token of its own, the shell would ask `gh` for the developer's.
    monkeypatch.setattr("handlers.shell.subprocesses.answer", lambda *words: "")
    # `dibs watch` ends after its first answer.
    monkeypatch.setattr("handlers.shell.commands.deadline_of", lambda command: 0)
    # Each MCP client would check every tool's schema anew, and slowly. It still checks the answers.
    monkeypatch.setattr("jsonschema.Draft202012Validator.check_schema", lambda schema: None)
    scene = Scene(world, tls)
    await scene.set()
    return scene
