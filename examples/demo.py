"""Starts the embedded service, sends it two real IREE bugs, and prints the verdicts."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from passblame import Outcome, Verdict
from passblame.render import terminal

EXAMPLES = Path(__file__).parent
FAULTS = {
    "f64-result-half-size": (
        "A result's buffer is too small, and the run stops with an error.",
        ["6xf64=1 2 3 4 5 6"],
    ),
    "rotated-read": (
        "A result is wrong, the run gives no error, and nobody says what the result should be.",
        ["2x7xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13", "8xi32=0"],
    ),
}


@contextmanager
def embedded_service() -> Iterator[str]:
    """Yields its address. It has its own empty database, whatever the environment names."""
    passblame = Path(sys.executable).with_name("passblame")
    elsewhere = {f"PASSBLAME_{name}" for name in ("DATABASE_URL", "BROKER_URL", "PUBLIC_URL")}
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere}
    with (
        tempfile.TemporaryDirectory() as data,
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            [passblame, "serve", "--host", "127.0.0.1", "--port", "0", "--data-dir", data],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as server,
    ):
        try:
            assert server.stdout is not None
            if not (banner := server.stdout.readline()):
                sys.exit("The service did not start.")
            yield banner.split()[-1]
        except (Exception, SystemExit):
            log.seek(0)
            sys.stderr.write(log.read())
            raise
        finally:
            server.terminate()


def verdict_on(api: httpx.Client, module: Path, inputs: list[str]) -> Verdict:
    print(f"Sending {os.path.relpath(module)} to {api.base_url}/api/v1/jobs", file=sys.stderr)
    request = {"module": module.read_text(), "iree": "3.14.0", "inputs": inputs}
    job = api.post("/api/v1/jobs", json=request).raise_for_status().json()
    shown = 0
    while job["status"] in ("queued", "running"):
        time.sleep(0.2)
        job = api.get(f"/api/v1/jobs/{job['id']}").raise_for_status().json()
        for step in job["progress"][shown:]:
            print(f"  {step['message']}", file=sys.stderr)
        shown = len(job["progress"])
    if job["status"] != "done":
        sys.exit(f"The job {job['status']}: {job['error']}")
    return Verdict.model_validate(job["verdict"])


def main() -> int:
    outcomes = set()
    with embedded_service() as url, httpx.Client(base_url=url, timeout=60, trust_env=False) as api:
        for number, (name, (story, inputs)) in enumerate(FAULTS.items(), 1):
            print(f"=== {number}. {story}", flush=True)
            verdict = verdict_on(api, EXAMPLES / name / "input.mlir", inputs)
            print(f"\n{terminal(verdict, colour=sys.stdout.isatty())}", flush=True)
            outcomes.add(verdict.outcome)
    return 0 if outcomes == {Outcome.PASS_DIVERGED} else 1


if __name__ == "__main__":
    sys.exit(main())
