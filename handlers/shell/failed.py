from bot.commands.results import ErrorKind, Failure

_EXIT_CODES = {"usage": 2, "unavailable": 3, "unauthorized": 3, "timed_out": 4}


class Failed(Exception):
    """Whatever ends a command early, be it the server's answer or something on this machine."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure

    @classmethod
    def because(cls, error: ErrorKind, message: str) -> "Failed":
        return cls(Failure(error, message=message))

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.failure.error, 1)
