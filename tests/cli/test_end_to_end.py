"""The command as a user runs it, on the real compiler."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

COMMAND = [sys.executable, "-m", "passblame", "bisect"]
FAULTY = Path(__file__).parents[1] / "cases/sizes/f64-result-half-size/input.mlir"
DOUBLE = """func.func @main(%a: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %0 = arith.addi %a, %a : tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}
"""


def bisect(folder, *arguments, module=b""):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, input=module, capture_output=True)


def test_a_fault_in_a_windows_file_is_blamed_and_replays(tmp_path):
    (tmp_path / "model.mlir").write_text(FAULTY.read_text(), "utf-16", newline="\r\n")
    done = bisect(tmp_path, "model.mlir", "--input=6xf64=1", "--out", "out", "--verbose")
    assert done.returncode == 1
    first_lines = done.stdout.decode().partition("What the pass changed")[0]
    for fact in ("demote-f64-to-f32", "Confirmed", "model.mlir:", "48 bytes", "24 bytes"):
        assert fact in first_lines
    out = tmp_path / "out"
    assert (out / "verdict.txt").read_bytes() == done.stdout
    assert "tensor<6xf32>" in (out / "pass.diff").read_text()
    assert "as tensor<6xf32>" in subprocess.check_output([out / "replay.sh"], text=True)


def test_npy_files_and_the_first_differing_element(tmp_path):
    array = np.arange(6, dtype=np.int32).reshape(2, 3).T
    expected = array * 2
    expected[2, 1] = 7
    np.save(tmp_path / "x.npy", array)
    np.save(tmp_path / "y.npy", expected)
    values = ["--input=@x.npy", "--expected-output=@y.npy"]
    verdict = json.loads(bisect(tmp_path, "-", "--json", *values, module=DOUBLE.encode()).stdout)
    assert verdict["outcome"] == "input_at_fault"
    assert "at [2, 1]: expected 7, got 10" in verdict["failure"]["message"]


def test_an_empty_module_is_refused(tmp_path):
    done = bisect(tmp_path, "-", "--json", "--out", "out")
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr == b"passblame: The module is empty.\n"
    assert not (tmp_path / "out").exists()


def test_a_closed_pipe_keeps_the_verdicts_status(tmp_path):
    (tmp_path / "m.mlir").write_text("func.func @main( {")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "m.mlir", "-q"], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_termination_leaves_no_job_folder(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([*COMMAND, FAULTY], env=environment, stderr=subprocess.PIPE) as process:
        assert b"compile" in process.stderr.readline()
        assert list(tmp_path.glob("passblame-*"))
        process.terminate()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.glob("passblame-*"))
