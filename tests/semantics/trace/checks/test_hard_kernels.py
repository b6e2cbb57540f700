"""Kernels that the evaluator cannot follow op by op."""

import re

import pytest

from tests.semantics.trace.checks.support import INPUT, assert_clean, assert_unsure, checked, only
from tests.semantics.trace.support import commands, dispatch, fill, kernel

LAYOUT = (
    "layout(<bindings = [#hal.pipeline.binding<storage_buffer>, "
    "#hal.pipeline.binding<storage_buffer>]>)"
)
RUN = dispatch("k", "in", 0, "out", 0)


@pytest.mark.parametrize("dialect", ["stream", "hal"])
def test_a_store_at_an_unknown_offset_is_unknown_and_not_missing(dialect):
    # Zero, by way of an op that has no handler.
    unknown = "%one = arith.constant 1 : index\n%zero = index.sub %one, %one"
    obscure = kernel("k").replace("%zero = arith.constant 0 : index", unknown)
    if dialect == "hal":
        obscure = obscure.replace(
            "stream.binding.subspan %out[%zero] : !stream.binding ->",
            f"hal.interface.binding.subspan {LAYOUT} binding(1) offset(%zero) :",
        )
    results = checked(commands(RUN, obscure), INPUT, baseline=commands(RUN, kernel("k")))
    assert_unsure(results)


def looping(name, op, also=""):
    """A kernel on memrefs, which stores `op` of each element with itself."""
    return f"""
    stream.executable private @{name} {{
      stream.executable.export public @{name}
      builtin.module {{
        func.func @{name}(%in: !stream.binding, %out: !stream.binding) {{
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %four = arith.constant 4 : index
          %source = stream.binding.subspan %in[%zero] : !stream.binding -> memref<4xi32>
          %target = stream.binding.subspan %out[%zero] : !stream.binding -> memref<4xi32>
          scf.for %i = %zero to %four step %one {{
            %e = memref.load %source[%i] : memref<4xi32>
            {also}
            %value = {op} %e, %e : i32
            memref.store %value, %target[%i] : memref<4xi32>
          }}
          return
        }}
      }}
    }}"""


def test_a_kernel_on_memrefs_is_a_function_of_what_it_reads():
    before, after = (
        commands(
            fill("tmp", 0, 16) + dispatch("k", "tmp", start, "out", 0), looping("k", "arith.muli")
        )
        for start in (0, 16)
    )
    assert_clean(checked(before, INPUT, baseline=before))
    finding, _ = only(checked(after, INPUT, baseline=before))
    assert finding.where == "dispatch k, elements [0] to [3] of the 4xi32 operand (bytes [0, 16))"


@pytest.mark.parametrize("also", ["", "%old = memref.load %target[%i] : memref<4xi32>"])
def test_two_kernels_on_memrefs_are_told_apart(also):
    kernels = looping("square", "arith.muli") + looping("double", "arith.addi", also)
    before, after = (
        commands(
            dispatch("square", "in", 0, "out", a) + dispatch("double", "in", 0, "out", b), kernels
        )
        for a, b in ((0, 16), (16, 0))
    )
    finding, _ = only(checked(after, INPUT, baseline=before))
    assert finding.where == "result 0, elements [0] to [3] (bytes [0, 16))"


def test_a_tensor_that_a_kernel_reads_one_element_of_is_still_followed():
    """The kernel adds the first element of its binding to a constant."""
    broadcast = re.sub(
        r"%y = linalg.generic(.*?)ins\(%x : (\S+)\) outs\(%x(.*?)%e, %e",
        r"""%first = tensor.extract %x[%zero] : \2
        %ones = arith.constant dense<1> : \2
        %y = linalg.generic\1ins(%ones : \2) outs(%ones\3%e, %first""",
        kernel("k", op="arith.addi"),
        flags=re.S,
    )
    kernels = looping("square", "arith.muli") + broadcast
    before, after = (
        commands(dispatch("square", "in", 0, "tmp", 0) + dispatch("k", "tmp", n, "out", 0), kernels)
        for n in (0, 16)
    )
    assert_clean(checked(before, INPUT, baseline=before))
    results = checked(after, INPUT, baseline=before)
    assert results.findings or results.reasons
