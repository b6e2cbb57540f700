from dataclasses import replace

import pytest

from passblame.model.findings import ElementMap, Finding, Kind
from passblame.render.comment import comment
from passblame.render.elements import values_compared
from passblame.render.text import terminal
from passblame.verdict import Coverage, Outcome, Tally, Verdict

DIAGONAL = ElementMap("result 0", (3, 3), 3, ("x..", ".x.", "..x"), (1, 1), 3)
FINDING = Finding(Kind.WRONG_VALUE, "result 0, element [0, 0]", "3", "2", "", dispatch="first")


def verdict_with(elements):
    findings = (replace(FINDING, elements=elements),)
    return Verdict(outcome=Outcome.PASS_DIVERGED, summary="Wrong.", findings=findings)


def test_the_pattern_and_the_dispatch_show_in_the_terminal_and_the_comment():
    verdict = verdict_with(DIAGONAL)
    assert "  x..\n  .x.\n  ..x\n" in terminal(verdict)
    assert "Dispatch  first" in terminal(verdict)
    assert "\nx..\n.x.\n..x\n```" in comment(verdict)
    assert "**Dispatch:** `first`" in comment(verdict)


def test_a_tensor_that_is_all_wrong_has_no_pattern_to_show():
    assert "xxx" not in terminal(verdict_with(replace(DIAGONAL, wrong=9, rows=("xxx",) * 3)))


@pytest.mark.parametrize(
    ("tally", "said"),
    [
        (Tally(checked=1200), "All 1,200 result elements were compared."),
        (Tally(checked=3, unknown=1), "3 of the 4 result elements could be compared."),
        (Tally(unknown=4), "No result's values were compared"),
    ],
)
def test_the_coverage_says_how_many_elements_were_compared(tally, said):
    assert values_compared(Coverage(by_kind={Kind.WRONG_VALUE: tally})).startswith(said)
