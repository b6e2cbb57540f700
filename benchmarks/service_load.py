"""Sends many jobs at once, and checks that every one of them finishes.

Submit latency is shown beside that of /healthz under the same load, in the same run. Without
--url, it starts `passblame serve`; and if PASSBLAME_BROKER_URL is set, two workers as well.
"""

import argparse
import http.client
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

JOBS = "/api/v1/jobs"
PASSBLAME = Path(sys.executable).with_name("passblame")


@dataclass(frozen=True)
class Api:
    """A connection for each call. A pooling client's own overhead would swamp /healthz."""

    url: str
    token: str

    def call(self, path: str, body: object = None) -> Any:
        address = urlsplit(self.url)
        secure = address.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        with closing(connect(address.netloc, timeout=300)) as connection:
            method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, path, data, headers)
            response = connection.getresponse()
            if response.status >= 300:
                sys.exit(f"{method} {path}: {response.status} {response.read().decode()}")
            return json.load(response)

    def submit(self) -> str:
        # A name of its own, so that no stored verdict can be reused.
        module = f"func.func @f{secrets.token_hex(8)}(%x: i32) -> i32 {{\n  return %x : i32\n}}\n"
        return str(self.call(JOBS, {"module": module})["id"])


def timed(count: int, at_once: int, call: Callable[[], Any]) -> tuple[list[float], list[Any]]:
    together = threading.Barrier(at_once)

    def once(_: int) -> tuple[float, Any]:
        together.wait()
        start = time.perf_counter()
        result = call()
        return time.perf_counter() - start, result

    with ThreadPoolExecutor(at_once) as pool:
        pairs = list(pool.map(once, range(count)))
    return [seconds for seconds, _ in pairs], [result for _, result in pairs]


def compare(api: Api, count: int, at_once: int) -> list[str]:
    health, _ = timed(count, at_once, lambda: api.call("/healthz"))
    submit, ids = timed(count, at_once, api.submit)
    for name, measure in (("median", statistics.median), ("slowest", max)):
        ours, floor = measure(submit) * 1000, measure(health) * 1000
        print(
            f"{count} calls, {at_once} at a time, {name}: "
            f"submit {ours:.0f} ms, /healthz {floor:.1f} ms, ratio {ours / floor:.1f}",
            flush=True,
        )
    return ids


def finished(api: Api, ids: list[str], patience: float) -> list[dict[str, Any]]:
    jobs = []
    deadline = time.monotonic() + patience
    for job_id in ids:
        while (job := api.call(f"{JOBS}/{job_id}"))["status"] in ("queued", "running"):
            if time.monotonic() > deadline:
                break
            time.sleep(1)
        jobs.append(job)
    return jobs


def start_service(stack: ExitStack) -> Api:
    data = ["--data-dir", stack.enter_context(tempfile.TemporaryDirectory())]

    def start(*args: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [PASSBLAME, *args, *data], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        stack.enter_context(process)
        stack.callback(process.terminate)
        return process

    name = f"benchmark-{secrets.token_hex(4)}"
    token = subprocess.check_output([PASSBLAME, "token", "create", name, *data], text=True)
    stack.callback(lambda: subprocess.check_output([PASSBLAME, "token", "revoke", name, *data]))
    if os.environ.get("PASSBLAME_BROKER_URL"):
        for _ in range(2):
            start("worker", "--concurrency", "1")
    server = start("serve", "--port", "0")
    assert server.stdout is not None
    return Api(server.stdout.readline().split()[-1], token.strip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--url", help="a running service; its token is read from PASSBLAME_TOKEN")
    parser.add_argument("--patience", type=float, default=3600, metavar="SECONDS")
    args = parser.parse_args()

    with ExitStack() as stack:
        api = Api(args.url, os.getenv("PASSBLAME_TOKEN", "")) if args.url else start_service(stack)
        finished(api, [api.submit()], args.patience)  # Everything has started once this is done.
        start = time.monotonic()
        ids = compare(api, args.jobs, args.jobs)
        jobs = finished(api, ids, args.patience)
        seconds = time.monotonic() - start
        finished(api, compare(api, 10, 1), args.patience)

    done = [job for job in jobs if job["status"] == "done"]
    print(f"{len(done)} of {len(ids)} jobs done in {seconds:.0f} s")
    print("statuses:", dict(Counter(job["status"] for job in jobs)))
    print("outcomes:", dict(Counter(job["verdict"]["outcome"] for job in done)))
    print("attempts:", dict(Counter(job["attempts"] for job in jobs)))
    return 0 if len({job["id"] for job in done}) == args.jobs else 1


if __name__ == "__main__":
    sys.exit(main())
