import numpy as np
import pytest

from passblame.semantics.values.halting import HaltError
from tests.semantics.values.support import executed, numbers

ROW = numbers(4)


def loop(step):
    """An outer loop of 50 trips, around one of a single trip. `step` makes the outer's %next."""
    return f"""cf.br ^outer(%c0 : index)
    ^outer(%i: index):
      %more = arith.cmpi slt, %i, %c50 : index
      cf.cond_br %more, ^inner(%c0 : index), ^end
    ^inner(%j: index):
      %again = arith.cmpi slt, %j, %c1 : index
      cf.cond_br %again, ^body, ^latch
    ^body:
      %k = arith.addi %j, %c1 : index
      cf.br ^inner(%k : index)
    ^latch:
      %next = {step} : index
      cf.br ^outer(%next : index)
    ^end:
      %r = arith.negf %a : !a"""


def test_an_inner_loop_that_starts_afresh_has_not_come_back():
    assert np.array_equal(executed(loop("arith.addi %i, %c1"), [ROW], ROW), -ROW)


@pytest.mark.parametrize("step", ["arith.addi %c0, %c1", "arith.subi %c7, %i"])
def test_a_counter_that_stands_still_or_swings_never_ends(step):
    with pytest.raises(HaltError, match="repeats a loop for ever"):
        executed(loop(step), [ROW], ROW)
