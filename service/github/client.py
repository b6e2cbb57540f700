"""The few things that the bot asks of GitHub."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import httpx
from pydantic import BaseModel

from service.github.credentials import Credentials
from service.github.messages import MARKER
from service.github.payloads import Comment, Happening, Issue
from service.github.rest import GitHubError, Rest, read
from service.github.settings import GitHubSettings

WRITE_INTERVAL = 1.0
"""GitHub asks for a second between writes."""
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")

T = TypeVar("T")


class _Collaborator(BaseModel):
    permissions: dict[str, bool] = {}


class _Permission(BaseModel):
    permission: str
    role_name: str = ""
    user: _Collaborator | None = None

    @property
    def may_triage(self) -> bool:
        """`permission` calls triage "read", and a custom role has a name of its own."""
        granted = self.user.permissions if self.user else {}
        by_name = self.role_name == "triage"
        return self.permission in ("admin", "write") or granted.get("triage", by_name)


class GitHub:
    def __init__(self, settings: GitHubSettings, *, login: str | None = None) -> None:
        """`login` names the account of a token that may not ask for it, such as a workflow's."""
        self.settings = settings
        self.before_request: Callable[[], None] = lambda: None
        self._rest = Rest(settings.api_url, lambda: self.before_request())
        self._credentials = Credentials(settings, self._rest, login)
        self._next_write = 0.0

    def close(self) -> None:
        self._rest.close()

    def is_maintainer(self, repository: str, user: str, association: str) -> bool:
        if association in _MAINTAINERS:
            return True
        # Someone whose membership is private arrives as a mere contributor.
        path = f"repos/{repository}/collaborators/{quote(user)}/permission"
        reply = self._if_there("GET", repository, path)
        return reply is not None and read(reply, _Permission).may_triage

    def acknowledge(self, repository: str, comment_id: int) -> None:
        path = f"repos/{repository}/issues/comments/{comment_id}/reactions"
        self._call("POST", repository, path, {"content": "eyes"})

    def comments(self, repository: str, issue: int) -> list[Comment]:
        return list(self._pages(repository, f"issues/{issue}/comments", list[Comment]))

    def comments_since(self, repository: str, since: datetime) -> Iterator[Comment]:
        """Those written or edited since then, on every issue and pull request."""
        return self._pages(repository, "issues/comments", list[Comment], since=_stamp(since))

    def issues_since(self, repository: str, since: datetime, **query: str) -> Iterator[Issue]:
        """The open issues and pull requests that have changed since then."""
        return self._pages(repository, "issues", list[Issue], since=_stamp(since), **query)

    def history(self, repository: str, issue: int) -> Iterator[Happening]:
        return self._pages(repository, f"issues/{issue}/events", list[Happening])

    def issue_of(self, repository: str, comment: Comment) -> Issue | None:
        reply = self._if_there("GET", repository, comment.issue_url)
        return None if reply is None else read(reply, Issue)

    def is_ours(self, comment: Comment) -> bool:
        """Anyone can copy the marker, so the author must match too."""
        return (
            comment.body.startswith(MARKER)
            and comment.user is not None
            and comment.user.login.lower() == self._credentials.login().lower()
        )

    def put_comment(
        self, repository: str, issue: int, body: str, *, known: int | None, create: bool = True
    ) -> int | None:
        """Makes our one comment on the issue read `body`, and returns its id. Safe to repeat."""
        edit = partial(self._if_there, "PATCH", repository, body={"body": body})
        if known is not None and edit(f"repos/{repository}/issues/comments/{known}"):
            return known
        # An earlier try may have been posted although its reply, or our record of it, was lost.
        for comment in filter(self.is_ours, self.comments(repository, issue)):
            # By its own address, because the issue may be in another repository by now.
            if comment.body == body or edit(comment.url):
                return comment.id
        if not create:
            return None
        path = f"repos/{repository}/issues/{issue}/comments"
        return read(self._call("POST", repository, path, {"body": body}), Comment).id

    def _pages(self, repository: str, path: str, shape: type[list[T]], **query: str) -> Iterator[T]:
        url: str | None = f"repos/{repository}/{path}?{urlencode({'per_page': 100, **query})}"
        while url:
            reply = self._call("GET", repository, url)
            yield from read(reply, shape)
            url = reply.links.get("next", {}).get("url")

    def _if_there(
        self, method: str, repository: str, url: str, body: dict[str, Any] | None = None
    ) -> httpx.Response | None:
        self._credentials.token(repository)  # A 404 from this says nothing about `url`.
        try:
            return self._call(method, repository, url, body)
        except GitHubError as error:
            if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                return None
            raise

    def _call(
        self, method: str, repository: str, url: str, body: dict[str, Any] | None = None
    ) -> httpx.Response:
        token = self._credentials.token(repository)
        if method != "GET":
            time.sleep(max(0.0, self._next_write - time.monotonic()))
            self._next_write = time.monotonic() + WRITE_INTERVAL
        moved = partial(self._credentials.token_after_move, repository)
        try:
            return self._rest.send(method, url, token, body, token_after_move=moved)
        except GitHubError as error:
            # The App may have been installed anew, or the repository may have a new owner.
            if not error.passing:
                self._credentials.forget(repository)
            raise


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"
