"""One request to GitHub's REST API, with its redirects. Retrying is up to the caller."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from passblame.reports.download import rate_limit_pause

_MOST_REDIRECTS = 5

T = TypeVar("T")


class GitHubError(Exception):
    """`status` is None where there was no usable reply, and `pause` is set by a rate limit."""

    def __init__(self, message: str, status: int | None = None, pause: float | None = None):
        super().__init__(message)
        self.status = status
        self.pause = pause

    @property
    def passing(self) -> bool:
        """Whether waiting alone should help."""
        return self.status is None or self.status >= 500 or self.pause is not None


class Rest:
    def __init__(self, api_url: str, before_request: Callable[[], None]) -> None:
        self._root = f"{api_url}/"
        self._before_request = before_request
        headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "passblame",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self._http = httpx.Client(headers=headers, timeout=10)

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        url: str,
        token: str,
        body: dict[str, Any] | None = None,
        *,
        token_after_move: Callable[[], str] | None = None,
    ) -> httpx.Response:
        """`url` is a path below the API's root, or an address that GitHub gave.

        httpx's own following would turn a POST into a GET at a 301, and report success.
        """
        url = url if "://" in url else self._root + url
        for _ in range(_MOST_REDIRECTS + 1):
            reply = self._request(method, url, token, body)
            if reply.next_request is None:
                break
            url = str(reply.next_request.url)
            token = token_after_move() if token_after_move else token
            if reply.status_code == HTTPStatus.SEE_OTHER:
                method, body = "GET", None
        if not reply.is_success:
            message = f"{method} {url}: {reply.status_code} {reply.text[:200]}"
            raise GitHubError(message, reply.status_code, rate_limit_pause(reply, reply.text))
        return reply

    def _request(
        self, method: str, url: str, token: str, body: dict[str, Any] | None
    ) -> httpx.Response:
        if not url.lower().startswith(self._root.lower()):
            message = f"{method} {url[:200]}: the token is sent only to {self._root}"
            raise GitHubError(message, HTTPStatus.MISDIRECTED_REQUEST)
        self._before_request()
        try:
            headers = {"Authorization": f"Bearer {token}"}
            return self._http.request(method, url, json=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise GitHubError(f"{method} {url}: no reply ({type(error).__name__})") from None


def read(reply: httpx.Response, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_json(reply.content)
    except ValidationError:
        raise GitHubError(f"the reply to {reply.url.path} cannot be read") from None
