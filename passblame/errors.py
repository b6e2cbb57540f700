"""The ways in which an analysis ends without a verdict."""


class RequestError(ValueError):
    """A request that cannot be taken. The message names the cause, and `field` the part."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class SetupError(RuntimeError):
    """The machine cannot do the work, for example because a release would not download."""


class CancelledError(Exception):
    """The caller asked the analysis to stop."""


class KilledError(SetupError):
    """One of our processes was killed from outside, which says nothing about the module."""


class InternalError(Exception):
    """A bug of passblame's own, in a child process. The message is its traceback."""
