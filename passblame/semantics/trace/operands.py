"""Whether the shapes of an op's operands fit each other. No verifier checks dynamic ones.

Inputs that do not fit must show in the first snapshot, or the pass that lowers the op is blamed.
"""

from collections.abc import Sequence

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap, parse_maps
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Fill
from passblame.semantics.trace.events import Range, SameShape
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import Tensor

_ELEMENTWISE = ("arith.", "math.", "complex.", "linalg.softmax", "iree_linalg_ext.sort")


def check_operands(machine: Tracer, op: Op, args: Sequence[Value]) -> None:
    tensors = {i: value for i, value in enumerate(args) if isinstance(value, Tensor)}
    if len(tensors) < 2 or len(tensors) < sum(t.kind == "tensor" for t in op.operand_types):
        return
    if op.name.startswith(_ELEMENTWISE):
        first = next(iter(tensors.values())).shape
        for position, tensor in tensors.items():
            _agree(machine, op, position, first, tensor.shape, "the operands have one shape")
    elif maps := _maps(op, args):
        iteration_space(machine, op, maps, args)
    elif op.name == "iree_linalg_ext.scatter":
        _check_indexed(machine, op, slices=tensors[0], whole=args[-1], position=0)
    elif op.name == "iree_linalg_ext.gather":
        _check_indexed(machine, op, slices=args[-1], whole=tensors[0], position=len(args) - 1)
    elif op.name.startswith(("linalg.", "iree_linalg_ext.")) and _in_doubt([*tensors.values()]):
        machine.trace.unruled.append(op)


def iteration_space(
    machine: Tracer, op: Op, maps: Sequence[AffineMap], args: Sequence[Value]
) -> Shape:
    """Records where two operands disagree on an extent, or where a window leaves its operand."""
    extents: dict[str, int] = {}
    tensors = [(i, maps[i], value) for i, value in enumerate(args) if isinstance(value, Tensor)]
    for position, map_, tensor in tensors:
        dims = zip(map_.results, tensor.shape, strict=True)
        implied = tuple(extents.setdefault(r, n) if isinstance(r, str) else n for r, n in dims)
        _agree(machine, op, position, implied, tensor.shape, "the operands share their loops")
    space = tuple(extents.get(name, 0) for name in maps[0].names)
    for position, map_, tensor in tensors if all(space) else ():
        last = map_([extent - 1 for extent in space])
        for dim, (result, index) in enumerate(zip(map_.results, last, strict=True)):
            if not isinstance(result, str) and index >= tensor.shape[dim]:
                what, where = f"the last iteration of {op.name}", f"dimension {dim} of operand"
                access = op, what, index, 1, tensor.shape[dim], f"{where} {position}", "elements"
                machine.trace.ranges.append(Range(*access))
    return space


def _maps(op: Op, args: Sequence[Value]) -> Sequence[AffineMap]:
    """Those that say how the op's loops index the whole of each operand, if it has such."""
    text = op.text("indexing_maps") or op.text("linalg.memoized_indexing_maps")
    maps = parse_maps(text) if text and op.name.startswith(("linalg.", "iree_linalg_ext.")) else ()
    ranks = [len(value.shape) if isinstance(value, Tensor) else 0 for value in args]
    return maps if [len(map_.results) for map_ in maps] == ranks else ()


def _agree(machine: Tracer, op: Op, position: int, implied: Shape, shape: Shape, why: str) -> None:
    if implied != shape:
        what = f"operand {position} of {op.name}"
        machine.trace.agreements.append(SameShape(op, what, implied, shape, why))


def _check_indexed(machine: Tracer, op: Op, slices: Tensor, whole: Tensor, position: int) -> None:
    """`slices` has one slice of `whole` for each index."""
    indices = machine.values[op.operands[1]].shape
    slice_rank = len(whole.shape) - len(op.integers("dimension_map"))
    batch = len(slices.shape) - slice_rank
    # Older releases also take slices that span a part of the indexed dimensions.
    batch = min(batch, max(len(indices) - 1, 1))
    if batch > 0 and indices:
        implied = (*indices[:batch], *slices.shape[batch:])
        _agree(machine, op, position, implied, slices.shape, "there is one slice for each index")
    inner = zip(slices.shape[::-1][:slice_rank], whole.shape[::-1], strict=False)
    if any(part > extent for part, extent in inner):
        machine.trace.unruled.append(op)


def _in_doubt(tensors: Sequence[Tensor]) -> bool:
    """For an op with no rule here: whether some dynamic extent of its data is no other's."""
    data = [t for t in tensors if t.contents.runs and not isinstance(t.contents.whole, Fill)]
    return len(data) > 1 and any(
        static is None and not any(extent in other.shape for other in data if other is not tensor)
        for tensor in data
        for static, extent in zip(tensor.type.dims, tensor.shape, strict=True)
    )
