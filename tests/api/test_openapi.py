import asyncio

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import positive_data_acceptance

from handlers.api import contract


async def test_the_api_keeps_to_its_description(world, monkeypatch):
    monkeypatch.setattr("bot.commands.conversation.HOLD_SECONDS", 0)
    headers = {"Authorization": f"Bearer {world.github.add_token('admin')}"}
    statuses = set()

    def fuzz():
        schema = schemathesis.openapi.from_url(f"{world.server.url}{contract.ROOT}/openapi.json")
        schema.validate()
        for operation in schema.get_all_operations():

            @settings(
                max_examples=5,
                derandomize=True,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(
                operation.ok().as_strategy(
                    GenerationMode.POSITIVE, path_parameters={"owner": "acme", "repo": "shop"}
                )
            )
            def check(case):
                # No schema can say which strings are durations, globs or tasks.
                response = case.call_and_validate(
                    headers=headers, excluded_checks=[positive_data_acceptance]
                )
                statuses.add(response.status_code)

            check()

    await asyncio.to_thread(fuzz)
    await world.settle()

    assert statuses >= {200, 400, 409}
