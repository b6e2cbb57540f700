"""A verdict's locations name the reporter's file as the reporter does."""

from passblame import Request, bisect
from passblame.intake.naming import with_own_name
from passblame.verdict import Evidence, Outcome, Verdict

NAME = "mödèle 1.mlir"
VERDICT = Verdict(
    outcome=Outcome.INPUT_AT_FAULT,
    summary="It fails at a_b.mlir:2:3.",
    notes=("See a_b.mlir:4:1, not data_b.mlir:4:1.",),
    evidence=Evidence(excerpt="%0 = test.op loc(a_b.mlir:2:3)"),
)


def test_a_name_with_accents_and_a_space_is_kept(tmp_path):
    module = tmp_path / NAME
    module.write_text("func.func @main() -> i32 {\n  return %missing : i32\n}\n")
    verdict = bisect(Request(module=module), out=tmp_path / "out")
    assert f"{NAME}:2:10" in verdict.summary
    assert "m_d_le" not in (tmp_path / "out/verdict.txt").read_text()


def test_only_locations_change_and_the_ir_stays():
    named = with_own_name(VERDICT, "a_b.mlir", r"a\1 b.mlir")
    assert named.summary == r"It fails at a\1 b.mlir:2:3."
    assert named.notes == (r"See a\1 b.mlir:4:1, not data_b.mlir:4:1.",)
    assert named.evidence == VERDICT.evidence


def test_a_name_cannot_overfill_the_summary_or_bring_control_characters():
    assert with_own_name(VERDICT, "a_b.mlir", f"a{' ' * 200}b.mlir").summary == VERDICT.summary
    assert with_own_name(VERDICT, "a_b.mlir", "a\x1bb.mlir") == VERDICT
