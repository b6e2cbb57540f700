"""What StableHLO's specification leaves to the implementation."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import StopError
from passblame.semantics.values.data import Array
from passblame.semantics.values.frontends import openings
from passblame.semantics.values.frontends.delegating import Open, Run, differ
from passblame.semantics.values.frontends.tensors import TypedData
from passblame.semantics.values.machine import Executor


def _kind(op: Op) -> str:
    return op.name.partition(".")[2].removeprefix("broadcast_")


def may_leave_open(op: Op) -> bool:
    """On some operands, as far as the op alone tells."""
    kind, whole = _kind(op), bool(op.results) and op.type.element.startswith(("i", "ui"))
    if kind == "convert":
        return whole and op.operand_types[0].is_float
    if kind == "sort":
        return op.text("is_stable") != "true"
    anyhow = ("rng", "rng_bit_generator", "cholesky", "scatter", "custom_call")
    return kind in anyhow or (whole and kind in ("divide", "remainder", "power"))


def opening(
    machine: Executor, op: Op, operands: Sequence[Array], results: Sequence[Array], run: Run
) -> Iterator[Open]:
    match _kind(op):
        case "convert":
            yield from openings.of_a_cast(operands[0], results[0])
        case "divide" | "remainder" if operands[0].shape == operands[1].shape or not op.text(
            "broadcast_dimensions"
        ):
            yield openings.of_a_division(*operands)
        case "power":
            yield from openings.of_a_power(operands[0], operands[1], results[0])
        case "rng" | "rng_bit_generator":
            yield openings.RANDOM
        case "cholesky":
            below = np.tri(results[0].shape[-1], dtype=bool)
            other = ~below if op.text("lower") == "true" else ~below.T
            yield Open("leaves the other triangle as it likes", other)
            yield Open("has no factor to give", np.isnan(results[0]).any((-2, -1), keepdims=True))
        case "sort":
            yield from _of_a_sort(op, operands, results, run)
        case "scatter":
            yield from _of_a_scatter(op, operands, results, run)
        case "reduce" | "reduce_window" if len(op.operands) == 2 and operands[0].size:
            yield from _of_a_reduction(machine, op, operands)


def _of_a_sort(
    op: Op, operands: Sequence[Array], results: Sequence[Array], run: Run
) -> Iterator[Open]:
    axis, count = (op.integers("dimension") or [-1])[0], len(op.operands)
    if "TOTALORDER" not in "".join(one.text("compare_type") or "" for one in op.walk()):
        for one in operands[:count]:
            yield Open("has no order for NaN", (one != one).any(axis, keepdims=True))
    if op.text("is_stable") != "true":
        others = run([*(np.flip(one, axis) for one in operands[:count]), *operands[count:]])
        for number, pair in enumerate(zip(results, others, strict=True)):
            tied = np.any(differ(*pair), axis, keepdims=True)
            yield Open("may order equal keys either way", tied, number)


def _dims(op: Op, name: str) -> list[int]:
    found = re.search(rf"\b{name} = (\[[^\]]*\]|\d+)", op.text("scatter_dimension_numbers") or "")
    return [int(number) for number in re.findall(r"\d+", found[1] if found else "")]


def _of_a_scatter(
    op: Op, operands: Sequence[Array], results: Sequence[Array], run: Run
) -> Iterator[Open]:
    """The updates are made once more, last first."""
    count, (vector,) = len(results), _dims(op, "index_vector_dim") or [0]
    indices, updates = operands[count], operands[count + 1 : 2 * count + 1]
    theirs = [n for n in range(updates[0].ndim) if n not in _dims(op, "update_window_dims")]
    pairs = zip((n for n in range(indices.ndim) if n != vector), theirs, strict=True)
    turned = [pair for pair in pairs if pair[0] not in _dims(op, "scatter_indices_batching_dims")]
    if turned:
        of_indices, of_updates = zip(*turned, strict=True)
        backwards = [np.flip(indices, of_indices), *(np.flip(u, of_updates) for u in updates)]
        others = run([*operands[:count], *backwards, *operands[2 * count + 1 :]])
        for number, pair in enumerate(zip(results, others, strict=True)):
            yield openings.REPEATED._replace(where=differ(*pair), result=number)


def _of_a_reduction(machine: Executor, op: Op, operands: Sequence[Array]) -> Iterator[Open]:
    """It may take the elements in any order, and the first value any number of times."""
    if op.regions[0][0].argument_types[0].element != op.operand_types[0].element:
        return
    start, first = TypedData.of(operands[1]).data, TypedData.of(operands[0].flat[0]).data
    twice, one_way, other_way = (
        np.asarray(machine.run(op.regions[0], pair).values[0].array)
        for pair in ((start, start), (start, first), (first, start))
    )
    if not np.allclose([twice, one_way], [start.array, other_way], 1e-2, 0, equal_nan=True):
        yield Open("has a body or a first value with which the order of its steps matters")


def check_promises(op: Op, operands: Sequence[TypedData]) -> None:
    if op.name != "stablehlo.scatter" or op.text("unique_indices") != "true":
        return
    indices, (vector,) = operands[len(op.results)].array, _dims(op, "index_vector_dim") or [0]
    indices = indices[..., None] if vector == indices.ndim else indices
    grid = np.indices(indices.shape, sparse=True)
    batches = [grid[n].take(0, vector) for n in _dims(op, "scatter_indices_batching_dims")]
    if openings.repeats([*np.moveaxis(indices, vector, 0), *batches]):
        place = f" at {op.location}" if op.location else ""
        raise StopError(f"{op.name}{place} promises unique indices, and these repeat")
