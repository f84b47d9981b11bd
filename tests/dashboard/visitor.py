"""A person at the dashboard, with a browser that runs no script."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from html.parser import HTMLParser

import httpx

ROOT = "/r/acme/shop"


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.html, self.headers = response.status_code, response.text, response.headers
        self.tags, self.buttons, self._words = [], {}, []
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        if tag == "form":
            self._form = attributes["action"], {}
        elif tag == "input" and attributes.get("type") == "hidden":
            self._form[1].setdefault(attributes["name"], []).append(attributes["value"])
        elif tag == "button" and "aria-label" in attributes and "id" not in attributes:
            self.buttons[attributes["aria-label"]] = self._form

    def handle_data(self, data):
        self._words.append(data)

    @property
    def csrf(self):
        return next(each["value"] for _, each in self.tags if each.get("name") == "csrf")


@dataclass
class Visitor:
    world: object
    http: httpx.AsyncClient

    async def callback(self, login, next="/"):
        """The address that GitHub sends the person back to."""
        away = await self.http.get(f"{self.world.server.url}/auth/login", params={"next": next})
        return self.world.github.authorize(away.headers["Location"], login)

    async def sign_in(self, login, next="/"):
        return await self.http.get(await self.callback(login, next))

    async def open(self, path="", root=ROOT):
        return Page(await self.http.get(self.world.server.url + root + path))

    async def post(self, path, fields):
        response = await self.http.post(self.world.server.url + path, data=fields)
        await self.world.settle()
        return Page(response)

    async def press(self, label, on=""):
        return await self.post(*(await self.open(on)).buttons[label])

    async def submit(self, command, **fields):
        return await self.post(f"{ROOT}/do/{command}", {"csrf": (await self.open()).csrf, **fields})

    @asynccontextmanager
    async def listening(self):
        async with self.http.stream("GET", f"{self.world.server.url}{ROOT}/live") as response:
            yield (line.removeprefix("data: ") async for line in response.aiter_lines() if line)
