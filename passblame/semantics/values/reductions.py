"""Sums, products and the like over axes. A sum of products goes to `matmul`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from passblame.model.elements import Element, Family
from passblame.semantics.values.data import Array, Data, held, join, unsigned, wrapped
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.rounding import Terms

# A sum of products is made term by term only up to this size.
_MOST_ORDERED_POINTS = 1 << 26
_SAMPLED_POINTS = 1 << 22
_PRODUCTS_IN_AN_ELEMENT = 50


class Combiner(NamedTuple):
    function: Any
    """A NumPy ufunc."""
    is_unsigned: bool = False


COMBINERS = {
    **{name: Combiner(np.add) for name in ("add", "addf", "addi", "fadd")},
    **{name: Combiner(np.multiply) for name in ("mul", "mulf", "muli", "fmul")},
    **{name: Combiner(np.maximum) for name in ("maximumf", "maxsi", "fmaximum", "smax")},
    **{name: Combiner(np.minimum) for name in ("minimumf", "minsi", "fminimum", "smin")},
    **{name: Combiner(np.fmax) for name in ("maxnumf", "fmax")},
    **{name: Combiner(np.fmin) for name in ("minnumf", "fmin")},
    **{name: Combiner(np.maximum, True) for name in ("maxui", "umax")},
    **{name: Combiner(np.minimum, True) for name in ("minui", "umin")},
    **{name: Combiner(np.bitwise_and) for name in ("and", "andi")},
    **{name: Combiner(np.bitwise_or) for name in ("or", "ori")},
    **{name: Combiner(np.bitwise_xor) for name in ("xor", "xori")},
}
"""By the last part of an op's name, or by a vector's combining kind."""


def reduce(
    machine: Executor,
    combiner: Combiner,
    element: Element,
    terms: Data,
    axes: Sequence[int],
    start: Data | None = None,
    mask: Array = None,
) -> Data:
    """Over axes of the whole array, which keep the size 1. `start` has the result's shape."""
    machine.spend(terms.array.size)
    axes, array, marks = tuple(axes), terms.array, terms.marks
    first = None if start is None else start.array
    if combiner.is_unsigned:
        array, first = (None if a is None else unsigned(a, element) for a in (array, first))
    if mask is not None:
        array = np.where(mask, array, _neutral(combiner.function, array.dtype))
        marks = None if marks is None else np.where(mask, marks, 0)
    if marks is not None:
        marks = marks.max(axes, keepdims=True, initial=0)
    marks = join(marks, None if start is None else start.marks)
    function, is_float = combiner.function, element.family in (Family.FLOAT, Family.COMPLEX)
    rounds = is_float and function in (np.add, np.multiply)
    if rounds and machine.rounding.ordered:
        return Data(_in_order(function, element, array, axes, first), terms.rank, marks)
    array = machine.rounding.operand(array) if rounds else array
    neutral = _neutral(function, array.dtype)
    total = function.reduce(array, axes, array.dtype, keepdims=True, initial=neutral)
    total = total if first is None else function(first, total)
    if rounds:
        length = math.prod(array.shape[axis] for axis in axes) + 1
        if function is np.add:
            own = Terms((array,), length, lambda: np.square(np.abs(array)).sum(axes, keepdims=True))
        else:
            own = Terms((np.array(np.pi),), length, lambda: 0)
        total = machine.rounding.total(total, element, own)
    return Data(total if is_float else wrapped(total, element), terms.rank, marks)


def contract(
    machine: Executor, element: Element, left: Data, right: Data, axes: Sequence[int], start: Data
) -> Data:
    """`start` plus the sum of `left * right` over axes of the whole arrays, on which both agree."""
    rank = max(left.array.ndim, right.array.ndim)
    a, b = (
        np.reshape(d.array, (1,) * (rank - d.array.ndim) + d.array.shape) for d in (left, right)
    )
    axes = tuple(axis % rank for axis in axes)
    points = math.prod(np.broadcast_shapes(a.shape, b.shape))
    marks = join(
        start.marks,
        *(
            np.reshape(data.marks, array.shape).max(axes, keepdims=True, initial=0)
            for data, array in ((left, a), (right, b))
            if data.marks is not None
        ),
    )
    if element.family not in (Family.FLOAT, Family.COMPLEX):
        machine.spend(a.size + b.size + points // _PRODUCTS_IN_AN_ELEMENT)
        length = math.prod(a.shape[axis] for axis in axes)
        largest = math.prod(float(np.abs(one.astype(np.int64)).max(initial=0)) for one in (a, b))
        wide = np.float64 if largest * length < 2**53 else np.int64
        total = _product(a.astype(wide), b.astype(wide), axes).astype(np.int64)
        return Data(wrapped(total + start.array, element), start.rank, marks)
    if machine.rounding.ordered and points <= _MOST_ORDERED_POINTS:
        machine.spend(3 * points)
        products = machine.rounding.result(a * b, element)
        return Data(_in_order(np.add, element, products, axes, start.array), start.rank, marks)
    machine.spend(a.size + b.size + points // _PRODUCTS_IN_AN_ELEMENT)
    if element.width <= 32:
        a, b = (one.astype(np.float32, copy=False) for one in (a, b))
    length = math.prod(a.shape[axis] for axis in axes) + 1
    terms = Terms((a, b), length, lambda: _product(np.abs(a) ** 2, np.abs(b) ** 2, axes))
    total = machine.rounding.operand(_product(a, b, axes)) + start.array
    if machine.rounding.estimates:
        total = total + _drift(element, a, b, axes) * _scale(total, terms.squares())
    return Data(machine.rounding.total(total, element, terms), start.rank, marks)


def _drift(element: Element, a: Array, b: Array, axes: tuple[int, ...]) -> float:
    """How far a sample of the sums strays when they are made in order, as a share of their scale.

    Alike terms all round the same way, which goes much farther than random errors do.
    """
    while math.prod(shape := np.broadcast_shapes(a.shape, b.shape)) > _SAMPLED_POINTS:
        longest = int(np.argmax([1 if axis in axes else size for axis, size in enumerate(shape)]))
        if longest in axes or shape[longest] == 1:
            break
        a, b = (one[(*(slice(None),) * longest, slice(None, None, 2))] for one in (a, b))
    products = a * b
    quick = products.sum(axes, keepdims=True)
    scale = _scale(quick, np.square(np.abs(products)).sum(axes, keepdims=True))
    shares = np.abs(_in_order(np.add, element, products, axes, None) - quick) / scale
    return float(shares.max(initial=0, where=np.isfinite(shares)))


def _scale(total: Array, squares: Array) -> Array:
    return np.abs(total) + np.sqrt(squares)


def _product(a: Array, b: Array, axes: tuple[int, ...]) -> Array:
    others = [axis for axis in range(a.ndim) if axis not in axes]
    rows = [axis for axis in others if b.shape[axis] == 1]
    columns = [axis for axis in others if axis not in rows and a.shape[axis] == 1]
    batch = [axis for axis in others if axis not in rows and axis not in columns]

    def matrices(array: Array, *groups: Sequence[int]) -> Array:
        order = [axis for group in groups for axis in group]
        sizes = [math.prod(array.shape[axis] for axis in group) for group in groups[:3]]
        return array.transpose(order).reshape(sizes)

    product = matrices(a, batch, rows, axes, columns) @ matrices(b, batch, axes, columns, rows)
    order = [*batch, *rows, *columns, *axes]
    whole = np.broadcast_shapes(a.shape, b.shape)
    sizes = [1 if axis in axes else whole[axis] for axis in order]
    return product.reshape(sizes).transpose(np.argsort(order))


def _in_order(
    function: Any, element: Element, array: Array, axes: tuple[int, ...], first: Array
) -> Array:
    """Term by term, rounding each time."""
    axes = tuple(sorted(axis % array.ndim for axis in axes))
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(array.shape))
    length = math.prod(array.shape[axis] for axis in axes)
    rows = np.moveaxis(array, axes, range(-len(axes), 0)).reshape(*kept, length)
    head = np.asarray(_neutral(function, array.dtype) if first is None else first)[..., None]
    shape = np.broadcast_shapes(kept, head.shape[:-1])
    parts = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in (head, rows)]
    series = np.concatenate(parts, -1).astype(element.dtype)
    return held(function.accumulate(series, -1)[..., -1], element)


def _neutral(function: Any, dtype: np.dtype[Any]) -> Array:
    if function.identity is not None:
        return np.array(function.identity).astype(dtype)
    greatest = function in (np.maximum, np.fmax)
    if dtype.kind != "f":
        return dtype.type(np.iinfo(dtype).min if greatest else np.iinfo(dtype).max)
    return dtype.type(np.nan if function in (np.fmax, np.fmin) else -np.inf if greatest else np.inf)
