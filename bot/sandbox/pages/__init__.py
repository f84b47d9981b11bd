"""What a browser sees of the sandbox."""

from bot.sandbox.pages import apps, repositories, sign_in

routes = [*apps.routes, *sign_in.routes, *repositories.routes]
