import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from passblame import Request, intake
from passblame.compiler.runs import build, run_module, running

CASES = Path(__file__).parents[2] / "cases"
MODULE = """
func.func @double(%a: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %0 = arith.addf %a, %a : tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
func.func @same(%a: !hal.buffer_view) -> !hal.buffer_view { return %a : !hal.buffer_view }
func.func @nibbles(%a: tensor<4xi4>) -> tensor<4xi4> { return %a : tensor<4xi4> }
func.func @scalars(%a: i32, %b: f32) -> (i32, f32) { return %a, %b : i32, f32 }
func.func @thrice(%a: tensor<?x1xi8>) -> (tensor<?x1xi8>, tensor<?x1xi8>, tensor<?x1xi8>) {
  return %a, %a, %a : tensor<?x1xi8>, tensor<?x1xi8>, tensor<?x1xi8>
}
func.func @huge(%n: index, %v: f32) -> tensor<?xf32> {
  %0 = flow.tensor.splat %v : tensor<?xf32>{%n}
  return %0 : tensor<?xf32>
}
func.func @spin(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  cf.br ^loop(%n : i32)
^loop(%i: i32):
  %next = arith.addi %i, %two : i32
  %done = arith.cmpi eq, %next, %zero : i32
  cf.cond_br %done, ^end, ^loop(%next : i32)
^end:
  return %i : i32
}
"""
WEIGHTED = """
util.global private @w = #stream.parameter.named<"model"::"w"> : tensor<2xf32>
func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
  %w = util.global.load @w : tensor<2xf32>
  %0 = arith.addf %a, %w : tensor<2xf32>
  return %0 : tensor<2xf32>
}
"""


@pytest.fixture(autouse=True)
def two_attempts(monkeypatch):
    monkeypatch.setattr(running, "_ATTEMPTS", 2)
    monkeypatch.setattr(running, "_RETRY_SECONDS", 60)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    job = intake.prepare(Request(module=MODULE), tmp_path_factory.mktemp("job"))
    return job, build(job)


@pytest.fixture
def call(compiled):
    job, vmfb = compiled

    def call(function, inputs, expected=(), **tools):
        changed = replace(job, expected_outputs=tuple(expected), tools=replace(job.tools, **tools))
        return run_module(changed, vmfb, function, inputs)

    return call


def run_case(name, folder, **changes):
    case = json.loads((CASES / name / "case.json").read_text()) | changes
    fields = {
        key: case[key] for key in ("iree", "flags", "inputs", "expected_outputs") if key in case
    }
    job = intake.prepare(Request(module=CASES / name / "input.mlir", **fields), folder)
    return run_module(job, build(job), case["function"], job.inputs)


def test_a_clean_run_gives_the_result_types(call):
    run = call("double", ["3x2xf32=1"])
    assert (run.failure, run.skipped, run.matched, run.outputs) == (None, None, False, ("3x2xf32",))


@pytest.mark.parametrize(
    ("function", "inputs", "expected"),
    [
        ("double", ["1x2xf32=1 nan"], ["1x2xf32=2.00005 nan"]),
        ("double", ["0x2xf32"], ["0x2xf32"]),
        ("scalars", ["-3", "1.5"], ["-3", "f32=1.5"]),
        ("scalars", ["-3", "1.5"], ["(ignored)", "1.5"]),
        ("nibbles", ["4xi4=1 2 3 -4"], ["4xi4=21 c3"]),
        ("same", ["2xi1=true false"], ["2xi1=01 00"]),
        ("same", ["2xui8=255 1"], ["2xi8=-1 1"]),
        ("same", ["2xcomplex<f32>=1+2j 3"], ["2xcomplex<f32>=1+2j 3"]),
        ("same", ["99999xbf16=1.1"], ["99999xbf16=1.1"]),
    ],
)
def test_expected_outputs_match(call, function, inputs, expected):
    run = call(function, inputs, expected)
    assert (run.failure, run.matched) == (None, True)


@pytest.mark.parametrize(
    ("function", "inputs", "expected", "message"),
    [
        (
            "double",
            ["2x2xf32=1 2 3 4"],
            ["2x2xf32=2 4 6.001 9"],
            "at [1, 0]: expected 6.001, got 6.0 (2 of 4",
        ),
        ("double", ["2x2xf32=1"], ["3x2xf32=2"], "wrong shape: expected 3x2xf32, got 2x2xf32"),
        ("double", ["2x2xf32=1"], ["2x2xi32=2"], "wrong element type"),
        ("scalars", ["1", "1"], ["1", "2"], "result 1 differs: expected 2.0, got 1.0"),
        ("nibbles", ["4xi4=1 2 3 4"], ["4xi4=1 2 -1 4"], "at [2]: expected -1, got 3"),
    ],
)
def test_the_first_difference_is_named(call, function, inputs, expected, message):
    run = call(function, inputs, expected)
    assert (run.failure.kind, run.matched, run.bad_inputs) == ("wrong_output", False, False)
    assert message in run.failure.message
    assert (run.failure.failed, run.failure.attempts) == (2, 2)


def test_a_difference_far_into_a_npy_file(compiled, call):
    array = np.ones(2_000_000, np.int32)
    array[1_999_998] = 5
    np.save(compiled[0].tools.folder / "late.npy", array)
    run = call("same", ["2000000xi32=1"], ["@late.npy"])
    assert run.numbers == {"result": 0, "index": 1_999_998, "differing": 1}


def test_results_that_print_too_much_are_all_counted(call):
    run = call("thrice", ["600000x1xi8=1"], ["600000x1xi8=1"] * 3)
    assert (run.matched, len(run.outputs)) == (True, 3)


@pytest.mark.parametrize(
    ("function", "inputs", "expected", "cause"),
    [
        ("double", [], [], "expected 1 arguments but passed 0"),
        ("double", ["1x2xf32=1"] * 2, [], "fewer input values"),
        ("double", ["1x3xf32=1"], [], "shape dimension 1 mismatch"),
        ("double", ["2xf32=1"], [], "shape rank mismatch"),
        ("double", ["1x2xi32=1"], [], "element type mismatch"),
        ("double", ["1x2xf32=1"], ["f32=1", "f32=1"], "takes 1 expected output, not 2"),
        ("scalars", ["i32=1", "1"], [], "parsing value `i32` as i32"),
        ("triple", [], [], "no function `triple`"),
    ],
)
def test_refused_arguments(call, function, inputs, expected, cause):
    run = call(function, inputs, expected)
    assert run.bad_inputs
    assert cause in run.failure.message


@pytest.mark.parametrize(
    ("function", "inputs"), [("huge", [str(2**36), "1"]), ("same", ["400000x300000xf32=1"])]
)
def test_a_run_that_does_not_fit_in_memory_is_skipped(call, function, inputs):
    run = call(function, inputs)
    assert run.failure is None
    assert "memory" in run.skipped


def test_a_hang(call):
    failure = call("spin", ["1"], timeout=0.5).failure
    assert (failure.kind, failure.signature) == ("hang", "run: hang")


def test_parameters(tmp_path):
    from iree.runtime import ParameterIndex

    index = ParameterIndex()
    index.add_buffer("w", np.float32([10, 20]))
    index.create_archive_file(str(tmp_path / "w.irpa"))
    request = Request(
        module=WEIGHTED,
        expected_outputs=["2xf32=11 21"],
        parameters=["model=w.irpa"],
        files={"w.irpa": tmp_path / "w.irpa"},
    )
    job = intake.prepare(request, tmp_path / "job")
    vmfb = build(job)
    assert run_module(job, vmfb, "main", ["2xf32=1"]).matched
    without = run_module(replace(job, parameters=()), vmfb, "main", ["2xf32=1"])
    assert without.failure is None
    assert "parameter files are missing" in without.skipped


def test_a_gpu_target_is_not_run(compiled):
    job, vmfb = compiled
    run = run_module(replace(job, flags=("--iree-hal-target-backends=cuda",)), vmfb, "same", [])
    assert run.failure is None
    assert "cuda" in run.skipped


def test_a_failed_compile(tmp_path):
    failure = build(intake.prepare(Request(module="\nfunc.func @f( {"), tmp_path))
    assert (failure.stage, failure.kind) == ("compile", "error")
    assert failure.message.startswith("input.mlir:2:")


def test_local_sync_gives_the_numbers_that_local_task_loses(tmp_path):
    run = run_case("runtime/rotating-tables", tmp_path, iree="3.11.0")
    assert run.device == "local-sync"
    assert run.numbers == {"offset": 274877907072, "length": 16, "buffer_byte_length": 192}
    assert run.failure.message.startswith("OUT_OF_RANGE; attempted to access")


def test_a_failure_stands_when_only_local_task_has_it(tmp_path):
    run = run_case("sizes/overlapping-self-copy", tmp_path)
    assert (run.device, run.failure.signature) == (
        "local-task",
        "run: INVALID_ARGUMENT: copy overlaps itself",
    )
