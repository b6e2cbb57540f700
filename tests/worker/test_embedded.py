"""`passblame serve` on its own, with the real engine."""

import io
import json
import signal
import subprocess
import sys
import zipfile

import pytest

from tests.service.support import (
    ENDLESS,
    EXAMPLE,
    EXAMPLE_CULPRIT,
    JOBS,
    PASSBLAME,
    ROOT,
    TINY,
    Server,
    environment,
    processes_under,
    until,
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("embedded"), heartbeat_seconds=0.2) as running:
        yield running


def passblame(*args):
    command = [PASSBLAME, *map(str, args)]
    return subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=120)


def is_running_the_module(job):
    return any(step["stage"] == "run" for step in job["progress"])


def test_the_demo_names_the_pass():
    demo = [sys.executable, ROOT / "examples/demo.py"]
    run = subprocess.run(demo, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert EXAMPLE_CULPRIT in run.stdout


def test_the_verdict_shows_first_and_the_workaround_joins_it(server, tmp_path):
    module = tmp_path / "m.mlir"
    module.write_text(EXAMPLE["module"])
    values = ["--input", *EXAMPLE["inputs"], "--expected-output", *EXAMPLE["expected_outputs"]]
    submit = ["submit", module, "--url", server.url, "--workarounds", "--json", *values]
    job_id = json.loads(passblame(*submit, "--no-wait").stdout)["id"]

    early = server.wait(job_id, lambda job: job["verdict"] or job["error"])
    assert (early["status"], early["verdict"]["workarounds"]) == ("running", None)
    assert early["verdict"]["culprit"]["pass"] == EXAMPLE_CULPRIT

    done = server.wait(job_id)
    flags = [workaround["flags"] for workaround in done["verdict"]["workarounds"]]
    assert ["--iree-input-demote-f64-to-f32=false"] in flags
    assert {"compile", "run", "workarounds"} <= {step["stage"] for step in done["progress"]}
    bundle = zipfile.ZipFile(io.BytesIO(server.http.get(done["bundle"]).content))
    assert {"before.mlir", "after.mlir", "pass.diff", "replay.sh"} <= set(bundle.namelist())
    assert json.loads(bundle.read("verdict.json")) == done["verdict"]

    again = passblame(*submit, "--out", tmp_path / "out")
    assert (again.returncode, json.loads(again.stdout)) == (1, done["verdict"])
    assert (tmp_path / "out/before.mlir").read_bytes() == bundle.read("before.mlir")
    assert (tmp_path / "out/replay.sh").exists()
    assert server.http.get(JOBS).json()["jobs"][0]["id"] != job_id
    assert len(server.logged("job started")) == len(server.logged("job accepted")) - 1


def test_an_unknown_function_fails_at_once_and_lists_the_others(server, tmp_path):
    module = tmp_path / "m.mlir"
    module.write_text(TINY)
    run = passblame("submit", module, "--url", server.url, "--function", "other")
    assert (run.returncode, run.stdout) == (2, "")
    assert "main" in run.stderr.splitlines()[-1]
    job = server.job(server.http.get(JOBS).json()["jobs"][0]["id"])
    assert (job["status"], job["error_code"], job["attempts"]) == ("failed", "invalid_request", 1)


def test_a_module_cannot_read_the_service_s_files(server):
    canary = server.folder / "data/canary"
    canary.write_text("the canary's own line\n")
    module = f'func.func @main() -> i32 {{\n  return loc("{canary}":1:1)\n}}\n'
    job = server.wait(server.submit(module=module))
    assert job["verdict"]["outcome"] == "input_at_fault"
    assert "own line" not in json.dumps(job)


def test_cancelling_ends_the_job_s_processes(server):
    job_id = server.submit(**ENDLESS)
    server.wait(job_id, is_running_the_module)
    until(lambda: processes_under(server.folder), "the run to start")
    server.http.post(f"{JOBS}/{job_id}/cancel")
    until(lambda: not processes_under(server.folder), "the run to end", seconds=20)
    assert server.job(job_id)["status"] == "cancelled"


def test_a_second_service_cannot_share_the_data_folder(server):
    run = passblame("serve", "--port", 0, "--data-dir", server.folder / "data")
    assert run.returncode == 2
    assert "--data-dir" in run.stderr


def test_a_killed_service_leaves_no_process_and_resumes_its_jobs(tmp_path):
    with Server(tmp_path, concurrency=1) as first:
        running, queued = first.submit(**ENDLESS), first.submit(module=TINY)
        first.wait(running, is_running_the_module)
        until(lambda: processes_under(tmp_path), "the run to start")
        first.stop(signal.SIGKILL)
    until(lambda: not processes_under(tmp_path), "the run to end", seconds=20)
    (abandoned,) = tmp_path.glob("passblame-worker-*")

    with Server(tmp_path) as second:
        assert second.wait(queued)["status"] == "done"
        job = second.job(running)
        assert (job["status"], job["attempts"]) == ("running", 2)
        assert not abandoned.exists()
    assert processes_under(tmp_path) == []
    assert list(tmp_path.glob("passblame-worker-*")) == []
