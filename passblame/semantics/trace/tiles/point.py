"""Works out a kernel's indices and shapes in one workgroup, with each loop at one iteration.

Nothing is run: a value is computed when it is asked for. So every result is one that the real
kernel meets, and the cost does not depend on the number of workgroups.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.shapes import derive_shape
from passblame.semantics.ir.slices import Slice, mixed
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.trace.dialects import HANDLERS
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.tiles.body import CASTS, Body, Definition, container, grid_axis, rank
from passblame.semantics.trace.values import UnknownValue

Count = tuple[int, ...]

_ARITHMETIC = ("arith.", "affine.", "math.", "util.align")
_UNCHANGED = ("util.assume.int", "workload.ordinal", "optimization_barrier", "index_hint")
_FIRST_THREAD = ("gpu.thread_id", "gpu.lane_id", "gpu.subgroup_id")
_READS_DATA = ("tensor.extract", "memref.load", "vector.extract", "vector.extractelement")


class UnknownError(Exception):
    """A value cannot be worked out. The text says which op stands in the way."""


class DataError(UnknownError):
    """A value comes from tensor data."""


class UndecidedError(UnknownError):
    """The count is still a placeholder."""


@dataclass(frozen=True)
class Given:
    """What the host supplies. None stands for a value that is not known."""

    constants: Sequence[int | None] = ()
    workload: Sequence[int | None] = ()
    count: Count | None = None
    """For a count region: what its placeholder stands for."""


def trips(start: int, stop: int, step: int) -> int:
    if step <= 0:
        raise UnknownError(f"a loop with the step {step}")
    return max(-((start - stop) // step), 0)


def pick(position: int, length: int) -> int:
    """An index below `length`. A negative position counts from the end."""
    return max(min(position, length - 1) if position >= 0 else length + position, 0)


class Point:
    def __init__(
        self, body: Body, given: Given, position: int = 0, ids: Count | None = None
    ) -> None:
        """Each loop, and each workgroup id that `ids` does not set, is at `position`."""
        self.body, self.given, self.position = body, given, position
        self.ids = ids or tuple(pick(position, n) for n in given.count or ())
        self._machine = Tracer(body.blocks[0].module, HANDLERS)
        self._values: dict[ValueId, int] = {}
        self._shapes: dict[ValueId, Shape] = {}

    def reaches(self, op: Op) -> bool:
        for outer, region in reversed(list(self.body.around(op))):
            if outer.name == "scf.if":
                if self.value(outer.operands[0]) != (region == 0):
                    return False
            elif outer.name in ("scf.for", "scf.forall"):
                if not all(trips(*bounds) for bounds in self.bounds(outer)):
                    return False
            elif outer.name != "scf.forall.in_parallel":
                raise (
                    DataError(outer.name) if outer.name == "scf.while" else UnknownError(outer.name)
                )
        return True

    def bounds(self, loop: Op) -> list[tuple[int, ...]]:
        """The start, stop and step of each of a loop's indices."""
        if loop.name == "scf.for":
            return [self.values(loop.operands[:3])]
        names = ("staticLowerBound", "staticUpperBound", "staticStep")
        groups = zip(names, loop.groups(loop.operands), strict=False)
        return list(zip(*(self._mixed(loop, *group) for group in groups), strict=True))

    def box(self, op: Op) -> Slice:
        """The part of its container that a slicing op takes."""
        groups = [self.values(group) for group in op.groups(op.operands)[-3:]]
        shape = self.shape(container(op), op.operand_types[op.operands.index(container(op))])
        return Slice.of(op, shape, groups)

    def values(self, names: Sequence[ValueId]) -> tuple[int, ...]:
        return tuple(map(self.value, names))

    def value(self, name: ValueId) -> int:
        if name not in self._values:
            op, position, is_argument = self._definition(name)
            if op is None:
                self._values[name] = self._argument(position)
            elif is_argument:
                self._values[name] = self._index(op, position)
            else:
                self._values[name] = self._result(op, position)
        return self._values[name]

    def shape(self, name: ValueId, type_: Type) -> Shape:
        if not type_.dynamic_count:
            return type_.shape()
        if name not in self._shapes:
            op, position, is_argument = self._definition(name)
            if op is None:
                raise UnknownError("an argument of the kernel")
            self._shapes[name] = self._shape(op, position, is_argument)
        return self._shapes[name]

    def _definition(self, name: ValueId) -> Definition:
        if name not in self.body.definitions:
            raise UnknownError("a kernel of several blocks")
        return self.body.definitions[name]

    def _mixed(self, op: Op, attribute: str, dynamic: Sequence[ValueId]) -> Shape:
        return mixed(op.integers(attribute), self.values(dynamic))

    def _argument(self, position: int) -> int:
        types = self.body.blocks[0].argument_types
        ordinal = sum(type_.kind == "scalar" for type_ in types[:position])
        return _supplied(self.given.workload, ordinal, "workload")

    def _index(self, loop: Op, position: int) -> int:
        bounds = self.bounds(loop) if loop.name in ("scf.for", "scf.forall") else []
        if position >= len(bounds):
            raise DataError(f"a value that {loop.name} carries")
        start, stop, step = bounds[position]
        return start + step * pick(self.position, trips(start, stop, step))

    def _result(self, op: Op, position: int) -> int:
        name, count = op.name, self.given.count
        if name.startswith(_ARITHMETIC) and op.type.kind == "scalar":
            arguments = list(self.values(op.operands))
            results = self._machine.apply(HANDLERS.get(name), op, arguments, name)
            result = results[position] if type(results) is tuple else results
            if isinstance(result, UnknownValue):
                raise UnknownError(result.reason)
            return int(result)
        if name.endswith(_UNCHANGED):
            return self.value(op.operands[position])
        if name == "hal.interface.constant.load":
            return _supplied(self.given.constants, op.integer("ordinal"), "push constant")
        if name in ("tensor.dim", "memref.dim"):
            return self._operand_shape(op, 0)[self.value(op.operands[1])]
        if name == "scf.if":
            branch = op.regions[0 if self.value(op.operands[0]) else 1][0]
            return self.value(branch.ops[-1].operands[position])
        if name in _FIRST_THREAD:
            return 0
        if ".workgroup_count_from_" in name or name.endswith((".workgroup.id", ".workgroup.count")):
            if count is None:
                raise UndecidedError("the workgroup count is not decided yet")
            if (axis := grid_axis(op, "id")) is not None:
                return self.ids[axis]
            return count[position if (axis := grid_axis(op, "count")) is None else axis]
        if name.endswith("split_reduction_modifier"):
            raise UndecidedError("the split of the reduction is not counted yet")
        raise DataError(name) if name in (*_READS_DATA, "scf.for") else UnknownError(name)

    def _operand_shape(self, op: Op, index: int) -> Shape:
        return self.shape(op.operands[index], op.operand_types[index])

    def _shape(self, op: Op, position: int, is_argument: bool) -> Shape:
        name = op.name
        if name in ("scf.for", "scf.forall"):
            indices = (1 if name == "scf.for" else rank(op)) * is_argument
            return self._operand_shape(op, position - indices - len(op.results))
        if name in CASTS or name.endswith(_UNCHANGED):
            return self._operand_shape(op, position)
        shape = derive_shape(
            op, position, lambda i: self.value(op.operands[i]), partial(self._operand_shape, op)
        )
        if shape is None:
            raise UnknownError(f"the shape of {name}")
        return shape


def _supplied(values: Sequence[int | None], ordinal: int, what: str) -> int:
    value = values[ordinal] if ordinal < len(values) else None
    if value is None:
        raise UnknownError(f"{what} {ordinal} of a kernel is not known")
    return value
