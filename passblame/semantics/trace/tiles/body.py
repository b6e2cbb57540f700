"""The structure of a kernel's function, or of a count region: what holds for every workgroup."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from passblame.semantics.ir import Block, Op, ValueId
from passblame.semantics.ir.shapes import EXTRACTS, SUBSPAN

Axis = ValueId | str
"""The index of a loop, or `x`, `y` or `z` for a workgroup id."""
GRID = ("x", "y", "z")

STORES = ("flow.dispatch.tensor.store", "iree_tensor_ext.dispatch.tensor.store")
INSERTS = ("tensor.insert_slice", "tensor.parallel_insert_slice", *STORES)
CASTS = (
    *("tensor.cast", "memref.cast", "memref.assume_alignment", "memref.memory_space_cast"),
    *("iree_codegen.load_from_buffer", "bufferization.to_tensor", "flow.dispatch.tie_shape"),
    *("iree_gpu.buffer_resource_cast", "amdgpu.fat_raw_buffer_cast"),
)
RESHAPES = tuple(f"{d}.{n}_shape" for d in ("tensor", "memref") for n in ("expand", "collapse"))

_WITH_SLICES = ("scf.", "func.func")
_WRITES_BUFFER = (*STORES, "iree_codegen.store_to_buffer")


class Definition(NamedTuple):
    op: Op | None
    """None for an argument of the body itself."""
    position: int
    is_argument: bool = False


def grid_axis(op: Op, role: str) -> int | None:
    """The dimension that an op gives the workgroups' `id` or `count` on."""
    return op.integer("dimension") if op.name.endswith(f".workgroup.{role}") else None


def distributes(op: Op) -> bool:
    """Whether the op is a loop whose iterations become workgroups."""
    mapping = (op.text("mapping") or "") if op.name == "scf.forall" else ""
    return "workgroup_mapping" in mapping or "split_reduction_mapping" in mapping


def rank(forall: Op) -> int:
    return len(forall.integers("staticUpperBound"))


def container(op: Op) -> ValueId:
    """What a slice is taken from, or put into."""
    return op.operands[1 if op.name in INSERTS else 0]


class Body:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.ops: list[Op] = []
        self.definitions: dict[ValueId, Definition] = {}
        self.places: dict[Op, tuple[Op, int]] = {}
        """For a nested op: the op around it, and which region of that."""
        self._axes: dict[ValueId, frozenset[Axis]] = {}
        for position, argument in enumerate(blocks[0].arguments):
            self.definitions[argument] = Definition(None, position, True)
        self._index(blocks[0], None)

    def _index(self, block: Block, place: tuple[Op, int] | None) -> None:
        for op in block.ops:
            self.ops.append(op)
            if place:
                self.places[op] = place
            for position, result in enumerate(op.results):
                self.definitions[result] = Definition(op, position)
            if op.name.startswith(_WITH_SLICES):
                for number, region in enumerate(op.regions):
                    for inner in region[:1]:
                        for position, argument in enumerate(inner.arguments):
                            self.definitions[argument] = Definition(op, position, True)
                        self._index(inner, (op, number))

    def named(self, *names: str) -> list[Op]:
        return [op for op in self.ops if op.name in names]

    def around(self, op: Op) -> Iterator[tuple[Op, int]]:
        """The ops that enclose this one, innermost first."""
        while op in self.places:
            yield self.places[op]
            op = self.places[op][0]

    def defining(self, value: ValueId) -> Op | None:
        """The op whose result the value is."""
        found = self.definitions.get(value)
        return found.op if found and not found.is_argument else None

    @cached_property
    def foralls(self) -> list[Op]:
        return [op for op in self.ops if distributes(op)]

    @cached_property
    def uses_ids(self) -> bool:
        return any(op.name.endswith(".workgroup.id") for op in self.ops)

    @cached_property
    def used(self) -> set[ValueId]:
        return {
            value
            for op in self.ops
            for inner in (op, *self._opaque(op))
            for value in inner.operands
        }

    @staticmethod
    def _opaque(op: Op) -> Iterator[Op]:
        return iter(()) if op.name.startswith(_WITH_SLICES) else op.walk()

    def axes(self, value: ValueId) -> frozenset[Axis]:
        """The loop indices and workgroup ids that a scalar is computed from."""
        if value not in self._axes:
            self._axes[value] = frozenset(self._find_axes(value))
        return self._axes[value]

    def _find_axes(self, value: ValueId) -> Iterator[Axis]:
        op, _, is_argument = self.definitions.get(value, Definition(None, 0))
        if op is None:
            return
        if (axis := grid_axis(op, "id")) is not None:
            yield GRID[axis]
        elif is_argument:
            yield value
            if op.name == "scf.for":
                yield from self.axes(op.operands[0])
        else:
            for operand in op.operands:
                yield from self.axes(operand)

    def binding(self, value: ValueId) -> int | None:
        """The binding that a tensor or memref is a part of, or that it will be stored to."""
        op, position, is_argument = self.definitions.get(value, Definition(None, 0))
        if op is None:
            return None
        if op.name == SUBSPAN:
            return op.integer("binding")
        if op.name == "scf.forall" and is_argument:
            return self._stored.get(op.results[position - rank(op)])
        if op.name in (*EXTRACTS, *CASTS, *RESHAPES):
            return self.binding(op.operands[0])
        return None

    @cached_property
    def _stored(self) -> dict[ValueId, int | None]:
        stored: dict[ValueId, int | None] = {}
        for op in self.named(*_WRITES_BUFFER):
            value = op.operands[0]
            while (cast := self.defining(value)) and cast.name in (*CASTS, *RESHAPES):
                value = cast.operands[0]
            stored[value] = self.binding(op.operands[1])
        return stored
