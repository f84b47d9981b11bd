"""One request: who makes it, what they may see, and the page that answers it."""

import hmac
from contextlib import AsyncExitStack
from dataclasses import dataclass
from http import HTTPStatus

from aiohttp import web
from multidict import MultiDict

from bot.app import App
from bot.commands.call import Call
from bot.feed import Feed
from bot.people import Agent
from bot.repo import Repo
from bot.settings import Settings
from bot.tokens import Token, Tokens
from handlers.dashboard import rendering, sessions
from handlers.dashboard.sessions import Cookie, Session

MAX_FORM = 64 * 1024


class SignedOut(Exception):
    pass


class Problem(Exception):
    """It becomes a page. `advice` is Markdown."""

    def __init__(self, status: HTTPStatus, title: str, advice: str) -> None:
        self.status, self.title, self.advice = status, title, advice


@dataclass(frozen=True)
class Viewer:
    login: str
    token: Token
    session: Session

    def call(self, repo: Repo) -> Call:
        return Call(repo, self.login, Agent(self.login), bearer=self.token)


@dataclass
class Visit:
    tokens: Tokens
    feed: Feed
    settings: Settings
    request: web.Request
    exits: AsyncExitStack  # Left when the answer is complete.
    _viewer: Viewer | None = None
    _is_guest: bool = True

    @property
    def app(self) -> App:
        return self.tokens.app

    @property
    def cookie(self) -> Cookie[Session]:
        return Cookie(self.app, self.settings, "session", Session, sessions.LIFE)

    async def viewer(self) -> Viewer:
        session = self.cookie.read(self.request)
        if session is None or not await sessions.stands(self.app, session):
            raise SignedOut
        token = Token(self.tokens, session.token)
        if (login := await token.login()) is None:
            raise SignedOut
        self._viewer = Viewer(login, token, session)
        return self._viewer

    async def admit(self) -> tuple[Viewer, Repo]:
        viewer, repo = await self.check()
        serving = self.tokens.serving(viewer.token, viewer.login, repo)
        self._is_guest = await self.exits.enter_async_context(serving)
        return viewer, repo

    async def check(self) -> tuple[Viewer, Repo]:
        """It looks afresh each time, so a live page can ask again."""
        viewer = await self.viewer()
        repo = await viewer.token.readable("{owner}/{repo}".format_map(self.request.match_info))
        if repo is None:
            raise Problem(
                HTTPStatus.NOT_FOUND,
                "No such repository",
                "Dibs is not installed on it, or you may not read it.",
            )
        return viewer, repo

    async def form(self, session: Session) -> MultiDict[str]:
        """The fields that were filled in, if the form came from one of this session's pages."""
        try:
            posted = await self.request.clone(client_max_size=MAX_FORM).post()
        except (ValueError, LookupError):
            raise Problem(HTTPStatus.BAD_REQUEST, "That is not a form", "Use a button.") from None
        fields = MultiDict(
            (name, text.strip())
            for name, text in posted.items()
            if isinstance(text, str) and text.strip()
        )
        sent = fields.popone("csrf", "")
        if not (sent.isascii() and hmac.compare_digest(sent, session.csrf)):
            raise Problem(
                HTTPStatus.FORBIDDEN,
                "Nothing was done",
                "That form did not come from your dashboard. Reload the page, and try again.",
            )
        return fields

    def page(
        self, template: str, repo: Repo | None = None, status: int = 200, **values: object
    ) -> web.Response:
        name = repo.record.full_name if repo else ""
        text = rendering.render(
            template,
            viewer=self._viewer,
            is_guest=self._is_guest,
            repo=repo.record if repo else None,
            root=f"/r/{name}",
            github=f"{self.settings.web_url}/{name}",
            url=self.request.rel_url,
            now=self.app.clock.now(),
            **values,
        )
        return web.Response(text=text, status=status, content_type="text/html")
