"""The few calls of GitHub's REST API that the bot makes. Retrying is up to the caller."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import jwt
from pydantic import BaseModel, TypeAdapter, ValidationError

from passblame.errors import SetupError
from service.github.messages import MARKER
from service.github.settings import GitHubSettings

WRITE_INTERVAL = 1.0
"""GitHub asks for a second between writes."""
_TOKEN_SECONDS = 50 * 60
_LONGEST_PAUSE = 3600
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")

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


class _Account(BaseModel):
    login: str


class Comment(BaseModel):
    id: int
    body: str = ""
    user: _Account | None = None


class _App(BaseModel):
    slug: str


class _Installation(BaseModel):
    id: int


class _Token(BaseModel):
    token: str


class _Permission(BaseModel):
    permission: str
    role_name: str = ""


@dataclass(frozen=True)
class _Lent:
    token: str
    until: float


class GitHub:
    def __init__(self, settings: GitHubSettings, *, login: str | None = None) -> None:
        """`login` names the account of a token that may not ask for it, such as a workflow's."""
        self.before_request: Callable[[], None] = lambda: None
        self._settings = settings
        self._key = None if settings.token else _private_key(settings)
        self._login = login
        self._tokens: dict[str, _Lent] = {}
        self._next_write = 0.0
        headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "passblame",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self._http = httpx.Client(base_url=settings.api_url, headers=headers, timeout=10)

    def close(self) -> None:
        self._http.close()

    def is_maintainer(self, repository: str, user: str, association: str) -> bool:
        if association in _MAINTAINERS:
            return True
        # Someone whose membership is private arrives as a mere contributor.
        try:
            reply = self._call("GET", repository, f"collaborators/{quote(user)}/permission")
        except GitHubError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return False
            raise
        granted = _read(reply, _Permission)
        return granted.permission in ("admin", "write") or granted.role_name == "triage"

    def acknowledge(self, repository: str, comment_id: int) -> None:
        path = f"issues/comments/{comment_id}/reactions"
        self._call("POST", repository, path, {"content": "eyes"})

    def own_comments(self, repository: str, issue: int) -> list[Comment]:
        """Anyone can copy the marker, so the author must match too."""
        return [
            comment
            for comment in self._comments(repository, issue)
            if comment.body.startswith(MARKER)
            and comment.user is not None
            and comment.user.login.lower() == self._own_login().lower()
        ]

    def put_comment(
        self, repository: str, issue: int, body: str, *, known: int | None, create: bool = True
    ) -> int | None:
        """Makes our one comment on the issue read `body`, and returns its id. Safe to repeat."""
        if known is not None and self._edit(repository, known, body):
            return known
        # An earlier try may have been posted although its reply, or our record of it, was lost.
        for comment in self.own_comments(repository, issue):
            if comment.body == body or self._edit(repository, comment.id, body):
                return comment.id
        if not create:
            return None
        reply = self._call("POST", repository, f"issues/{issue}/comments", {"body": body})
        return _read(reply, Comment).id

    def _edit(self, repository: str, comment_id: int, body: str) -> bool:
        """False if someone has deleted the comment."""
        try:
            self._call("PATCH", repository, f"issues/comments/{comment_id}", {"body": body})
        except GitHubError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return False
            raise
        return True

    def _comments(self, repository: str, issue: int) -> Iterator[Comment]:
        reply = self._call("GET", repository, f"issues/{issue}/comments?per_page=100")
        yield from _read(reply, list[Comment])
        while following := reply.links.get("next", {}).get("url"):
            if not following.startswith(f"{self._settings.api_url}/"):
                raise GitHubError("the next page of comments is on another host")
            reply = self._send("GET", following, self._token(repository))
            yield from _read(reply, list[Comment])

    def _own_login(self) -> str:
        if self._login is None and self._settings.token:
            reply = self._send("GET", "/user", self._settings.token.get_secret_value())
            self._login = _read(reply, _Account).login
        elif self._login is None:
            self._login = _read(self._send("GET", "/app", self._app_token()), _App).slug + "[bot]"
        return self._login

    def _app_token(self) -> str:
        assert self._key
        now = int(time.time())
        claims = {"iat": now - 60, "exp": now + 480, "iss": self._settings.app_id}
        return jwt.encode(claims, self._key, "RS256")

    def _token(self, repository: str) -> str:
        if self._settings.token:
            return self._settings.token.get_secret_value()
        lent = self._tokens.get(repository)
        if lent is None or time.time() > lent.until:
            reply = self._send("GET", f"/repos/{repository}/installation", self._app_token())
            path = f"/app/installations/{_read(reply, _Installation).id}/access_tokens"
            least = {"repositories": [repository.split("/")[1]], "permissions": {"issues": "write"}}
            token = _read(self._send("POST", path, self._app_token(), least), _Token).token
            lent = self._tokens[repository] = _Lent(token, time.time() + _TOKEN_SECONDS)
        return lent.token

    def _call(
        self, method: str, repository: str, path: str, body: dict[str, Any] | None = None
    ) -> httpx.Response:
        token = self._token(repository)
        if method != "GET":
            time.sleep(max(0.0, self._next_write - time.monotonic()))
            self._next_write = time.monotonic() + WRITE_INTERVAL
        return self._send(method, f"/repos/{repository}/{path}", token, body)

    def _send(
        self, method: str, url: str, token: str, body: dict[str, Any] | None = None
    ) -> httpx.Response:
        self.before_request()
        try:
            headers = {"Authorization": f"Bearer {token}"}
            reply = self._http.request(method, url, json=body, headers=headers)
        except httpx.HTTPError as error:
            raise GitHubError(f"{method} {url}: no reply ({type(error).__name__})") from None
        if reply.status_code == HTTPStatus.UNAUTHORIZED:
            self._tokens.clear()
        if not reply.is_success:
            message = f"{method} {url}: {reply.status_code} {reply.text[:200]}"
            raise GitHubError(message, reply.status_code, _pause(reply))
        return reply


def _read(reply: httpx.Response, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_json(reply.content)
    except ValidationError:
        raise GitHubError(f"the reply to {reply.url.path} cannot be read") from None


def _pause(reply: httpx.Response) -> float | None:
    """How long a rate limit asks us to wait, in the order that GitHub's guide gives."""
    if reply.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    after, reset = (reply.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return min(float(after), _LONGEST_PAUSE)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return min(max(float(reset) - time.time(), 0) + 1, _LONGEST_PAUSE)
    limited = reply.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in reply.text
    return 60 if limited else None


def _private_key(settings: GitHubSettings) -> str:
    if not settings.app_id or not (settings.private_key or settings.private_key_file):
        raise SetupError(
            "the issue bot needs PASSBLAME_GITHUB_APP_ID with PASSBLAME_GITHUB_PRIVATE_KEY_FILE, "
            "or else PASSBLAME_GITHUB_TOKEN"
        )
    try:
        if settings.private_key:
            # A .env file holds it on one line.
            key = settings.private_key.get_secret_value().replace("\\n", "\n")
        else:
            key = settings.private_key_file.read_text() if settings.private_key_file else ""
        jwt.encode({}, key, "RS256")
    except OSError as error:
        raise SetupError(f"cannot read {settings.private_key_file}: {error.strerror}") from None
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise SetupError("the GitHub App's private key is not an RSA key in PEM form") from None
    return key
