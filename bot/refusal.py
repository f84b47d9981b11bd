class Refused(Exception):
    """A request that Dibs will not carry out: why, and what to do instead. Both are Markdown."""

    def __init__(self, reason: str, next_step: str) -> None:
        super().__init__(f"{reason} {next_step}")
        self.reason = reason
        self.next_step = next_step
