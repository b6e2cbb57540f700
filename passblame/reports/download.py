"""Downloads from GitHub's own hosts, and from nowhere else. No credential is ever sent."""

import time
from urllib.parse import urljoin

import httpx

HOSTS = frozenset(
    {
        "github.com",
        "api.github.com",
        "gist.github.com",
        "gist.githubusercontent.com",
        "objects.githubusercontent.com",
        "raw.githubusercontent.com",
    }
)
MAX_BYTES = 25 * 2**20
_MAX_REDIRECTS = 5
_MAX_REQUESTS = 40
_SECONDS = 60.0


class DownloadError(Exception):
    """The message completes the sentence "Could not fetch X: ..."."""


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

    def get(self, url: str) -> bytes:
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                self._check(httpx.URL(url))
                # An explicit `auth` keeps httpx from taking one from the URL or from .netrc.
                with self._client.stream("GET", url, auth=httpx.Auth()) as response:
                    if not response.has_redirect_location:
                        return self._body(response)
                    url = urljoin(url, response.headers["location"])
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise DownloadError(f"the connection failed ({type(error).__name__})") from None
        raise DownloadError("it redirects too often")

    def _check(self, url: httpx.URL) -> None:
        if url.scheme != "https" or url.host not in HOSTS or url.port or url.userinfo:
            where = f"{url.scheme}://{url.netloc.decode(errors='replace')}"[:80]
            raise DownloadError(f"it leads to {where}, which is not one of GitHub's hosts")
        self._requests_left -= 1
        if self._requests_left < 0 or time.monotonic() > self._deadline:
            raise DownloadError("the report's downloads take too long")

    def _body(self, response: httpx.Response) -> bytes:
        if response.status_code != 200:
            hint = " (it may be private)" * (response.status_code == 404)
            raise DownloadError(f"GitHub answered {response.status_code}{hint}")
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
            if time.monotonic() > self._deadline:
                raise DownloadError("the report's downloads take too long")
        return bytes(body)
