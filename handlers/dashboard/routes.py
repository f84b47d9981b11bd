from aiohttp import web

from bot.app import App
from bot.feed import Feed
from bot.settings import Settings


def add_to(application: web.Application, app: App, feed: Feed, settings: Settings) -> None:
    pass
