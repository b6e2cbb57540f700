"""Sends a request to a service, and follows the job."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import httpx

from passblame.errors import RequestError, SetupError
from passblame.request import Request
from service.options import options_of

JOBS = "/api/v1/jobs"
POLL_SECONDS = 0.5
# The job goes on while the API or its database restarts.
PATIENCE_SECONDS = 120


class UnavailableError(SetupError):
    """The service did not answer, but may do so later."""


class Client:
    """Raises `RequestError` with the service's own message when it refuses."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise RequestError(f"{url!r} is not an address: it must start with http:// or https://")
        if token and not (token.isascii() and token.isprintable()):
            raise RequestError("the token is not one that `passblame token create` printed")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(120, connect=10))

    def close(self) -> None:
        self._http.close()

    def submit(self, request: Request) -> dict[str, Any]:
        own_name = request.module.name if isinstance(request.module, Path) else "module"
        uploads = [("module", own_name.encode(errors="replace").decode(), request.module)]
        if request.control is not None:
            uploads.append(("control", "control", request.control))
        uploads += [("files", name, content) for name, content in request.files.items()]
        with ExitStack() as stack:

            def opened(content: str | bytes | Path) -> IO[bytes] | str | bytes:
                if isinstance(content, Path):
                    return stack.enter_context(content.open("rb"))
                return content

            parts = [(field, (name, opened(content))) for field, name, content in uploads]
            fields = {"request": json.dumps(options_of(request))}
            return self._json(self._send("POST", JOBS, files=parts, data=fields))

    def follow(self, job_id: str) -> Iterator[dict[str, Any]]:
        """Yields the job again and again, until it has finished."""
        last_heard = time.monotonic()
        while True:
            try:
                job = self._json(self._send("GET", f"{JOBS}/{job_id}"))
            except UnavailableError:
                if time.monotonic() - last_heard > PATIENCE_SECONDS:
                    raise
            else:
                last_heard = time.monotonic()
                yield job
                if job["status"] not in ("queued", "running"):
                    return
            time.sleep(POLL_SECONDS)

    def bundle(self, job_id: str) -> bytes:
        return self._send("GET", f"{JOBS}/{job_id}/bundle").content

    def _send(self, method: str, path: str, **body: Any) -> httpx.Response:
        try:
            response = self._http.request(method, self.url + path, **body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnavailableError(f"cannot reach {self.url}: {error}") from None
        if response.is_success:
            return response
        try:
            message = response.json()["error"]["message"]
        except (ValueError, KeyError, TypeError):
            message = f"{self.url} answered {response.status_code} {response.reason_phrase}"
        raise (UnavailableError if response.is_server_error else RequestError)(message)

    def _json(self, response: httpx.Response) -> dict[str, Any]:
        try:
            job = dict(response.json())
        except (ValueError, TypeError):
            job = {}
        if not {"id", "status", "url"} <= job.keys():
            raise SetupError(f"{self.url} does not answer like a passblame service")
        return job
