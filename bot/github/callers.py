"""What GitHub says of a token that a caller has sent."""

import httpx
from msgspec import Struct

from bot.github import news
from bot.github.client import Client
from bot.github.comments import User
from bot.github.errors import Rejected, Unavailable
from bot.github.exchange import TIMEOUT
from bot.github.remote import Remote
from bot.people import canonical_login


class _Viewer(Struct):
    viewer: User


class _Repository(Struct):
    id: int
    private: bool


async def login(client: Client) -> str:
    try:
        return (await client.get("/user", User)).canonical
    except Rejected:  # An installation's token has no user.
        viewer = (await client.query("query { viewer { login } }", _Viewer)).viewer
        return canonical_login(viewer.login, bot=True)


async def may_read(client: Client, full_name: str, id: int) -> bool:
    """Dibs's answers quote a repository's files, so to see that it exists is not enough."""
    try:
        found = await client.get("/repos/{+name}", _Repository, name=full_name)
        if found.id == id and found.private:
            await news.tips(Remote(client, *full_name.split("/")), "dibs/")  # Needs its contents.
        return found.id == id
    except Rejected:
        return False


async def may_push(http: httpx.AsyncClient, clone_url: str, token: str) -> bool:
    """The API tells only what the token's user may do. Git tells what the token may."""
    address = f"{clone_url}/info/refs?service=git-receive-pack"
    try:
        # Streamed, since the answer lists every branch and only its status matters.
        async with http.stream(
            "GET", address, auth=("x-access-token", token), timeout=TIMEOUT
        ) as response:
            status = response.status_code
    except httpx.RequestError as error:
        raise Unavailable(f"git: {type(error).__name__}") from None
    if response.is_server_error or status == httpx.codes.TOO_MANY_REQUESTS:
        raise Unavailable(f"git answered {status}")
    return status == httpx.codes.OK
