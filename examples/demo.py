"""Starts the embedded service, sends it a real IREE bug through the API, and prints the verdict."""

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

MODULE = Path(__file__).parent / "f64-result-half-size/input.mlir"
REQUEST = {
    "module": MODULE.read_text(),
    "iree": "3.14.0",
    "flags": [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=generic",
    ],
    "function": "main",
    "inputs": ["6xf64=1 2 3 4 5 6"],
    "expected_outputs": ["6xf64=-1 -2 -3 -4 -5 -6"],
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


def main() -> int:
    with embedded_service() as url, httpx.Client(base_url=url, timeout=60, trust_env=False) as api:
        print(f"Sending {os.path.relpath(MODULE)} to {url}/api/v1/jobs", file=sys.stderr)
        job = api.post("/api/v1/jobs", json=REQUEST).raise_for_status().json()
        shown = 0
        while job["status"] in ("queued", "running"):
            time.sleep(0.2)
            job = api.get(f"/api/v1/jobs/{job['id']}").raise_for_status().json()
            for step in job["progress"][shown:]:
                print(f"  {step['message']}", file=sys.stderr)
            shown = len(job["progress"])
        if job["status"] != "done":
            sys.exit(f"The job {job['status']}: {job['error']}")

    verdict = Verdict.model_validate(job["verdict"])
    print(f"\n{terminal(verdict, colour=sys.stdout.isatty())}")
    return 0 if verdict.outcome is Outcome.PASS_DIVERGED else 1


if __name__ == "__main__":
    sys.exit(main())
