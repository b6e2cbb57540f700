from dataclasses import replace
from itertools import count

import pytest

from passblame.compiler.phases import Phase
from passblame.compiler.snapshots import (
    Dumps,
    Undecided,
    compile_with_phases,
    embedded_pipeline,
    replay,
    run_pipeline,
    segment,
)
from passblame.errors import RequestError
from passblame.sandbox import Ending, Tools
from tests.compiler.snapshots.support import MIDDLE, NEWEST, TWO_KERNELS, case_job, make_job

CRASH = "crashes/gather-scalar-operand-crash"
FUSION = "iree-dispatch-creation-elementwise-op-fusion"
NARROW = "iree-codegen-emulate-narrow-type"


def assert_blames(failing, name, kind):
    step = failing.passes.steps[failing.index]
    assert (step.pass_name, step.failed, failing.failure.kind) == (name, True, kind)
    assert failing.passes.run_of(failing.index) == 1
    result = replay(failing.passes, failing.index)
    assert (result.faithful, result.after, result.note) == (True, None, None)


def test_a_crash_that_comes_some_of_the_time(tmp_path):
    compiles = count()

    class EveryOtherTime(Tools):
        def run(self, tool, args, **options):
            lucky = tool == "iree-compile" and next(compiles) % 2
            return super().run(tool, ["--version"] if lucky else args, **options)

    compilation = compile_with_phases(case_job(tmp_path, CRASH))
    tools = EveryOtherTime(compilation.job.tools.toolchain, tmp_path)
    next(compiles)
    site = Dumps(replace(compilation, job=replace(compilation.job, tools=tools)))._site
    assert site.segment.until.pass_name == FUSION
    assert (site.failure.failed, site.failure.attempts) == (3, 5)


def test_a_crash_and_its_reproducer(tmp_path, monkeypatch):
    monkeypatch.setattr("passblame.compiler.snapshots.site.ATTEMPTS", 2)
    job = case_job(tmp_path, CRASH)
    failing = Dumps(compile_with_phases(job)).failing_pass()
    assert_blames(failing, FUSION, "crash")
    assert failing.failure.failed == failing.failure.attempts > 1

    local = ["--mlir-disable-threading", "--mlir-pass-pipeline-local-reproducer"]
    output = ["--mlir-pass-pipeline-crash-reproducer=crash.mlir", "-o", "module.vmfb"]
    job.tools.run("iree-compile", ["input.mlir", *job.flags, *local, *output])
    text = (tmp_path / "crash.mlir").read_text()
    run = run_pipeline(make_job(tmp_path, text, MIDDLE, pass_pipeline=embedded_pipeline(text)))
    assert_blames(run.failing, FUSION, "crash")


def test_an_error_is_narrowed_to_its_executable(tmp_path):
    compilation = compile_with_phases(
        case_job(tmp_path, "crashes/i4-masked-store-hang", iree=NEWEST)
    )
    failing = Dumps(compilation).failing_pass()
    assert_blames(failing, NARROW, "error")
    assert failing.failure.message.startswith("input.mlir:3:13: failed to legalize")
    given = failing.passes.snapshot(failing.index - 1).read_text()
    assert "vector.maskedstore" in given
    assert '"util.func"' not in given
    assert Dumps(compilation).phase(Phase("executable-targets")).steps[-1].failed


def test_a_hang(tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "SHORTEST_HANG", 1)
    job = case_job(tmp_path, "crashes/i4-masked-store-hang", timeout=4)
    assert_blames(Dumps(compile_with_phases(job)).failing_pass(), NARROW, "hang")


def test_no_pass_is_blamed_for_slowness_limits_or_what_follows_the_passes(tmp_path):
    healthy = compile_with_phases(make_job(tmp_path, TWO_KERNELS))
    early = dict(list(healthy.phases.items())[:6])

    def ended(ending, phases):
        finished = replace(healthy.finished, ending=ending, status=1, detail="memory")
        result = Dumps(replace(healthy, finished=finished, phases=phases)).failing_pass()
        assert isinstance(result, Undecided)
        return result

    assert "still making progress" in ended(Ending.TIMEOUT, early).reason
    assert ended(Ending.LIMIT, early) == Undecided(
        "the compile hit one of passblame's own limits: memory"
    )
    assert ended(Ending.ERROR, healthy.phases).failure.kind == "error"


def test_the_reporters_pipeline(tmp_path):
    pipeline = "func.func(cse,convert-elementwise-to-linalg),iree-import-public"
    run = run_pipeline(make_job(tmp_path, TWO_KERNELS, pass_pipeline=pipeline))
    assert (run.failing, run.input_error) == (None, None)
    assert [(step.pass_name, step.phase, str(step.scope)) for step in run.passes.steps] == [
        ("convert-elementwise-to-linalg", "pipeline", "func.func @main"),
        ("iree-import-public", "pipeline", "builtin.module"),
    ]
    assert replay(run.passes, 0).faithful


def test_a_pipeline_on_a_module_that_does_not_parse(tmp_path):
    run = run_pipeline(make_job(tmp_path, "func.func @f( {", pass_pipeline="cse"))
    assert run.input_error == "input.mlir:1:14: expected non-function type"


@pytest.mark.parametrize(
    ("pipeline", "cause"),
    [
        ("no-such-pass", "no-such-pass"),
        ("cse{depth=1}", "depth"),
        ("func.func(iree-util-ipo)", "nest"),
    ],
)
def test_a_refused_pipeline(tmp_path, pipeline, cause):
    with pytest.raises(RequestError, match=cause) as refusal:
        run_pipeline(make_job(tmp_path, TWO_KERNELS, pass_pipeline=pipeline))
    assert refusal.value.field == "pass_pipeline"
