"""Asking the sandbox's GraphQL endpoint."""


async def ask(client, query, **variables):
    return await client.ok("POST", "/graphql", query=query, variables=variables)


async def try_reading(client, fields):
    return await ask(client, f'{{ repository(owner: "acme", name: "shop") {{ {fields} }} }}')


async def read(client, fields):
    answer = await try_reading(client, fields)
    assert "errors" not in answer
    return answer["data"]["repository"]


async def read_pull(client, number, fields):
    return (await read(client, f"pullRequest(number: {number}) {{ {fields} }}"))["pullRequest"]


def error_types(answer):
    return [error.get("type") for error in answer["errors"]]
