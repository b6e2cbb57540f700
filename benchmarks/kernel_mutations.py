"""What can be changed in a kernel, at any stage from linalg to the LLVM and SPIR-V dialects."""

import random
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from iree.compiler import ir
from mutations import Changes, alike, shift, static, swap, walk

_SLICES = re.compile(r"dispatch\.tensor\.(load|store)|tensor\.\w+_slice|memref\.subview")
_ACCESSES = re.compile(
    r"vector\.(transfer_|load|store|masked|gather)|memref\.(load|store)|tensor\.extract$"
    r"|llvm\.getelementptr|spirv\.AccessChain"
)
_CONSTANTS = ("arith.constant", "llvm.mlir.constant", "spirv.Constant")
_ARITHMETIC = re.compile(
    r"arith\.(add|sub|mul|max|min|xor)|vector\.(fma|contract|outerproduct)|math\."
    r"|llvm\.(f?add|f?sub|f?mul|intr\.fmuladd)$|spirv\.[FI](Add|Sub|Mul)$"
)
_BARRIER = re.compile(r"barrier", re.IGNORECASE)
# The predicates "less than", signed and unsigned.
_LESS = (2, 6)


def _ops(top: Any) -> Iterator[Any]:
    """Those in a kernel's own function, without the region that counts its workgroups."""
    for op in walk(top, kernels=True):
        if op.name in ("func.func", "llvm.func", "spirv.func"):
            yield from walk(op, kernels=True)


def _indices(top: Any) -> Changes:
    for op in _ops(top):
        if _SLICES.search(op.name):
            yield from static(op, "static_offsets", "index")
        if _SLICES.search(op.name) or _ACCESSES.match(op.name):
            types = ("i32", "i64") if op.name.startswith(("llvm.", "spirv.")) else ("index",)
            # The first index of an access chain picks a struct's member, and must be a constant.
            first = 2 if op.name == "spirv.AccessChain" else 0
            for index, value in list(enumerate(op.operands))[first:]:
                if str(value.type) in types:
                    yield "index", partial(shift, op, index)


def _masks(top: Any) -> Changes:
    for op in _ops(top):
        if op.name == "vector.create_mask":
            yield from (("mask", partial(shift, op, index)) for index in range(len(op.operands)))
        elif op.name == "vector.constant_mask":
            yield from static(op, "mask_dim_sizes", "mask")
        elif op.name in ("arith.cmpi", "llvm.icmp", "spirv.SLessThan", "spirv.ULessThan"):
            is_less = "predicate" not in op.attributes or op.attributes["predicate"].value in _LESS
            if is_less and re.fullmatch(r"index|i32|i64", str(op.operands[1].type)):
                yield "mask", partial(shift, op, 1)


def _constants(top: Any) -> Changes:
    for op in _ops(top):
        if op.name in _CONSTANTS and any(True for _ in op.result.uses):
            text = str(op.attributes["value"])
            number = re.fullmatch(r"(dense<)?(-?\d[\d.e+-]*)>? : .*", text)
            if number and not text.endswith((": index", "i1", "i1>")):
                yield "constant", partial(_raise, op, text, number)


def _raise(op: Any, text: str, number: re.Match[str], rng: random.Random) -> str:
    new = f"{float(number[2]) + 1:e}" if "." in number[2] else str(int(number[2]) + 1)
    op.attributes["value"] = ir.Attribute.parse(
        text[: number.start(2)] + new + text[number.end(2) :]
    )
    return f"{text} to {new}"


def _operands(top: Any) -> Changes:
    for op in _ops(top):
        for index, value in enumerate(op.operands) if _ARITHMETIC.match(op.name) else ():
            if str(value.type) != "index" and (others := alike(op, value)):
                yield "operand", partial(swap, op, index, others)


def _barriers(top: Any) -> Changes:
    for op in _ops(top):
        if _BARRIER.search(op.name) and not op.results and "sched" not in op.name:
            yield "barrier", partial(_erase, op)


def _erase(op: Any, rng: random.Random) -> str:
    name = op.name
    op.erase()
    return f"no {name}"


KINDS = {
    "index": _indices,
    "mask": _masks,
    "constant": _constants,
    "operand": _operands,
    "barrier": _barriers,
}
