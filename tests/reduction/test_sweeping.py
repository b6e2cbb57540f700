import pytest

import passblame
from passblame.analysis import Analysis
from passblame.model.findings import Finding, Kind
from passblame.reduction.sweeping import _could_have_seen, summed_up
from passblame.reduction.variations import Variation
from passblame.render.comment import comment
from passblame.render.text import terminal
from passblame.verdict import Coverage, Swept, Tally, Verdict
from service.reuse import is_reusable


def test_only_what_was_seen_is_summed_up():
    seen = {130: "bad", 64: "good", 71: "bad", 128: "good", 63: "unknown"}
    planned = [Variation("size 70", size, None) for size in seen]
    planned += [Variation("target llvm-cpu", "vmvx", None), Variation("size 3", 4, None)]
    results = [Swept(change="", result=result) for result in (*seen.values(), "different")]
    assert list(summed_up(planned, results)) == [
        "In place of size 70: the same fault at 71 and 130; no fault at 64 and 128; "
        "no answer at 63.",
        "In place of target llvm-cpu: another fault with vmvx.",
    ]


@pytest.mark.parametrize(
    ("kind", "tally", "is_good"),
    [
        (Kind.RACE, Tally(checked=1), True),
        (Kind.RACE, Tally(), False),
        (Kind.WRONG_VALUE, Tally(checked=9, unknown=1), False),
        (Kind.WORKGROUP_COUNT, Tally(checked=20, unknown=1), False),
        (Kind.HALT, Tally(), False),
        (Kind.RESOURCE_LIMIT, Tally(), True),
    ],
)
def test_a_change_is_good_only_if_the_fault_was_looked_for(kind, tally, is_good):
    wanted = Verdict(outcome="pass_diverged", summary="", findings=(Finding(kind, "", 1, 2, ""),))
    clean = Verdict(outcome="no_divergence", summary="", coverage=Coverage(by_kind={kind: tally}))
    assert _could_have_seen(wanted, Analysis(clean, {}, None)) == is_good


@pytest.mark.slow
def test_a_fault_of_one_type_shows_at_every_size_and_in_no_other_type():
    module = "func.func @main(%x: tensor<3xf64>) -> tensor<3xf64> {\n"
    module += "  %y = arith.negf %x : tensor<3xf64>\n  return %y : tensor<3xf64>\n}"
    request = passblame.Request(module=module, inputs=["3xf64=1"], sweep=True)
    verdict = passblame.bisect(request)
    results = {one.change: one.result for one in verdict.sweep}
    assert results["element type f64 to f32"] == "good"
    assert results["size 3 to 8"] == results["size 3 to 9"] == "bad"
    for text in (terminal(verdict), comment(verdict)):
        assert "no fault with f32" in text
    assert is_reusable(verdict, request)
    assert not is_reusable(verdict.model_copy(update={"sweep": None}), request)
