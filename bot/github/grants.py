"""What the app has been granted."""

from msgspec import Struct

from bot.github.client import Client


class Grants(Struct, frozen=True):
    permissions: dict[str, str]
    events: list[str]


async def of_app(app: Client) -> Grants:
    return await app.get("/app", Grants)


async def of_installation(app: Client, installation: int) -> Grants:
    return await app.get("/app/installations/{id}", Grants, id=installation)
