"""The reporter's own question, on the reporter's own build."""

from pathlib import Path

import pytest

from passblame import Request, bisect
from passblame.render import terminal
from passblame.render.comment import comment
from passblame.reports import read_report
from service.github.messages import is_confirmed
from tests.analysis import support
from tests.analysis.test_controls import VMVX, picking

MISREAD = Path(__file__).parents[1] / "reports/samples/misread"
NEGATE = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = arith.negf %x : tensor<2xf32>
  return %y : tensor<2xf32>
}"""
RACE = "values/scatter-too-many-workgroups"
SCATTER = (support.CASES / RACE / "input.mlir").read_text().replace("2097152", "4")
SCATTERED = ["4x1xi32=1", "4x1x4xi32=1", "3x1x4xi32=0"]


@pytest.mark.slow
def test_a_run_that_passes_under_the_reports_own_threshold_does_not_reproduce():
    verdict = bisect(read_report((MISREAD / "own-threshold.md").read_text()).to_request())
    assert (verdict.outcome, verdict.reproduced) == ("no_divergence", False)
    assert verdict.summary.startswith("The reported wrong values did not show; the module")


@pytest.mark.parametrize(
    ("threshold", "outcome"), [(0.05, "no_divergence"), (0.001, "input_at_fault")]
)
def test_the_threshold_holds_for_the_executed_program_too(threshold, outcome):
    request = Request(
        module=NEGATE,
        flags=VMVX,
        inputs=["2xf32=1 2"],
        expected_outputs=["2xf32=-1.01 -2"],
        expected_f32_threshold=threshold,
        run=False,
    )
    verdict = bisect(request)
    assert verdict.outcome == outcome
    assert "@main is called once" in verdict.assumptions[-1]


def test_an_overwritten_input_is_worded_as_what_it_is_and_answers_no_report():
    verdict = bisect(Request(module=SCATTER, inputs=SCATTERED, symptom="wrong values"))
    assert verdict.summary.startswith(
        "The reported wrong values did not show; "
        "as a side finding, the results are right, but your input 2 is overwritten"
    )
    assert (verdict.reported.seen, verdict.side_finding, is_confirmed(verdict)) == (
        False,
        True,
        False,
    )


@pytest.mark.slow
def test_a_race_takes_the_headline_from_an_overwritten_input_on_a_candidate():
    request = Request(
        module=SCATTER, inputs=SCATTERED, symptom="wrong values", candidates=["3.14", "3.8"]
    )
    verdict = bisect(request)
    assert (verdict.iree, verdict.findings[0].kind, verdict.side_finding) == (
        "3.8.0",
        "race",
        False,
    )
    assert "Not reproduced" not in verdict.summary
    assert [f.latent for f in verdict.findings if f.rule == "input-overwritten"] == [True]


@pytest.mark.slow
def test_a_miscompile_does_not_answer_a_report_of_a_crash():
    module = picking(miscompiled=True, executable=True)
    verdict = bisect(Request(module=module, symptom="iree-compile segfaults"))
    assert verdict.summary.startswith("The reported crash did not show")
    assert "A crash at compile time: not seen here" in terminal(verdict)


@pytest.mark.slow
def test_inputs_that_do_not_fit_are_at_fault_though_the_module_has_a_fault_too():
    verdict = support.bisect("sizes/f64-result-half-size", inputs=["5xf64=1"])
    assert (verdict.outcome, verdict.culprit) == ("input_at_fault", None)


@pytest.mark.slow
def test_a_failure_that_shows_on_no_candidate_is_not_reproduced():
    request = Request(module=NEGATE, flags=VMVX, symptom="hang", candidates=["3.14", "3.13"])
    verdict = bisect(request)
    assert verdict.summary.startswith("Not reproduced on IREE 3.13.0 or 3.14.0")
    assert [tried.result for tried in verdict.choice.tried] == ["good", "good"]


@pytest.mark.slow
def test_an_op_that_the_guessed_release_has_dropped_is_not_the_reporters_fault():
    old = """%n = linalg.elemwise_unary {fun = #linalg.unary_fn<negf>} ins(%r : tensor<16xf32>)
      outs(%e : tensor<16xf32>) -> tensor<16xf32>
  return %n"""
    module = picking(miscompiled=True, executable=True).replace("return %r", old)
    verdict = bisect(Request(module=module, symptom="wrong values", candidates=["3.7"]))
    assert verdict.culprit.name == "iree-codegen-generic-vectorization"
    assert "not taken by" in verdict.choice.reason


@pytest.mark.slow
def test_a_flag_is_not_refused_because_of_a_guessed_release():
    verdict = bisect(Request(module=NEGATE, flags=["--iree-of-one-week"], candidates=["3.0"]))
    assert verdict.outcome == "inconclusive"
    assert "the reporter's own build may differ" in verdict.summary


@pytest.mark.slow
def test_the_same_finding_is_bad_on_a_release_where_the_run_gives_no_error(monkeypatch):
    releases = ("3.12.0", "3.13.0", "3.14.0")
    monkeypatch.setattr("passblame.analysis.history.releases.available_releases", lambda: releases)
    case = "sizes/f64-result-half-size"
    module = (support.CASES / case / "input.mlir").read_text().replace("[6]", "[30000]")
    given = {"module": module, "inputs": ["30000xf64=1"], "expected_outputs": []}
    verdict = support.bisect(case, **given, releases=True)
    assert (verdict.releases.first_bad, verdict.releases.last_good) == ("3.12.0", None)
    assert "3.12.0 or earlier" in terminal(verdict)
    assert "3.12.0 or earlier" in comment(verdict)


LINK_ERROR = (
    "input.mlir:3:8: error: failed to link executable and generate target dylib "
    "(check above for more specific error messages)"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("log", "seen"),
    [
        (LINK_ERROR, True),
        (f"iree-lld: error: undefined symbol: sin\n{LINK_ERROR}", True),
        (f"iree-lld: error: undefined symbol: fmaxf\n{LINK_ERROR}", False),
    ],
)
def test_the_compilers_own_log_is_recognised_though_the_verdict_rewords_it(log, seen):
    verdict = support.bisect("origins/f64-sine-undefined-symbol", symptom=log)
    assert (verdict.reported.seen, verdict.side_finding) == (seen, not seen)


def test_a_compile_that_cannot_be_finished_here_does_not_rule_out_the_reported_error():
    flags = ["--iree-llvmcpu-link-embedded=false", "--iree-llvmcpu-target-triple=x86_64-pc-win32"]
    verdict = bisect(Request(module=NEGATE, flags=flags, symptom="error: the bytecode is invalid"))
    assert (verdict.outcome, verdict.reported.seen) == ("inconclusive", None)


def test_an_error_that_comes_before_the_failing_passes_own_answers_the_report():
    said = "error: 'flow.tensor.transfer' op references a promised device that was not declared"
    verdict = support.bisect("origins/undeclared-device", symptom=said)
    assert (verdict.reported.seen, verdict.side_finding) == (True, False)
    assert "promised device that was not declared" in verdict.summary
