"""Writes one op as a function of its operands, in MLIR's generic form."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.types import Type
from passblame.semantics.values.data import Array

CALLEES = {"func.call": "callee", "stablehlo.composite": "decomposition"}


def captured(op: Op) -> dict[ValueId, Type]:
    """The values from outside that its regions use."""
    inner = list(op.walk())
    own = {name for one in inner for name in one.results}
    for one in (op, *inner):
        own.update(name for region in one.regions for block in region for name in block.arguments)
    uses = (use for one in inner for use in zip(one.operands, one.operand_types, strict=True))
    return {name: type_ for name, type_ in uses if name not in own}


def callees(op: Op) -> list[Op]:
    found: list[Op] = []
    waiting = [op]
    while waiting:
        for one in (last := waiting.pop(), *last.walk()):
            if one.name in CALLEES:
                callee = op.module.symbols[one.references(CALLEES[one.name])[0]]
                if callee not in found:
                    found.append(callee)
                    waiting.append(callee)
    return found


def own_attributes(op: Op) -> dict[str, str]:
    """Without those by which JAX places an op on devices."""
    foreign = ("mhlo.", "sdy.", "jax.", "arg_attrs", "res_attrs")
    return {name: text for name, text in op.attributes.items() if not name.startswith(foreign)}


class Printer:
    def __init__(self, constant: Callable[[Op], str]) -> None:
        """`constant` spells the value of a constant whose data the snapshot keeps elsewhere."""
        self._constant = constant
        self._names: dict[ValueId, str] = {}
        self._count = 0
        self.types: dict[ValueId, str] = {}
        """Those that stand in for the declared ones."""

    def define(self, value: ValueId) -> str:
        self._count += 1
        self._names[value] = f"%v{self._count}"
        return self._names[value]

    def names(self, values: Iterable[ValueId]) -> str:
        return ", ".join(self._names[value] for value in values)

    def line(self, op: Op, given: Sequence[ValueId] = (), *, private: bool = False) -> str:
        """`given` stands in for its operands."""
        given = given or op.operands
        operands, regions = self.names(given), ", ".join(self._regions(op))
        attributes = own_attributes(op) | ({"sym_visibility": '"private"'} if private else {})
        for name, text in attributes.items():
            if text.startswith("dense_resource<"):
                attributes[name] = self._constant(op)
        said = ", ".join(f'"{name}" = {text}' for name, text in attributes.items())
        pairs = zip(given, op.operand_types, strict=True)
        takes = ", ".join(self.types.get(name, type_.text) for name, type_ in pairs)
        results = ", ".join(map(self.define, op.results))
        head = f'{results}{" = " * bool(results)}"{op.name}"({operands})'
        bodies = f" ({regions})" if regions else ""
        return f"{head}{bodies} {{{said}}} : ({takes}) -> ({listed(op.result_types)})"

    def _regions(self, op: Op) -> Iterator[str]:
        for region in op.regions:
            lines = []
            for block in region:
                pairs = zip(block.arguments, block.argument_types, strict=True)
                head = ", ".join(f"{self.define(name)}: {type_.text}" for name, type_ in pairs)
                lines += [f"^bb0({head}):", *map(self.line, block.ops)]
            yield "\n".join(["{", *lines, "}"])

    def function(
        self,
        name: str,
        arguments: Sequence[str],
        lines: Sequence[str],
        op: Op,
        given: Sequence[ValueId],
        extra: str = "",
    ) -> str:
        """It runs the lines and then the op, whose results it returns."""
        gives = listed(op.result_types)
        head = f"func.func @{name}({', '.join(arguments)}) -> ({gives}) {extra} {{"
        return "\n".join(
            [head, *lines, self.line(op, given), f"return {self.names(op.results)} : {gives}", "}"]
        )


def listed(types: Iterable[Type]) -> str:
    return ", ".join(type_.text for type_ in types)


def tensor_type(shape: Sequence[int], element: str) -> str:
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def dense(array: Array, element: str) -> str:
    """Releases disagree on how booleans are packed, so those are spelled out."""
    if not array.size:
        values = ""
    elif array.dtype.kind == "b":
        values = str(array.tolist()).lower()
    else:
        values = f'"0x{np.ascontiguousarray(array).tobytes().hex()}"'
    return f"dense<{values}> : {tensor_type(array.shape, element)}"
