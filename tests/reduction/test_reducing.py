"""Real reductions, whose results are analysed again."""

import json
import signal
import subprocess
import sys

import pytest

import passblame
from passblame.errors import CancelledError
from service.reuse import is_reusable
from tests.analysis.support import bisect

# On 3.14.0, the result of `negf` gets half of the bytes that it needs.
PADDED = """\
func.func @main(%x: tensor<6xf64>, %y: tensor<6xi32>) -> (tensor<6xi32>, tensor<6xf64>) {
  %a = arith.addi %y, %y : tensor<6xi32>
  %b = arith.muli %a, %y : tensor<6xi32>
  %c = arith.negf %x : tensor<6xf64>
  return %b, %c : tensor<6xi32>, tensor<6xf64>
}
func.func private @never_called() {
  return
}
"""
INPUTS = ["6xf64=1 2 3 4 5 6", "6xi32=3"]
CONTRACT = ("module", "iree", "flags", "pass_pipeline", "function", "inputs", "expected_outputs")


@pytest.fixture(scope="module")
def reduction(tmp_path_factory):
    out, seen = tmp_path_factory.mktemp("out"), []
    request = passblame.Request(module=PADDED, inputs=INPUTS, reduce=True)
    return passblame.bisect(request, out=out, on_verdict=seen.append), out, seen, request


@pytest.mark.slow
def test_the_reduced_request_stands_alone_with_the_same_verdict(reduction):
    verdict, out, _, _ = reduction
    reduced = verdict.reduced
    assert (reduced.ops_before, reduced.finished, reduced.checked) == (7, True, True)
    assert reduced.ops_after <= 3
    assert "i32" not in reduced.module
    assert (out / "reduced.mlir").read_text() == reduced.module
    again = passblame.bisect(passblame.Request(**{key: getattr(reduced, key) for key in CONTRACT}))
    assert (again.outcome, again.culprit.name) == ("pass_diverged", verdict.culprit.name)


@pytest.mark.slow
def test_the_verdict_comes_first_and_only_the_whole_is_reused(reduction):
    verdict, _, seen, request = reduction
    assert (seen[0].culprit, seen[0].reduced) == (verdict.culprit, None)
    assert not seen[1].reduced.checked
    assert [is_reusable(one, request) for one in (seen[0], seen[1], verdict)] == [
        False,
        False,
        True,
    ]


@pytest.mark.slow
def test_an_interrupt_keeps_the_best_so_far(tmp_path):
    (tmp_path / "m.mlir").write_text(PADDED)
    words = ["bisect", "m.mlir", "--reduce", "--json", "--out=out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "passblame", *words, *(f"--input={v}" for v in INPUTS)]
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        next(line for line in process.stderr if "at 5 of 7 ops" in line)
        process.send_signal(signal.SIGTERM)
        printed = process.communicate()[0]
    reduced = json.loads(printed)["reduced"]
    assert process.returncode == 128 + signal.SIGTERM
    assert reduced["ops_after"] <= 5
    assert not reduced["checked"]
    assert (tmp_path / "out/reduced.mlir").read_text() == reduced["module"]


@pytest.mark.slow
def test_when_the_time_runs_out_the_result_is_still_checked():
    verdict = bisect("origins/hoisted-stack-buffer-petabytes", reduce=True, reduce_seconds=0.001)
    assert (verdict.reduced.finished, verdict.reduced.checked) == (False, True)
    assert "hoist-statically-bound-allocations" in verdict.reduced.pass_pipeline


@pytest.mark.slow
def test_a_loss_of_precision_shrinks_with_outputs_that_are_worked_out_anew():
    module = """\
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %large = arith.constant dense<1.0e9> : tensor<2xf64>
  %wide = arith.extf %x : tensor<2xf32> to tensor<2xf64>
  %far = arith.addf %wide, %large : tensor<2xf64>
  %back = arith.subf %far, %large : tensor<2xf64>
  %narrow = arith.truncf %back : tensor<2xf64> to tensor<2xf32>
  %square = arith.mulf %narrow, %narrow : tensor<2xf32>
  return %square : tensor<2xf32>
}"""
    call = {"inputs": ["2xf32=2 3"], "expected_outputs": ["2xf32=4 9"], "symptom": "wrong values"}
    request = passblame.Request(module=module, reduce=True, **call)
    seen = []

    def stop_at_fewer_ops(verdict):
        if verdict.reduced and verdict.reduced.ops_after < verdict.reduced.ops_before:
            seen.append(verdict)
            raise CancelledError

    with pytest.raises(CancelledError):
        passblame.bisect(request, on_verdict=stop_at_fewer_ops)
    reduced = seen[0].reduced
    assert seen[0].findings[0].kind == "precision"
    assert "mulf" not in reduced.module
    assert (reduced.expected_outputs, reduced.symptom) == (("2xf32=2 3",), None)


def test_a_module_that_does_not_parse_is_not_reduced():
    verdict = passblame.bisect(passblame.Request(module="func.func @main(", reduce=True))
    assert verdict.reduced is None
    assert verdict.notes[-1].startswith("Nothing was reduced: the module does not parse")


@pytest.mark.parametrize("seconds", [0, float("nan")])
def test_the_budget_has_to_be_a_time(seconds):
    with pytest.raises(passblame.RequestError, match="above zero"):
        passblame.bisect(passblame.Request(module=PADDED, reduce=True, reduce_seconds=seconds))
