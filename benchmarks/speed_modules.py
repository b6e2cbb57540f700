"""The modules that `speed.py` times, each in any size."""

import re
from pathlib import Path


def _width(step: int) -> int:
    """Widths come round again, so that more kernels are not also larger ones."""
    return 8 + step % 18


def kernels_module(count: int, fault: Path) -> str:
    """A chain of kernels that differ in shapes and constants, with a case's own beside them."""
    text = re.sub(r"(?m)^//.*\n", "", (fault / "input.mlir").read_text())
    head, *body, ending, _ = text.splitlines()
    arguments, result = re.fullmatch(r"func.func @\w+\((.*)\) -> (.*) \{", head).groups()
    # A matmul fuses with its consumer and with no other matmul, so each step is one kernel.
    for step in range(count - 2):
        given, made = (f"tensor<4x{_width(step + more)}xf32>" for more in (0, 1))
        weights = f"tensor<{_width(step)}x{_width(step + 1)}xf32>"
        body += [
            f"  %w{step} = arith.constant dense<{1 / (8 + step):.6f}> : {weights}",
            f"  %z{step} = arith.constant dense<0.0> : {made}",
            f"  %m{step} = linalg.matmul ins(%t{step}, %w{step} : {given}, {weights})"
            f" outs(%z{step} : {made}) -> {made}",
            f"  %t{step + 1} = arith.{('addf', 'mulf', 'maximumf')[step % 3]}"
            f" %m{step}, %m{step} : {made}",
        ]
    last = f"tensor<4x{_width(count - 2)}xf32>"
    return "\n".join(
        [
            f"func.func @main({arguments}, %t0: tensor<4x8xf32>) -> ({result}, {last}) {{",
            *body,
            f"  return {ending.split()[1]}, %t{count - 2} : {result}, {last}",
            "}\n",
        ]
    )


def table_module(trips: int) -> str:
    """A healthy host loop, which dispatches a kernel and fills a new row on each trip."""
    table = f"tensor<{trips}x8xf32>"
    return f"""\
func.func @main(%x: tensor<8xf32>) -> {table} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant {trips} : index
  %zeros = arith.constant dense<0.0> : {table}
  %end:2 = scf.for %i = %c0 to %trips step %c1
      iter_args(%state = %x, %rows = %zeros) -> (tensor<8xf32>, {table}) {{
    %next = arith.addf %state, %x : tensor<8xf32>
    %more = tensor.insert_slice %next into %rows[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into {table}
    scf.yield %next, %more : tensor<8xf32>, {table}
  }}
  return %end#1 : {table}
}}
"""


def cache_module(trips: int) -> str:
    """The same with a cache of 128 rows, which it overwrites in turn."""
    cache, row = "tensor<128x16xf32>", "tensor<1x16xf32>"
    return f"""\
func.func @main(%cache: {cache}, %x: {row}) -> {cache} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %n = arith.constant {trips} : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%kv = %cache, %t = %x) -> ({cache}, {row}) {{
    %p = arith.remui %i, %c128 : index
    %u = arith.addf %t, %x : {row}
    %k = tensor.insert_slice %u into %kv[%p, 0] [1, 16] [1, 1] : {row} into {cache}
    scf.yield %k, %u : {cache}, {row}
  }}
  return %r#0 : {cache}
}}
"""


def ops_module(count: int) -> str:
    """A healthy chain of elementwise ops, which the compiler fuses."""
    tensor, names = "tensor<8x16xi32>", ("addi", "xori", "muli", "subi")
    chain = (
        f"  %t{step + 1} = arith.{names[step % 4]} %t{step}, %{'xyz'[step % 3]} : {tensor}"
        for step in range(count)
    )
    arguments = ", ".join(f"%{name}: {tensor}" for name in ("t0", "x", "y", "z"))
    head = f"func.func @main({arguments}) -> {tensor} {{"
    return "\n".join([head, *chain, f"  return %t{count} : {tensor}", "}\n"])


def elements_module(count: int) -> str:
    """A healthy layer, whose input and result each have that many elements."""
    rows, weights = f"tensor<{count // 100}x100xf32>", "tensor<100x100xf32>"
    return f"""\
func.func @main(%x: {rows}, %w: {weights}) -> {rows} {{
  %zeros = arith.constant dense<0.0> : {rows}
  %product = linalg.matmul ins(%x, %w : {rows}, {weights}) outs(%zeros : {rows}) -> {rows}
  %sum = arith.addf %product, %x : {rows}
  %result = arith.maximumf %sum, %zeros : {rows}
  return %result : {rows}
}}
"""
