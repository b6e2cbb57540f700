"""Changes one thing in a snapshot of the default release, and lists what a host program offers."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from iree.compiler import _mlir_libs, ir

_DYNAMIC = -(2**63)
_SLICES = ("tensor.extract_slice", "tensor.insert_slice", "tensor.parallel_insert_slice")
_HOST = re.compile(
    r"flow\.(tensor|dispatch$|dispatch\.workgroups$)|stream\.(tensor|async|cmd|resource)\."
    r"|hal\.(tensor\.|buffer_view\.create|command_buffer\.(dispatch|copy|fill)|device\.queue\.)"
    r"|tensor\.(concat|extract_slice|insert_slice)|linalg\.generic"
)
_MEMORY = re.compile(r"tensor<|!stream\.resource|!hal\.buffer$|!vm\.ref<!hal\.buffer>")
_IN_DIALECTS = {
    "llvm": ("llvm.mlir.constant", "llvm.add"),
    "spirv": ("spirv.Constant", "spirv.IAdd"),
}
_VM_NUMBER = re.compile(r"offset|length|size|workgroup")

Change = Callable[[random.Random], str]
Changes = Iterator[tuple[str, Change]]
"""Each with its kind."""


def mutate(
    text: str, rng: random.Random, changes_in: Callable[[Any], Changes]
) -> tuple[str, str] | None:
    """The changed snapshot, and what was changed. None if it does not parse or verify."""
    _mlir_libs._mlir.globals.dialect_search_modules = []
    with ir.Context() as context, ir.Location.unknown():
        context.attach_diagnostic_handler(lambda _: True)
        try:
            module = ir.Module.parse(text)
        except ir.MLIRError:  # MLIR prints some affine maps that it cannot parse.
            return None
        changes = list(changes_in(module.operation))
        if not changes:
            return None
        # The kind comes first, or the most common one would crowd out the others.
        kind = rng.choice(sorted({kind for kind, _ in changes}))
        what = rng.choice([change for of, change in changes if of == kind])(rng)
        try:
            module.operation.verify()
        except ir.MLIRError:
            return None
        printed = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    return printed + "\n", f"{kind}: {what}"


def walk(op: Any, *, kernels: bool) -> Iterator[Any]:
    for region in op.regions:
        for block in region.blocks:
            for inner in (view.operation for view in block.operations):
                yield inner
                opaque = inner.name.endswith((".executable", "dispatch.workgroups"))
                if kernels or not opaque:
                    yield from walk(inner, kernels=kernels)


def in_the_host(top: Any) -> Changes:
    imports = {}
    for op in walk(top, kernels=False):
        if op.name == "vm.import":
            names = re.findall(r'vm\.name = "(\w+)"', str(op))
            imports[ir.StringAttr(op.attributes["sym_name"]).value] = names
    for op in walk(top, kernels=False):
        if op.name.startswith("vm.call"):
            names = imports.get(str(op.attributes["callee"]).lstrip("@"), [])
            numbers = [i for i, name in enumerate(names) if _VM_NUMBER.search(name)]
            counts = [i for i in numbers if "workgroup" in names[i]]
        elif _HOST.match(op.name):
            numbers = [i for i, value in enumerate(op.operands) if str(value.type) == "index"]
            counts = numbers[1:4] if op.name == "hal.command_buffer.dispatch" else []
        else:
            continue
        for index, value in enumerate(op.operands):
            if index in numbers and str(value.type) in ("index", "i32", "i64"):
                yield "count" if index in counts else "size or offset", partial(shift, op, index)
            elif _MEMORY.match(str(value.type)) and (others := alike(op, value)):
                yield "operand", partial(swap, op, index, others)
        if op.name in _SLICES:
            yield from static(op, "static_offsets", "size or offset")


def static(op: Any, name: str, kind: str) -> Changes:
    numbers = list(ir.DenseI64ArrayAttr(op.attributes[name]))

    def change(index: int, rng: random.Random) -> str:
        numbers[index] += (step := rng.choice((-1, 1)) if numbers[index] else 1)
        op.attributes[name] = ir.DenseI64ArrayAttr.get(numbers)
        return f"{name}[{index}] of {op.name} {step:+}"

    yield from ((kind, partial(change, i)) for i, n in enumerate(numbers) if n != _DYNAMIC)


def shift(op: Any, index: int, rng: random.Random) -> str:
    value, step = op.operands[index], rng.choice((-4, -1, 1, 4))
    # An execution region takes commands alone, so the sum goes before it.
    place = op
    while place.parent.name.endswith((".execute", ".concurrent", ".serial", ".in_parallel")):
        place = place.parent
    names = ("arith.constant", "arith.addi")
    if op.name.startswith("vm."):
        names = (f"vm.const.{value.type}", f"vm.add.{value.type}")
    names = _IN_DIALECTS.get(op.name.partition(".")[0], names)
    with ir.InsertionPoint(place):
        number = {"value": ir.IntegerAttr.get(value.type, step)}
        constant = ir.Operation.create(names[0], [value.type], attributes=number).result
        op.operands[index] = ir.Operation.create(names[1], [value.type], [value, constant]).result
    return f"operand {index} of {op.name} {step:+}"


def alike(op: Any, value: Any) -> list[Any]:
    """Other values of the same type that earlier ops of the block use or make."""
    found = []
    for earlier in (view.operation for view in op.block.operations):
        if earlier == op:
            break
        found += [v for v in (*earlier.operands, *earlier.results) if v.type == value.type]
    return [other for other in found if other != value]


def swap(op: Any, index: int, others: list[Any], rng: random.Random) -> str:
    op.operands[index] = rng.choice(others)
    return f"operand {index} of {op.name}"
