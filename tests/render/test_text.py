import re
from dataclasses import replace
from pathlib import Path

import pytest

from passblame.model.findings import BindingRow, DispatchRow, Finding, Kind
from passblame.render import terminal
from passblame.render.comment import comment
from passblame.render.wording import reading
from passblame.verdict import (
    Control,
    Coverage,
    Culprit,
    Evidence,
    Failure,
    Outcome,
    Releases,
    TargetResult,
    Trigger,
    Verdict,
    Workaround,
)

FINDING = Finding(
    Kind.BINDING_SIZE,
    "dispatch main_dispatch_77_x, binding 1",
    4800000000,
    505032704,
    "40000 x 30000 x 4 bytes",
    unit="bytes",
    location="model.mlir:3:8",
)
VERDICT = Verdict(
    outcome=Outcome.PASS_DIVERGED,
    summary="A pass shrank a binding.",
    culprit=Culprit(name="iree-vm-conversion", phase="vm", run=2, confirmed=True),
    findings=(FINDING,),
    evidence=Evidence(excerpt="@@ -1,1 +1,1 @@\n-old\n+new", command="iree-opt reproducer.mlir"),
    coverage=Coverage(checked=14, unknown=1, reasons=("test.op is not known",)),
    iree="3.14.0",
)


def shown(verbose=False, **changes):
    return terminal(VERDICT.model_copy(update=changes), verbose=verbose)


def test_the_first_lines_say_it_all():
    assert shown().splitlines()[:10] == [
        "pass_diverged: A pass shrank a binding.",
        "Report this to IREE. To mend it, start in iree-vm-conversion.",
        "",
        "  Culprit         iree-vm-conversion (run 2 in the vm phase)",
        "  Proof           Confirmed (the pass does the same when it runs alone)",
        "  On IREE 3.14.0  The module was not run",
        "  Where           dispatch main_dispatch_77_x, binding 1, at model.mlir:3:8",
        "  Expected        4800000000 bytes",
        "  Observed        505032704 bytes",
        "  Because         40000 x 30000 x 4 bytes",
    ]


def test_everything_else_follows_in_order():
    text = shown(
        verbose=True,
        explanation=("It wraps.",),
        releases=Releases(
            last_good="3.10.0", first_bad="3.11.0", fixed_in="3.13.0", fixed_side="runtime"
        ),
        workarounds=(Workaround(flags=("--iree-a=false",), observed="the run ended well"),),
        targets=(TargetResult(target="vmvx", outcome=Outcome.NO_DIVERGENCE, summary="Fine."),),
        control=Control(
            outcome=Outcome.NO_DIVERGENCE, summary="Fine.", phase="hal", difference="a call"
        ),
        dispatches=(
            DispatchRow("d0", 1, (BindingRow("6xf64", "write", 48, 24),), None, (4,), 2, (2, 1, 1)),
        ),
        assumptions=("No target was given.",),
        notes=("Dropped -o.",),
    )
    parts = [
        "Upgrade to IREE 3.13.0",
        "It wraps.",
        "+new",
        "iree-opt reproducer.mlir",
        "Fixed in 3.13.0, in the runtime. Bad from 3.11.0, and good on 3.10.0.",
        "--iree-a=false\n  With that added to the flags of iree-compile: the run ended well",
        "vmvx  No fault found. Fine.",
        "in the hal phase: a call",
        "14 checks made, and 1 not possible",
        "test.op is not known",
        "No target was given.",
        "Dropped -o.",
        "d0: tile size 4; workgroups expected 2, observed 2x1x1",
    ]
    assert sorted(parts, key=text.index) == parts
    assert re.search(r"write +6xf64 +48 +24\n", text)


def test_doubt_is_shown():
    failure = Failure(stage="run", kind="crash", message="died", signature="", failed=2, attempts=5)
    culprit = VERDICT.culprit.model_copy(update={"confirmed": False})
    text = shown(culprit=culprit, failure=failure, workarounds=())
    assert "Not confirmed" in text
    assert "The run crashed in 2 of 5 tries" in text
    assert "\n  died\n" in text
    assert "None was seen to work" in text


def test_an_empty_diff_is_explained_above_the_ir():
    evidence = Evidence(excerpt="%0 = test.fill", why_no_diff="A copy is missing.")
    text = shown(evidence=evidence)
    assert text.index("A copy is missing.") < text.index("%0 = test.fill")


def test_a_trigger_is_not_accused():
    text = shown(culprit=None, trigger=Trigger(name="outline", phase="hal", run=1))
    assert "outline (run 1 in the hal phase; it is itself correct)" in text


def test_the_tallies_and_the_dispatches_that_play_no_part_are_kept_for_verbose():
    binding = (BindingRow("2xf32", "read", 8, 8),)
    dispatches = tuple(DispatchRow(f"main_dispatch_{i}_x", 1, binding) for i in range(500))
    text = shown(dispatches=dispatches)
    assert re.findall(r"\n  (main_dispatch\w+):", text) == ["main_dispatch_77_x"]
    assert "14 checks" not in text
    assert "300 more dispatches" in shown(verbose=True, dispatches=dispatches)


def test_the_last_line_says_where_the_files_are_or_how_to_get_them():
    assert shown().endswith("with --out DIR.\n")
    assert terminal(VERDICT, out=Path("triage")).endswith("files are in triage.\n")


def test_what_was_left_unchecked_is_shown_beside_an_all_clear():
    text = shown(outcome=Outcome.NO_DIVERGENCE, culprit=None, findings=())
    assert "Not checked\n  - test.op is not known." in text


def test_a_long_list_is_cut_unless_verbose():
    notes = tuple(f"Note {number}." for number in range(100))
    assert "Note 11.\n  ... and 88 more, which --verbose shows" in shown(notes=notes)
    assert "Note 99." in shown(verbose=True, notes=notes)


@pytest.mark.parametrize(("observed", "told"), [("7", False), ("undefined", True)])
def test_the_runs_wrong_value_is_shown_unless_the_finding_has_it(observed, told):
    finding = Finding(Kind.WRONG_VALUE, "result 0, element [0]", "1", observed, "")
    failure = Failure(stage="run", kind="wrong_output", message="got 7", signature="")
    assert ("got 7" in shown(findings=(finding,), failure=failure)) == told


def test_a_loss_of_precision_is_not_called_a_break():
    verdict = VERDICT.model_copy(update={"findings": (replace(FINDING, kind=Kind.PRECISION),)})
    assert (reading(VERDICT).tone, reading(verdict).tone) == ("bad", "unknown")
    assert "precision" in reading(verdict).label


def test_users_text_cannot_steer_the_terminal():
    hostile = "a\x1b[2J\r\x9b\u202e\udc80\nno_divergence: b"
    evidence = Evidence(excerpt=hostile, command=hostile)
    text = shown(summary=hostile, notes=(hostile,), functions=(hostile,), evidence=evidence)
    assert text.replace("\n", "").isprintable()
    assert "\\x1b[2J" in text
    assert "\nno_divergence" not in text


def test_colour_adds_nothing_but_colour():
    coloured = terminal(VERDICT, colour=True)
    assert coloured != shown() == re.sub(r"\x1b\[\d+m", "", coloured)


def test_the_trigger_of_a_failed_pass_is_not_called_correct():
    trigger = Trigger(name="maker", phase="flow", run=1, introduced="a cast")
    failure = Failure(
        stage="compile", kind="error", message="no", signature="", output="ld: sin", op="onnx.Sin"
    )
    changes = {"outcome": Outcome.PASS_FAILED, "trigger": trigger, "failure": failure}
    verdict = VERDICT.model_copy(update=changes)
    for text in (terminal(verdict), comment(verdict)):
        assert "made what the failing pass rejects" in text
        assert all(fact in text for fact in ("a cast", "ld: sin", "onnx.Sin"))
        assert "itself correct" not in text
