"""The `vector` dialect's ops on registers."""

import math
import re
from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import parse_maps
from passblame.semantics.ir.slices import mixed
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import (
    Array,
    Data,
    boolean,
    choose,
    combine,
    holder,
    index,
    join,
    trailing,
    wrapped,
)
from passblame.semantics.values.elementwise import float_result
from passblame.semantics.values.indexing import gather, grid, scatter
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import COMBINERS, Combiner, contract, reduce
from passblame.semantics.values.structured import extents_of, in_space, out_of_space

dialect = Dialect[Executor]()


def fixed_shape(type_: Type) -> tuple[int, ...]:
    if type_.dynamic_count:
        raise UnsupportedError(f"the size of {type_.text} is known only on its own processor")
    return type_.shape()


def mask_of(machine: Executor, op: Op) -> Array:
    """That of the `vector.mask` around the op, if there is one."""
    mask = machine.values.get(-id(op))
    return None if mask is None else mask.array != 0


@dialect.op("vector.mask")
def mask_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    mask, *passed = args
    inner = op.regions[0][0].ops[0]
    machine.values[-id(inner)] = mask
    results = machine.run(op.regions[0]).values
    if passed:
        results = [choose(mask.array != 0, results[0], passed[0])]
    return tuple(results)


@dialect.op("vector.broadcast", "vector.splat")
def broadcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0].broadcast(fixed_shape(op.type))


@dialect.op("vector.shape_cast")
def shape_cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0].reshaped(fixed_shape(op.type))


@dialect.op("vector.transpose")
def transpose(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0].transposed(op.integers("permutation"))


@dialect.op("vector.step", "llvm.intr.stepvector")
def step(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Data(wrapped(np.arange(*fixed_shape(op.type)), op.type.scalar), 1)


@dialect.op("vector.create_mask", "vector.constant_mask")
def create_mask(machine: Executor, op: Op, args: list[Value]) -> Value:
    shape = fixed_shape(op.type)
    bounds = args or [index(bound) for bound in op.integers("mask_dim_sizes")]
    inside = np.ones(shape, bool)
    for bound, steps in zip(bounds, grid(shape) or [index(0)], strict=True):
        inside = inside & (steps.array < trailing(bound.array, len(shape)))
    marks = join(*(bound.marks for bound in bounds))
    return Data(boolean(inside), len(shape), None if marks is None else trailing(marks, len(shape)))


def _position(op: Op, dynamic: Sequence[Data]) -> list[Data]:
    if not op.text("static_position"):
        return list(dynamic)
    return [
        at if isinstance(at, Data) else index(at)
        for at in mixed(op.integers("static_position"), dynamic)
    ]


def _plain(vector: Data, position: Sequence[Data]) -> list[int] | None:
    if any(at.array.ndim or at.marks is not None for at in position):
        return None
    numbers = [int(at.array) for at in position]
    return (
        numbers
        if all(0 <= n < size for n, size in zip(numbers, vector.shape, strict=False))
        else None
    )


def _below(vector: Data, position: Sequence[Data]) -> list[Data]:
    """The indices of every element under a position."""
    inner = vector.shape[len(position) :]
    return [*(at.reshaped((1,) * len(inner)) for at in position), *grid(inner)]


def extracted(machine: Executor, op: Op, vector: Data, position: Sequence[Data]) -> Data:
    if (numbers := _plain(vector, position)) is not None:
        return vector.at(numbers).tidied()
    return gather(machine, op, vector, _below(vector, position))


def with_part(
    machine: Executor, op: Op, part: Data, vector: Data, position: Sequence[Data]
) -> Value:
    if (numbers := _plain(vector, position)) is not None:
        return vector.updated(numbers, part)
    return scatter(machine, op, vector, _below(vector, position), part)


@dialect.op("vector.extract", "vector.extractelement")
def extract(machine: Executor, op: Op, args: list[Value]) -> Value:
    return extracted(machine, op, args[0], _position(op, args[1:]))


@dialect.op("vector.insert", "vector.insertelement")
def insert(machine: Executor, op: Op, args: list[Value]) -> Value:
    return with_part(machine, op, args[0], args[1], _position(op, args[2:]))


@dialect.op("vector.to_elements")
def to_elements(machine: Executor, op: Op, args: list[Value]) -> Value:
    flat = args[0].reshaped([len(op.results)])
    return tuple(flat.at([n]).tidied() for n in range(len(op.results)))


@dialect.op("vector.extract_strided_slice")
def extract_slice(machine: Executor, op: Op, args: list[Value]) -> Value:
    axes = zip(op.integers("offsets"), op.integers("sizes"), strict=True)
    return args[0].at([slice(offset, offset + size) for offset, size in axes]).tidied()


@dialect.op("vector.insert_strided_slice")
def insert_slice(machine: Executor, op: Op, args: list[Value]) -> Value:
    part, vector = args
    sizes = (1,) * (vector.rank - part.rank) + part.shape
    axes = zip(op.integers("offsets"), sizes, strict=True)
    return vector.updated([slice(at, at + size) for at, size in axes], part.reshaped(sizes))


@dialect.op("vector.shuffle", "llvm.shufflevector")
def shuffle(machine: Executor, op: Op, args: list[Value]) -> Value:
    return shuffled(machine, op, args, op.integers("mask"))


def shuffled(machine: Executor, op: Op, args: Sequence[Data], mask: Sequence[int]) -> Data:
    parts, picks = [arg if arg.rank else arg.reshaped([1]) for arg in args], np.array(mask)
    rank = parts[0].rank
    if picks.max() >= parts[0].shape[0]:
        parts = [combine(parts, lambda *arrays: np.concatenate(arrays, -rank), rank)]
    picked = parts[0].at([np.maximum(picks, 0)]).tidied()
    return picked.marked(machine.mark(op, "gives poison", trailing(picks < 0, rank - 1), False))


@dialect.op("vector.interleave", "llvm.intr.vector.interleave2")
def interleave(machine: Executor, op: Op, args: list[Value]) -> Value:
    pairs = combine(args, lambda *arrays: np.stack(arrays, -1), args[0].rank + 1)
    return pairs.reshaped(fixed_shape(op.type))


@dialect.op("vector.deinterleave")
def deinterleave(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0].moved(lambda a: a[..., ::2]), args[0].moved(lambda a: a[..., 1::2])


def fused(a: Array, b: Array, c: Array) -> Array:
    return a.astype(np.float64) * b + c


@dialect.op("vector.fma")
def fma(machine: Executor, op: Op, args: list[Value]) -> Value:
    return float_result(machine, op, args, fused)


def _combiner(op: Op) -> Combiner:
    kind = re.search(r"<(\w+)>", op.text("kind") or "<add>")
    if not kind or kind[1] not in COMBINERS:
        raise UnsupportedError(f"passblame cannot execute {op.name} of the kind {op.text('kind')}")
    return COMBINERS[kind[1]]


def reduced(
    machine: Executor,
    op: Op,
    combiner: Combiner,
    vector: Data,
    axes: Sequence[int],
    start: Data | None,
    mask: Array,
) -> Data:
    kept = [1 if axis in axes else size for axis, size in enumerate(vector.shape)]
    start, own = start and start.reshaped(kept), [axis - vector.rank for axis in axes]
    total = reduce(machine, combiner, op.type.scalar, vector, own, start, mask)
    return total.reshaped(op.type.shape())


@dialect.op("vector.reduction", "vector.multi_reduction")
def reduction(machine: Executor, op: Op, args: list[Value]) -> Value:
    vector, *start = args
    axes = op.integers("reduction_dims") if op.text("reduction_dims") else range(vector.rank)
    return reduced(
        machine, op, _combiner(op), vector, axes, next(iter(start), None), mask_of(machine, op)
    )


def _products(
    machine: Executor,
    op: Op,
    left: Data,
    right: Data,
    axes: Sequence[int],
    start: Data,
    mask: Array,
) -> Data:
    """Both factors have an axis for each loop. Narrow integers are extended with their signs."""
    element, combiner = op.type.scalar, _combiner(op)
    if (
        combiner.function is np.add
        and mask is None
        and all(left.shape[n] == right.shape[n] for n in axes)
    ):
        return contract(machine, element, left, right, axes, start)
    wide = np.promote_types(holder(element), left.array.dtype)
    terms = Data(left.array.astype(wide) * right.array, left.rank, join(left.marks, right.marks))
    machine.spend(math.prod(terms.array.shape))
    return reduce(machine, combiner, element, terms, axes, start, mask)


@dialect.op("vector.contract")
def contraction(machine: Executor, op: Op, args: list[Value]) -> Value:
    maps = parse_maps(op.text("indexing_maps") or "")
    extents = extents_of(op, maps, [arg.shape for arg in args])
    left, right, start = (
        in_space(machine, op, *pair, extents) for pair in zip(args, maps, strict=True)
    )
    axes = [n - len(extents) for n, name in enumerate(maps[2].names) if name not in maps[2].results]
    total = _products(machine, op, left, right, axes, start, mask_of(machine, op))
    return out_of_space(total, maps[2], args[2].shape)


@dialect.op("vector.outerproduct")
def outer_product(machine: Executor, op: Op, args: list[Value]) -> Value:
    left, right, *start = args
    shape, mask = op.type.shape(), mask_of(machine, op)
    left, right = (
        left.reshaped((*left.shape, *(1,) * right.rank, 1)),
        right.reshaped((1, *right.shape, 1)),
    )
    zero = Data(np.zeros((*shape, 1), holder(op.type.scalar)), len(shape) + 1)
    begin = start[0].reshaped((*shape, 1)) if start else zero
    return _products(
        machine, op, left, right, [-1], begin, None if mask is None else mask[..., None]
    ).reshaped(shape)
