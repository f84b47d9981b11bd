from dataclasses import replace

import pytest

from handlers.playground import settings_for


@pytest.fixture
def restart_with(world, monkeypatch):
    async def restart(**changes):
        def changed(*arguments):
            return replace(settings_for(*arguments), **changes)

        monkeypatch.setattr("tests.world.settings_for", changed)
        await world.restart()

    return restart
