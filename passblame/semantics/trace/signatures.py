"""The entry points of a snapshot, and what each takes."""

import re
from collections.abc import Iterator

from passblame.semantics.ir import Module, Op, ValueId
from passblame.semantics.ir.types import Type, function_types

_DECLARED = re.compile(r"%\w+: ((?:tensor<(?:[^<>]|<[^<>]*>)*>)|[^,) ]+)")


def entry_points(module: Module) -> dict[str, Op]:
    functions = {}
    for op in module.body:
        if op.name == "vm.export":
            name = op.string("export_name") or ""
            if name not in ("__init", "__deinit"):
                functions[name] = module.symbols[op.references("function_ref")[0]]
        elif op.name in ("func.func", "util.func"):
            public = (op.string("sym_visibility") or "public") == "public"
            if public and op.regions[0]:
                functions[op.symbol or ""] = op
    return functions


def signature(function: Op) -> tuple[list[Type], list[Type]]:
    return function_types(function.text("function_type") or "", function.module.packed_booleans)


def parameters(function: Op) -> list[Type]:
    """The argument types, with the tensor that each buffer is imported as in its place."""
    declared = _declared(function)
    types = []
    for index, (name, type_) in enumerate(
        zip(function.regions[0][0].arguments, signature(function)[0], strict=True)
    ):
        imported = next(_imported_as(function, name), None) if "hal.buffer" in type_.text else None
        fallback = declared[index] if index < len(declared) else type_
        types.append(imported or (fallback if type_.kind == "other" else type_))
    return types


def _imported_as(function: Op, value: ValueId, depth: int = 0) -> Iterator[Type]:
    for op in function.children:
        if value not in op.operands:
            continue
        if op.name == "hal.tensor.import":
            yield op.type_attribute("target_encoding")
        elif op.name == "stream.tensor.import":
            yield op.type_attribute("result_encoding")
        elif op.name == "hal.tensor.alias":
            yield op.type
        elif op.name in ("util.call", "func.call") and depth < 4:
            callee = function.module.symbols[op.references("callee")[0]]
            if callee.regions[0]:
                argument = callee.regions[0][0].arguments[op.operands.index(value)]
                yield from _imported_as(callee, argument, depth + 1)


def _declared(function: Op) -> list[Type]:
    """Once imports are lowered, only the reflection data still has the tensor types."""
    holders = [function] + [
        op
        for op in function.module.body
        if op.name == "vm.export" and op.references("function_ref") == [function.symbol]
    ]
    text = "".join(op.text("iree.reflection") or "" for op in holders).partition(" -> ")[0]
    return [function.module.parse_type(found) for found in _DECLARED.findall(text)]
