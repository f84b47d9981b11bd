from bot.conflicts.store import Forecast
from bot.markdown import code, pulls, series

MAX_NAMED = 5


def status(pull: int, forecasts: list[Forecast]) -> str:
    each = (f"#{forecast.other(pull)} (in {_paths(forecast)})" for forecast in forecasts)
    return f"**Will conflict** with {series(each, MAX_NAMED)}, for whichever lands second."


def listing(forecasts: list[Forecast]) -> list[str]:
    return [f"- {pulls(each.pulls)} will conflict in {_paths(each)}." for each in forecasts]


def _paths(forecast: Forecast) -> str:
    return series(map(code, forecast.paths), MAX_NAMED)
