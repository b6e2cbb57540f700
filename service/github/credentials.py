"""Who the bot is to GitHub: the owner of a plain token, or an App that borrows tokens."""

import time
from dataclasses import dataclass
from typing import Any

import jwt
from pydantic import BaseModel

from passblame.errors import SetupError
from service.github.payloads import User
from service.github.rest import Rest, read
from service.github.settings import GitHubSettings

_TOKEN_SECONDS = 50 * 60


class _App(BaseModel):
    slug: str


class _Installation(BaseModel):
    id: int


class _Token(BaseModel):
    token: str


@dataclass(frozen=True)
class _Lent:
    token: str
    until: float


class Credentials:
    def __init__(self, settings: GitHubSettings, rest: Rest, login: str | None) -> None:
        self._settings = settings
        self._rest = rest
        self._key = None if settings.token else _private_key(settings)
        self._login = login
        self._tokens: dict[str, _Lent] = {}
        self._moved: set[str] = set()

    def login(self) -> str:
        if self._login is None and self._settings.token:
            reply = self._rest.send("GET", "user", self._settings.token.get_secret_value())
            self._login = read(reply, User).login
        elif self._login is None:
            reply = self._rest.send("GET", "app", self._app_token())
            self._login = read(reply, _App).slug + "[bot]"
        return self._login

    def token(self, repository: str) -> str:
        if self._settings.token:
            return self._settings.token.get_secret_value()
        lent = self._tokens.get(repository)
        if lent is None or time.time() > lent.until:
            lent = _Lent(self._borrow(repository), time.time() + _TOKEN_SECONDS)
            self._tokens[repository] = lent
        return lent.token

    def token_after_move(self, repository: str) -> str:
        """A token that is bound to the old name opens nothing at the new place."""
        if repository not in self._moved:
            self._moved.add(repository)
            self.forget(repository)
        return self.token(repository)

    def forget(self, repository: str) -> None:
        self._tokens.pop(repository, None)

    def _borrow(self, repository: str) -> str:
        def moved() -> str:
            self._moved.add(repository)
            return self._app_token()

        path = f"repos/{repository}/installation"
        reply = self._rest.send("GET", path, self._app_token(), token_after_move=moved)
        least: dict[str, Any] = {"permissions": {"issues": "write"}}
        if repository not in self._moved:
            least["repositories"] = [repository.split("/")[1]]
        path = f"app/installations/{read(reply, _Installation).id}/access_tokens"
        return read(self._rest.send("POST", path, self._app_token(), least), _Token).token

    def _app_token(self) -> str:
        assert self._key
        now = int(time.time())
        claims = {"iat": now - 60, "exp": now + 480, "iss": self._settings.app_id}
        return jwt.encode(claims, self._key, "RS256")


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
