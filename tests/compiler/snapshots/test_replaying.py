import shlex
import subprocess

import pytest

from passblame.compiler.phases import Phase
from passblame.compiler.snapshots import Dumps, compile_with_phases, replay
from passblame.compiler.snapshots.irtext import same_ir
from tests.compiler.snapshots.support import MIDDLE, SIBLINGS, case_job, index_of, make_job


def assert_replays(passes, name):
    index = index_of(passes, name)
    result = replay(passes, index)
    assert (result.faithful, result.note) == (True, None)
    assert same_ir(result.after.read_text(), passes.snapshot(index).read_text())
    assert not same_ir(result.after.read_text(), passes.snapshot(index - 1).read_text())
    return result


@pytest.mark.parametrize(
    ("case", "phase", "name"),
    [
        ("sizes/f64-result-half-size", "input", "iree-input-conversion-demote-f64-to-f32"),
        ("sizes/int-range-select-folded-size", "stream", "iree-util-optimize-int-arithmetic"),
        ("sizes/overlapping-self-copy", "stream", "canonicalize"),
    ],
)
def test_a_culprit_replays_to_the_compilers_ir(tmp_path, case, phase, name):
    assert_replays(Dumps(compile_with_phases(case_job(tmp_path, case))).phase(Phase(phase)), name)


def test_the_command_works_when_pasted(tmp_path):
    job = case_job(tmp_path, "sizes/size-wraps-at-32-bits")
    result = assert_replays(
        Dumps(compile_with_phases(job)).phase(Phase("vm")), "iree-vm-conversion"
    )
    assert result.command.startswith("iree-opt ")
    assert "index-bits=32" in result.command
    tools = shlex.quote(str(job.tools.toolchain.tool("iree-opt").parent))
    pasted = subprocess.run(
        f"PATH={tools} {result.command} --mlir-print-op-generic --mlir-print-debuginfo",
        shell=True,
        cwd=result.reproducer.parent,
        capture_output=True,
        text=True,
        check=True,
    )
    assert same_ir(pasted.stdout, result.after.read_text())


def test_options_come_from_the_pipeline_where_banners_have_none(tmp_path):
    job = case_job(tmp_path, "sizes/size-wraps-at-32-bits", iree=MIDDLE)
    passes = Dumps(compile_with_phases(job)).phase(Phase("vm"))
    assert passes.steps[0].options is None
    assert "index-bits=32" in assert_replays(passes, "iree-vm-conversion").command


def test_options_of_a_backends_pass_are_found_by_trial(tmp_path):
    compilation = compile_with_phases(case_job(tmp_path, "values/repeat-tile-not-multiple"))
    passes = Dumps(compilation).executable("main_dispatch_0")
    result = assert_replays(passes, "iree-llvmcpu-tile-and-fuse-producer-consumer")
    assert "{tiling-level=vector_common_parallel}" in result.command


def test_siblings_stay_as_the_step_left_them(tmp_path):
    passes = Dumps(compile_with_phases(make_job(tmp_path, SIBLINGS))).phase(Phase("stream"))
    assert_replays(passes, "iree-stream-schedule-execution")
    assert replay(passes, index_of(passes, "iree-stream-materialize-copy-on-write")).faithful
