"""Downloads from GitHub's own hosts, and from nowhere else. No credential is ever sent."""

import math
import time
from http import HTTPStatus
from urllib.parse import urljoin

import httpx

HOSTS = frozenset(
    {
        "github.com",
        "api.github.com",
        "codeload.github.com",
        "gist.github.com",
        "gist.githubusercontent.com",
        "objects.githubusercontent.com",
        "raw.githubusercontent.com",
    }
)
MAX_BYTES = 25 * 2**20
_MAX_REDIRECTS = 5
_MAX_REQUESTS = 60
_SECONDS = 60.0
WAITS = (0.5, 2.0)
"""Before each further try, after an error of the server or the connection."""
_LONGEST_PAUSE = 3600


class DownloadError(Exception):
    """The message completes the sentence "Could not fetch X: ..."."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _HiccupError(DownloadError):
    """The very next try may work."""


def rate_limit_pause(reply: httpx.Response, text: str = "") -> float | None:
    """How long a rate limit asks us to wait, in the order that GitHub's guide gives."""
    if reply.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    after, reset = (reply.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return min(float(after), _LONGEST_PAUSE)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return min(max(float(reset) - time.time(), 0) + 1, _LONGEST_PAUSE)
    limited = reply.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in text
    return 60 if limited else None


class Downloader:
    """One report's downloads, which share the caps on bytes, requests and time."""

    def __init__(self, transport: httpx.BaseTransport | None = None) -> None:
        # Bodies are read raw, so that no server can have us inflate one.
        headers = {"User-Agent": "passblame", "Accept-Encoding": "identity"}
        self._client = httpx.Client(transport=transport, headers=headers, timeout=15)
        self._bytes_left = MAX_BYTES
        self._requests_left = _MAX_REQUESTS
        self._deadline = time.monotonic() + _SECONDS

    def close(self) -> None:
        self._client.close()

    def get(self, url: str, *, tries: int | None = None) -> bytes:
        for wait in WAITS[: tries and tries - 1]:
            try:
                return self._get(url)
            except _HiccupError:
                if time.monotonic() + wait > self._deadline:
                    raise
                time.sleep(wait)
        return self._get(url)

    def _get(self, url: str) -> bytes:
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                self._check(httpx.URL(url))
                # An explicit `auth` keeps httpx from taking one from the URL or from .netrc.
                with self._client.stream("GET", url, auth=httpx.Auth()) as response:
                    if not response.has_redirect_location:
                        return self._body(response)
                    url = urljoin(url, response.headers["location"])
        except httpx.HTTPError as error:
            raise _HiccupError(f"the connection failed ({type(error).__name__})", 0) from None
        except (httpx.InvalidURL, ValueError):
            raise DownloadError("its address cannot be read") from None
        raise DownloadError("it redirects too often")

    def _check(self, url: httpx.URL) -> None:
        if url.scheme != "https" or url.host not in HOSTS or url.port or url.userinfo:
            where = f"{url.scheme}://{url.netloc.decode(errors='replace')}"[:80]
            raise DownloadError(f"it leads to {where}, which is not one of GitHub's hosts")
        self._requests_left -= 1
        if self._requests_left < 0:
            raise DownloadError(f"a report's files may take {_MAX_REQUESTS} requests in all")
        self._check_time()

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise DownloadError("the report's downloads take too long", 0)

    def _body(self, response: httpx.Response) -> bytes:
        if response.status_code != 200:
            raise _failure(response)
        too_large = DownloadError(f"a report's files may take {MAX_BYTES >> 20} MB in all")
        length = response.headers.get("content-length", "")
        if length.isdigit() and int(length) > self._bytes_left:
            raise too_large
        if response.headers.get("content-encoding", "identity") != "identity":
            raise DownloadError("it came in an encoding that was not asked for")
        body = bytearray()
        for chunk in response.iter_raw():
            body += chunk
            self._bytes_left -= len(chunk)
            if self._bytes_left < 0:
                raise too_large
            self._check_time()
        return bytes(body)


def _failure(response: httpx.Response) -> DownloadError:
    answered = f"GitHub answered {response.status_code}"
    if (pause := rate_limit_pause(response)) is not None:
        limit = f"its limit on requests without a token lifts in {math.ceil(pause / 60)} min"
        return DownloadError(f"{answered} ({limit})", pause)
    if response.is_server_error:
        return _HiccupError(f"{answered} (a later try may work)", 0)
    # What is private gives 404, so a 403 is a limit that does not name itself.
    if response.status_code == HTTPStatus.FORBIDDEN:
        return DownloadError(f"{answered} (a later try may work)", 0)
    hint = " (it may be private)" * (response.status_code == HTTPStatus.NOT_FOUND)
    return DownloadError(answered + hint)
