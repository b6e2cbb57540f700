"""Why the service turns a caller away. A bad request is a `passblame.RequestError` instead."""

from http import HTTPStatus


class RefusedError(Exception):
    """The message is written for the caller, and `field` names the part of the request."""

    def __init__(
        self,
        status: HTTPStatus,
        message: str,
        field: str | None = None,
        *,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.field = field
        self.retry_after = retry_after
