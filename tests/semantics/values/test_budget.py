import pytest

from passblame.model.scenario import Call, Snapshot
from passblame.model.values import Execute, Program, Reference, Setting
from passblame.semantics.session import Session
from passblame.semantics.values import answering, computing, trials

LOOP = """
func.func @main(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %c0) -> index {
    %next = arith.addi %so_far, %i : index
    scf.yield %next : index
  }
  return %sum : index
}
"""


@pytest.fixture
def is_blocked(tmp_path, monkeypatch):
    def with_a_small_budget(session, program, setting, way):
        machine = computing.executor(session, program, setting, way)
        machine.budget = way.budget or 1000
        return machine

    monkeypatch.setattr(trials, "STEP_BUDGET", 1000)
    monkeypatch.setattr(trials, "executor", with_a_small_budget)
    (tmp_path / "loop.mlir").write_text(LOOP)
    session, program = Session(), Program(Snapshot(tmp_path / "loop.mlir"))

    def is_blocked(trips):
        reference = Reference(program, Call("main", (str(trips),)), Setting())
        return answering.execute(session, Execute(reference)).blocked is not None

    return is_blocked


def test_a_function_that_used_up_the_budget_gets_a_tenth_on_other_inputs(is_blocked):
    assert [is_blocked(n) for n in (200, 10_000, 201, 20)] == [False, True, True, False]
