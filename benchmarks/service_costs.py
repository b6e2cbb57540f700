"""What large requests, long reports and many stored jobs cost the service. Linux only.

Each request goes to a new `passblame serve`, which also runs its job. The figures are the growth
of that process's peak memory, as a ratio to the request's size, and the slowest answer of /healthz
meanwhile. The report reader is set against splitting the same text into words, and the pages with
many jobs against the same pages with a hundredth of them, in CPU time.
"""

import argparse
import json
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from fastapi.testclient import TestClient
from sqlalchemy import insert

from passblame.model.fault import Fault
from passblame.model.findings import Kind
from passblame.reports import read_report
from passblame.verdict import Outcome
from service import sweeper
from service.app import create_app, open_service
from service.settings import Settings
from service.store import jobs, schema
from service.store.tables import Job

JOBS = "/api/v1/jobs"
FILTERS = (
    "status=failed",
    "status=done",
    "mark=wrong",
    "mark=none",
    "release=3.9.0",
    "outcome=pass_failed",
    "pass=iree-some-pass-7",
)
TRIAGE = ("/triage", *(f"/triage?{each}" for each in FILTERS))
PASSBLAME = Path(sys.executable).with_name("passblame")
MODULE = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n  return %x : tensor<?xf32>\n}\n"
LOG_LINE = (
    "[ 12%] runtime/src/iree/hal/buffer.c:582: OUT_OF_RANGE; attempted to access (offset=0)\n"
)


def requests(size: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    def as_json(**fields: object) -> dict[str, Any]:
        body = json.dumps({"module": MODULE} | fields, separators=(",", ":"))
        return {"content": body, "headers": {"Content-Type": "application/json"}}

    def as_form(**fields: str | bytes) -> dict[str, Any]:
        return {"files": {name: (None, value) for name, value in fields.items()}}

    values = f"{size // 2}xf32=" + "1 " * (size // 2)
    yield "inline values", JOBS, as_json(inputs=[values])
    yield "inline values, in the form", "/", as_form(module=MODULE, inputs=values)
    yield "a list of numbers", JOBS, as_json(inputs=[1] * (size // 2))
    yield "a module of escapes", JOBS, as_json(module=MODULE + "// " + '",' * (size // 3))
    yield (
        "a module in Latin-1",
        JOBS,
        {"files": {"module": MODULE.encode() + b"//ab\xe9\n" * (size // 6)}},
    )
    yield "a form that is refused", "/", as_form(module="\x01" * size)


def peak_memory(pid: int) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) << 10


def send(url: str, path: str, body: dict[str, Any], seconds: float) -> int:
    """Stays for a while after the answer, so that the start of the job is measured too."""
    status = httpx.post(url + path, **body, timeout=600).status_code
    time.sleep(seconds * (status < 400))
    return status


def large_requests(size: int, seconds: float) -> None:
    for name, path, body in requests(size):
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
            command = [PASSBLAME, "serve", "--port", "0", "--data-dir", folder]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(command, text=True, **pipes) as server:
                try:
                    url = server.stdout.readline().split()[-1]
                    with httpx.Client(base_url=url, timeout=600) as client:
                        client.get("/")
                        idle, slowest = peak_memory(server.pid), 0.0
                        answer = pool.submit(send, url, path, body, seconds)
                        while not answer.done():
                            slowest = max(slowest, client.get("/healthz").elapsed.total_seconds())
                            time.sleep(0.02)
                    growth = peak_memory(server.pid) - idle
                finally:
                    server.terminate()
        print(
            f"{name}: status {answer.result()}, {growth >> 20} MB more, ratio {growth / size:.1f}; "
            f"slowest /healthz {slowest:.2f} s",
            flush=True,
        )


def long_log(size: int) -> None:
    text = f"It fails.\n```mlir\n{MODULE}```\n" + LOG_LINE * (size // len(LOG_LINE))
    ours, floor = (
        timeit.timeit(call, number=1) for call in (lambda: read_report(text), text.split)
    )
    print(f"a log of {size >> 20} MB: {ours:.1f} s, ratio {ours / floor:.0f}", flush=True)


def stored_job(rng: random.Random, number: int) -> dict[str, object]:
    """A tenth of the jobs are reruns, and a hundredth have failed."""
    outcome, moment = rng.choice(list(Outcome)), datetime.now(UTC)
    accuses = outcome in (Outcome.PASS_DIVERGED, Outcome.PASS_FAILED, Outcome.RUNTIME_DIVERGED)
    kind, name = rng.choice(list(Kind)), f"iree-some-pass-{rng.randrange(60)}"
    fault = Fault(rule=f"{kind}-{rng.randrange(4)}", culprit=name)
    conclusion = {
        "verdict_json": {"summary": "x" * 5000},
        "outcome": outcome,
        "pass_name": name if accuses else None,
        "kind": kind,
        "fault_json": asdict(fault) if accuses else None,
        "fault_key": jobs.digest_of(fault)[:16] if accuses else None,
        "mark": rng.choice([None] * 8 + ["right", "wrong"]),
    }
    failed = rng.random() < 0.01
    return {
        "id": secrets.token_hex(16),
        "fingerprint": secrets.token_hex(32),
        "status": "failed" if failed else "done",
        "first_number": rng.randint(1, number) if rng.random() < 0.1 else None,
        "priority": 0,
        "options": {},
        "release": f"3.{rng.randrange(15)}.0",
        "created_at": moment,
        "finished_at": moment,
        **(dict.fromkeys(conclusion) if failed else conclusion),
    }


def with_jobs(count: int) -> dict[str, float]:
    rng = random.Random(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_service(Settings(data_dir=Path(folder)))) as service,
    ):
        schema.migrate(service.database)
        with service.database.transaction() as session:
            session.execute(insert(Job), [stored_job(rng, k + 1) for k in range(count)])
        client = TestClient(create_app(service), "http://127.0.0.1")
        calls: dict[str, Callable[[], object]] = {
            url: partial(client.get, url) for url in (*TRIAGE, "/metrics", f"{JOBS}?status=done")
        }
        calls["the idle sweeper"] = partial(sweeper.expire, service)
        timed = partial(timeit.repeat, number=1, repeat=20, timer=time.process_time)
        return {name: min(timed(call)) for name, call in calls.items()}


def many_jobs(count: int) -> None:
    few, many = with_jobs(count // 100), with_jobs(count)
    for name, seconds in many.items():
        print(f"{name}, {count:,} jobs: {seconds * 1000:.0f} ms, ratio {seconds / few[name]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--request-bytes", type=int, default=24_000_000)
    parser.add_argument("--job-seconds", type=float, default=5)
    parser.add_argument("--log-bytes", type=int, default=20 << 20)
    parser.add_argument("--jobs", type=int, default=100_000)
    args = parser.parse_args()
    large_requests(args.request_bytes, args.job_seconds)
    long_log(args.log_bytes)
    many_jobs(args.jobs)


if __name__ == "__main__":
    main()
