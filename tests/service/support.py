"""Real servers for tests, each on a free port and stopped by its own process id."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg
import pytest
import redis

from passblame.model.findings import Finding, Kind
from passblame.verdict import Culprit, Outcome, Verdict
from service import lifecycle, reuse
from service.store import files, jobs
from service.store.tables import JobStatus, Role

ROOT = Path(__file__).parents[2]
JOBS = "/api/v1/jobs"
PASSBLAME = Path(sys.executable).with_name("passblame")

TINY = "func.func @main(%x: i32) -> i32 {\n  return %x : i32\n}\n"
EXAMPLE = {
    "module": (ROOT / "examples/f64-result-half-size/input.mlir").read_text(),
    "function": "main",
    "inputs": ["6xf64=1 2 3 4 5 6"],
    "expected_outputs": ["6xf64=-1 -2 -3 -4 -5 -6"],
}
# Its run never ends: an even number that steps by two is never one.
ENDLESS = {
    "module": """
func.func @main(%start: i64) -> i64 {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %end = scf.while (%i = %start) : (i64) -> i64 {
    %more = arith.cmpi ne, %i, %one : i64
    scf.condition(%more) %i : i64
  } do {
  ^bb0(%i: i64):
    %next = arith.addi %i, %two : i64
    scf.yield %next : i64
  }
  return %end : i64
}
""",
    "inputs": ["0"],
}
EXAMPLE_CULPRIT = "iree-input-conversion-demote-f64-to-f32"


def sample_verdict(name="iree-some-pass", **changes):
    finding = Finding(Kind.BINDING_SIZE, "result 0", 2**70, 24, "6 x 8 bytes", op="hal.export")
    fields = {
        "outcome": Outcome.PASS_DIVERGED,
        "summary": f"{name} halved a buffer.",
        "culprit": Culprit(name=name, phase="input", run=1, confirmed=True),
        "findings": (finding,),
    }
    return Verdict(**fields | changes)


def finish_next(service, verdict, snapshots=None):
    """Stores a verdict for the first queued job, for tests of what happens to stored verdicts."""
    snapshots = {"verdict.txt": verdict.summary.encode(errors="replace")} | (snapshots or {})
    with service.database.transaction() as session:
        job, _ = lifecycle.claim(service, session)
        jobs.set_verdict(session, job, verdict)
        files.add(session, job.id, [files.pack(Role.SNAPSHOT, *item) for item in snapshots.items()])
        job.engine = reuse.engine_digest()
        lifecycle.finish(session, job, JobStatus.DONE)
    return job


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, what, seconds=120):
    """Polls, and returns the first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return value


def environment(**settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PASSBLAME_")}
    shared = ("PASSBLAME_CACHE", "PASSBLAME_STRICT")
    kept = {k: v for k, v in os.environ.items() if k.startswith(shared)}
    return inherited | kept | {f"PASSBLAME_{k.upper()}": str(v) for k, v in settings.items()}


class Process:
    """A `passblame` subcommand that keeps running. `settings` become PASSBLAME_* variables."""

    def __init__(self, folder, *args, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.log_file = folder / f"{args[0]}-{time.monotonic_ns()}.log"
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [PASSBLAME, *map(str, args)],
                env=environment(**settings) | {"TMPDIR": str(folder)},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def records(self):
        lines = self.log_file.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def logged(self, message, **fields):
        wanted = fields.items()
        return [r for r in self.records() if message in r["message"] and wanted <= r.items()]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.log_file.read_text()[-4000:])  # Shown when the test fails.


class Server(Process):
    """`passblame serve`, with its data under `folder`."""

    def __init__(self, folder, *args, **settings):
        options = ("--port", 0, "--data-dir", folder / "data")
        super().__init__(folder, "serve", *options, *args, **settings)
        banner = self.process.stdout.readline()
        assert banner, self.log_file.read_text()
        self.url = banner.split()[-1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def submit(self, **request):
        response = self.http.post(JOBS, json=request)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, job_id):
        return self.http.get(f"{JOBS}/{job_id}").json()

    def wait(self, job_id, condition=lambda job: JobStatus(job["status"]).finished):
        return until(lambda: condition(job := self.job(job_id)) and job, f"job {job_id}", 90)


def _program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = shutil.which(name) or (debian and debian[-1])
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Postgres:
    def __init__(self):
        initdb, self._server = _program("initdb"), _program("postgres")
        self.port = free_port()
        self._folder = tempfile.mkdtemp(prefix="passblame-postgres-")
        self._databases = 0
        self._user = {"cwd": self._folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._user |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        options = ["--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *options, "data"], check=True, capture_output=True, **self._user)
        self.start()

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self._process = subprocess.Popen(
            [self._server, "-D", "data", *options], stderr=subprocess.DEVNULL, **self._user
        )
        until(self._answers, "PostgreSQL")

    def crash(self):
        """An immediate shutdown, after which the server has to replay its log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def close(self):
        self.crash()
        shutil.rmtree(self._folder)

    def new_database(self):
        self._databases += 1
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE test{self._databases}")
        return self._url(f"test{self._databases}")

    def new_schema(self):
        """As good as a database for most tests, and much cheaper to make and to remove."""
        self._databases += 1
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA test{self._databases}")
        return f"{self._url('postgres')}?options=-csearch_path%3Dtest{self._databases}"

    def _url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL ended"
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True


class Redis:
    def __init__(self, folder, *options):
        self._server = _program("redis-server")
        self._options = options
        self._folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(
            [self._server, *options, *self._options], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        until(self._answers, "Redis")

    def close(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, "Redis ended"
        with suppress(redis.ConnectionError):
            return self.client.ping()


def processes_under(folder):
    """The ids of the processes that work in `folder`, as an analysis's children do."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if os.readlink(link).startswith(f"{folder}/"):
                found.append(int(link.parent.name))
    return found


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]
