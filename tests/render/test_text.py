import re

from passblame.model.findings import BindingRow, DispatchRow, Finding, Kind
from passblame.render import terminal
from passblame.render.comment import comment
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


def shown(**changes):
    return terminal(VERDICT.model_copy(update=changes), colour=False)


def test_the_first_lines_say_it_all():
    assert shown().splitlines()[:7] == [
        "pass_diverged: A pass shrank a binding.",
        "",
        "  pass      iree-vm-conversion (run 2 in phase vm), confirmed by replay",
        "  where     dispatch main_dispatch_77_x, binding 1 at model.mlir:3:8",
        "  expected  4800000000 bytes",
        "  observed  505032704 bytes",
        "  because   40000 x 30000 x 4 bytes",
    ]


def test_everything_else_follows_in_order():
    text = shown(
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
        "+new",
        "iree-opt reproducer.mlir",
        "It wraps.",
        "good on 3.10.0, bad from 3.11.0, fixed in 3.13.0, in the runtime",
        "--iree-a=false: the run ended well",
        "vmvx    no_divergence",
        "in phase hal: a call",
        "d0: tile size 4; workgroups expected 2, observed 2x1x1",
        "14 checked, 1 unknown",
        "test.op is not known",
        "No target was given.",
        "Dropped -o.",
    ]
    assert sorted(parts, key=text.index) == parts
    assert re.search(r"write +6xf64 +48 +24\n", text)


def test_doubt_is_shown():
    failure = Failure(stage="run", kind="crash", message="died", signature="", failed=2, attempts=5)
    culprit = VERDICT.culprit.model_copy(update={"confirmed": False})
    text = shown(culprit=culprit, failure=failure, workarounds=())
    assert "not confirmed" in text
    assert "died (fails 2 of 5 runs)" in text
    assert "None was seen to work" in text


def test_a_trigger_is_not_accused():
    text = shown(culprit=None, trigger=Trigger(name="outline", phase="hal", run=1))
    assert "outline (run 1 in phase hal), which is itself correct" in text


def test_a_long_dispatch_table_keeps_the_dispatch_at_fault():
    binding = (BindingRow("2xf32", "read", 8, 8),)
    text = shown(
        dispatches=tuple(DispatchRow(f"main_dispatch_{i}_x", 1, binding) for i in range(500))
    )
    assert "\n  main_dispatch_77_x:" in text
    assert "490 more dispatches" in text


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
        assert "made what that pass rejects" in text
        assert all(fact in text for fact in ("a cast", "ld: sin", "onnx.Sin"))
        assert "itself correct" not in text
