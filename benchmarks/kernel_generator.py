"""Seeded random kernels: indexing maps, reductions, gathers, windows and narrow types.

Each op is written twice, side by side: as MLIR, and as the NumPy that is its reference. Most
programs hold small whole numbers, and an op that would have to round them is drawn again, so their
results are exact. The others hold fractions, and have only continuous ops.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from kernel_builder import (
    FLOATS,
    MOST_ELEMENTS,
    Builder,
    Tensor,
    UnfitError,
    dims_of,
    listed,
    require,
)
from numpy.lib.stride_tricks import sliding_window_view

_ELEMENTS = ("f32",) * 5 + ("i32",) * 3 + ("f16", "bf16", "i8", "i8", "i16", "i64")
_STORED = ("i1", "i4", "i4", "i8", "f16", "bf16", "f8E4M3FN", "f8E5M2")
_EXTENTS = (1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 16, 17, 33)
# What the fractions may be off by, as a share of the largest that the program holds.
_TOLERANCES = {"f32": 1e-3, "f16": 0.04, "bf16": 0.2}
_BINARY = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "maximumf": np.maximum,
    "minnumf": np.minimum,
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "xori": np.bitwise_xor,
}
_FUNCTIONS = {"tanh": np.tanh, "sin": np.sin, "cos": np.cos, "atan": np.arctan, "absf": np.abs}


@dataclass(frozen=True)
class Kernel:
    text: str
    inputs: tuple[str, ...]
    result: Tensor
    tolerance: float


class Drawer(Builder):
    """Each of these takes a tensor one op further."""

    def binary(self, x: Tensor, *unfit: str) -> str:
        fits = (name for name in _BINARY if name.endswith("f") == x.is_float)
        return self.rng.choice([name for name in fits if not name.startswith(unfit)])

    def converted(self, x: Tensor) -> Tensor:
        return self.cast(x, self.rng.choice(_ELEMENTS if self.exact else list(FLOATS)))

    def stored(self, x: Tensor) -> Tensor:
        """Through memory, in a narrow type."""
        element = self.rng.choice(_STORED)
        require(self.exact and (element != "i4" or x.data.shape[-1] % 2 == 0))
        return self.cast(self.barrier(self.cast(self.static(x), element)), x.element)

    def combined(self, x: Tensor) -> Tensor:
        """With a second operand that is transposed and broadcast, into a transposed result."""
        rank, op = x.data.ndim, self.binary(x)
        axes = self.rng.sample(range(rank), self.rng.randint(0, rank))
        other = self.argument([x.data.shape[axis] for axis in axes], x.element)
        spread = other.data.transpose(np.argsort(axes).astype(int)).reshape(
            [n if axis in axes else 1 for axis, n in enumerate(x.data.shape)]
        )
        order = self.rng.choice((list(range(rank)), self.rng.sample(range(rank), rank)))
        return self.generic(
            [(x, dims_of(range(rank))), (other, dims_of(axes))],
            (self.empty(x.element, [(x, axis) for axis in order]), dims_of(order)),
            rank,
            [f"%y = arith.{op} %x0, %x1 : {x.element}"],
            _BINARY[op](x.data, spread).transpose(order),
        )

    def indexed(self, x: Tensor) -> Tensor:
        """Adds one index, or keeps only a triangle."""
        first, second = (self.rng.randrange(x.data.ndim) for _ in range(2))
        grid, element = np.indices(x.data.shape), x.element
        body = [f"%i = linalg.index {first} : index", f"%j = linalg.index {second} : index"]
        if x.is_float:
            body += [
                "%n = arith.index_cast %i : index to i32",
                f"%k = arith.sitofp %n : i32 to {element}",
            ]
        else:
            body += [f"%k = arith.index_cast %i : index to {element}"]
        if first == second:
            body += [f"%y = arith.add{'if'[x.is_float]} %x0, %k : {element}"]
            return self.mapped(x, element, body, x.data + grid[first])
        body += [
            "%c = arith.cmpi ule, %i, %j : index",
            f"%y = arith.select %c, %x0, %k : {element}",
        ]
        data = np.where(grid[first] <= grid[second], x.data, grid[first])
        return self.mapped(x, element, body, data)

    def function(self, x: Tensor) -> Tensor:
        require(not self.exact and np.abs(x.data).max() < 4)
        name = self.rng.choice(list(_FUNCTIONS))
        body = [f"%y = math.{name} %x0 : {x.element}"]
        return self.mapped(x, x.element, body, _FUNCTIONS[name](x.data))

    def softmax(self, x: Tensor) -> Tensor:
        require(not self.exact and np.abs(x.data).max() < 4)
        axis, powers = self.rng.randrange(x.data.ndim), np.exp(x.data)
        data = powers / powers.sum(axis, keepdims=True)
        return self.structured(f"linalg.softmax dimension({axis})", [x], self.like(x), data)

    def reduced(self, x: Tensor) -> Tensor:
        rank, op = x.data.ndim, self.binary(x, "sub", "mulf")
        kept = self.rng.sample(range(rank), self.rng.randrange(rank))
        out = self.filled(self.empty(x.element, [(x, axis) for axis in kept]))
        rows = np.moveaxis(x.data, kept, range(len(kept))).reshape(*out.data.shape, -1)
        self.sums_exactly(np.abs(rows).sum(-1) + 3, x.element)
        return self.generic(
            [(x, dims_of(range(rank)))],
            (out, dims_of(kept)),
            rank,
            [f"%y = arith.{op} %x0, %out : {x.element}"],
            np.asarray(_BINARY[op](_BINARY[op].reduce(rows, -1), out.data)),
        )

    def multiplied(self, x: Tensor) -> Tensor:
        require(x.data.ndim in (2, 3))
        *batch, _, inner = x.data.shape
        other = self.argument([*batch, inner, self.rng.choice(_EXTENTS)], x.element)
        wide = "f32" if x.is_float else "i64" if x.element == "i64" else "i32"
        element = self.rng.choice((x.element, wide, wide))
        extents = [*((x, axis) for axis in range(x.data.ndim - 1)), (other, x.data.ndim - 1)]
        out = self.filled(self.empty(element, extents))
        if self.rng.random() < 0.25:
            out = self.argument(out.data.shape, element)
        self.sums_exactly(np.abs(x.data) @ np.abs(other.data) + 4, element)
        op = "linalg.batch_matmul" if batch else "linalg.matmul"
        return self.structured(op, [x, other], out, x.data @ other.data + out.data)

    def windowed(self, x: Tensor) -> Tensor:
        """A convolution or a pooling along one axis, as a generic with a sum in its map."""
        x, rank = self.static(x), x.data.ndim
        axis, (width, stride, dilation) = self.rng.randrange(rank), self.rng.choices((1, 2, 3), k=3)
        span = (width - 1) * dilation + 1
        require(span <= x.data.shape[axis])
        windows = sliding_window_view(x.data, span, axis)[..., ::dilation]
        windows = windows[(slice(None),) * axis + (slice(None, None, stride),)]
        weights, kind = self.argument([width], x.element), "if"[x.is_float]
        out = self.filled(self.empty(x.element, windows.shape[:-1]))
        read = dims_of(range(rank))
        read[axis] = f"d{axis} * {stride} + d{rank} * {dilation}"
        self.sums_exactly(np.abs(windows) @ np.abs(weights.data) + 3, x.element)
        body = [
            f"%p = arith.mul{kind} %x0, %x1 : {x.element}",
            f"%y = arith.add{kind} %out, %p : {x.element}",
        ]
        data = windows @ weights.data + out.data
        if self.rng.random() < 0.3:
            body = [f"%y = arith.{'maximumf' if x.is_float else 'maxsi'} %out, %x0 : {x.element}"]
            data = np.maximum(windows.max(-1), out.data)
        ins = [(x, read), (weights, [f"d{rank}"])]
        return self.generic(ins, (out, dims_of(range(rank))), rank + 1, body, data)

    def convolved(self, x: Tensor) -> Tensor:
        require(x.data.ndim == 3)
        x, (width, stride, filters) = self.static(x), self.rng.choices((1, 2, 3), k=3)
        require(width <= x.data.shape[1])
        windows = sliding_window_view(x.data, width, 1)[:, ::stride]
        weights = self.static(self.argument([width, x.data.shape[2], filters], x.element))
        out = self.filled(self.empty(x.element, [*windows.shape[:2], filters]))
        self.sums_exactly(4 * np.abs(windows).sum((2, 3)) + 3, x.element)
        op = f"linalg.conv_1d_nwc_wcf {{strides = dense<{stride}> : tensor<1xi64>}}"
        data = np.einsum("nocw,wcf->nof", windows, weights.data) + out.data
        return self.structured(op, [x, weights], out, data)

    def gathered(self, x: Tensor) -> Tensor:
        """Along one axis, by a table of indices or by arithmetic on the loop's own."""
        rank, axis = x.data.ndim, self.rng.randrange(x.data.ndim)
        extent, count = x.data.shape[axis], self.rng.choice(_EXTENTS)
        body, ins = [f"%i{n} = linalg.index {n} : index" for n in range(rank)], []
        if self.rng.random() < 0.4:
            table = self.argument([count], self.rng.choice(("i32", "i64")), 0, extent)
            ins, rows = [(table, [f"d{axis}"])], table.data
            body.append(f"%at = arith.index_cast %x0 : {table.element} to index")
        else:
            step, by = self.rng.choice(((1, 1), (2, 1), (-1, 1), (1, 2), (3, 2)))
            rows = np.arange(count) * step // by
            rows = rows - rows.min() + self.rng.randrange(2)
            text = f"(d0 * {step}) floordiv {by} + {rows[0]}"
            if rows.max() >= extent:
                text, rows = f"({text}) mod {extent}", rows % extent
            body.append(f"%at = affine.apply affine_map<(d0) -> ({text})>(%i{axis})")
        at = listed("%at" if n == axis else f"%i{n}" for n in range(rank))
        body.append(f"%y = tensor.extract {x.name}[{at}] : {x.type}")
        out = self.empty(x.element, [count if n == axis else (x, n) for n in range(rank)])
        return self.generic(ins, (out, dims_of(range(rank))), rank, body, x.data.take(rows, axis))

    def padded(self, x: Tensor) -> Tensor:
        low, high = (self.rng.choices((0, 0, 1, 2), k=x.data.ndim) for _ in range(2))
        value = self.rng.choice((0, 2))
        indices = listed(f"%p{axis}: index" for axis in range(x.data.ndim))
        text = (
            f"tensor.pad {x.name} low{low} high{high} {{\n  ^bb0({indices}):\n"
            f"    tensor.yield {self.constant(value, x.element)} : {x.element}\n  }} : {x.type} to"
        )
        widths = list(zip(low, high, strict=True))
        return self.made(text, x, np.pad(x.data, widths, constant_values=value))

    def sliced(self, x: Tensor) -> Tensor:
        starts = [self.rng.randrange(min(n, 3)) for n in x.data.shape]
        steps = self.rng.choices((1, 1, 2, 3), k=x.data.ndim)
        data = x.data[tuple(map(slice, starts, x.data.shape, steps))]
        text = f"tensor.extract_slice {x.name}{starts} {list(data.shape)} {steps} : {x.type} to"
        return self.made(text, Tensor("", x.element, data, (False,) * data.ndim), data)

    def reshaped(self, x: Tensor) -> Tensor:
        x, shape, axis = self.static(x), list(x.data.shape), self.rng.randrange(x.data.ndim)
        factors = [n for n in (2, 3, 4) if shape[axis] % n == 0 and len(shape) < 4]
        if factors:
            factor = self.rng.choice(factors)
            shape[axis : axis + 1] = [shape[axis] // factor, factor]
        else:
            require(axis + 1 < len(shape))
            shape[axis : axis + 2] = [shape[axis] * shape[axis + 1]]
        fewer = min(len(shape), x.data.ndim)
        groups = [[n, n + 1] if n == axis else [n + (n > axis)] for n in range(fewer)]
        op = (
            f"expand_shape {x.name} {groups} output_shape {shape}"
            if factors
            else f"collapse_shape {x.name} {groups}"
        )
        like = Tensor("", x.element, x.data, (False,) * len(shape))
        return self.made(f"tensor.{op} : {x.type} into", like, x.data.reshape(shape))

    def transposed(self, x: Tensor) -> Tensor:
        require(x.data.ndim > 1)
        order = self.rng.sample(range(x.data.ndim), x.data.ndim)
        out = self.empty(x.element, [(x, axis) for axis in order])
        name = self.emit(f"linalg.transpose ins({x.typed}) outs({out.typed}) permutation = {order}")
        return replace(out, name=name, data=x.data.transpose(order))

    def rejoined(self, x: Tensor) -> Tensor:
        """With something that is made from it, so that it has two uses."""
        other, op = self.grown(x), self.binary(x)
        require(other.element == x.element and other.data.shape == x.data.shape[: other.data.ndim])
        dims, spread = dims_of(range(x.data.ndim)), (..., *[None] * (x.data.ndim - other.data.ndim))
        return self.generic(
            [(x, dims), (other, dims[: other.data.ndim])],
            (self.like(x), dims),
            len(dims),
            [f"%y = arith.{op} %x0, %x1 : {x.element}"],
            _BINARY[op](x.data, other.data[spread]),
        )

    def concatenated(self, x: Tensor) -> Tensor:
        x, axis, shape = self.static(x), self.rng.randrange(x.data.ndim), list(x.data.shape)
        shape[axis] = self.rng.randint(1, 5)
        parts = self.rng.sample([x, self.static(self.argument(shape, x.element))], 2)
        names, types = listed(p.name for p in parts), listed(p.type for p in parts)
        data = np.concatenate([part.data for part in parts], axis)
        return self.made(f"tensor.concat dim({axis}) {names} : ({types}) ->", x, data)

    def scanned(self, x: Tensor) -> Tensor:
        x, axis, element = self.static(x), self.rng.randrange(x.data.ndim), x.element
        self.sums_exactly(np.abs(x.data).sum(axis), element)
        out, total = self.like(x), self.empty(element, x.data.sum(axis).shape)
        total = self.filled(total, 0)
        name = f"%v{next(self.names)}"
        self.lines.append(
            f"{name}, {name}_ = iree_linalg_ext.scan dimension({axis}) inclusive(true) "
            f"ins({x.typed}) outs({out.name}, {total.name} : {out.type}, {total.type}) {{\n"
            f"  ^bb0(%x0: {element}, %x1: {element}):\n"
            f"    %y = arith.add{'if'[x.is_float]} %x0, %x1 : {element}\n"
            f"    iree_linalg_ext.yield %y : {element}\n  }} -> {out.type}, {total.type}"
        )
        return replace(out, name=name, data=self.held(x.data.cumsum(axis), element))

    def grown(self, x: Tensor) -> Tensor:
        weights: dict[Callable[[Tensor], Tensor], int] = {
            self.combined: 5,
            self.indexed: 3,
            self.reduced: 3,
            self.multiplied: 5,
            self.windowed: 2,
            self.convolved: 2,
            self.gathered: 4,
            self.padded: 2,
            self.sliced: 2,
            self.reshaped: 2,
            self.converted: 2,
            self.stored: 3,
            self.transposed: 3,
            self.rejoined: 8,
            self.concatenated: 1,
            self.scanned: 1,
            self.function: 5,
            self.softmax: 3,
        }
        while True:
            lines, arguments = len(self.lines), len(self.arguments)
            try:
                return self.rng.choices(list(weights), list(weights.values()))[0](x)
            except UnfitError:
                del self.lines[lines:], self.arguments[arguments:]


def _spelled(x: Tensor) -> str:
    shape = "".join(f"{n}x" for n in x.data.shape)
    return f"{shape}{x.element}={' '.join(map(str, x.data.ravel().tolist()))}"


def _first_shape(rng: random.Random) -> list[int]:
    shape = [rng.choice(_EXTENTS[:-3]), *rng.choices(_EXTENTS[:-1], k=rng.choice((0, 1, 1, 1, 2)))]
    return shape if np.prod(shape) <= MOST_ELEMENTS else _first_shape(rng)


def generate(seed: int) -> Kernel:
    rng = random.Random(seed)
    builder = Drawer(rng)
    chain = [
        builder.argument(
            _first_shape(rng), rng.choice(_ELEMENTS if builder.exact else list(FLOATS))
        )
    ]
    for _ in range(rng.randint(2, 5)):
        if chain[-1].data.ndim:
            chain.append(builder.grown(chain[-1]))
    result = chain[-1]
    tolerance = 0.0
    if not builder.exact:
        largest = max(np.abs(x.data).max() for x in chain)
        tolerance = largest * max(_TOLERANCES[x.element] for x in chain)
    signature = listed(f"{x.name}: {x.type}" for x in builder.arguments)
    body = "".join(f"  {line}\n" for line in [*builder.lines, f"return {result.typed}"])
    text = f"func.func @main({signature}) -> {result.type} {{\n{body}}}\n"
    return Kernel(text, tuple(map(_spelled, builder.arguments)), result, tolerance)


def product(seed: int) -> Kernel:
    """A product of matrices that is large enough for a GPU's pipelines to use shared memory."""
    rng = random.Random(seed)
    element, (m, k, n) = rng.choice(("f32", "f16")), rng.choices((32, 64, 96, 128), k=3)
    numbers = np.random.default_rng(seed)
    a, b = (
        Tensor(name, element, numbers.integers(-4, 5, shape).astype(np.float64), (False, False))
        for name, shape in (("%a", (m, k)), ("%b", (k, n)))
    )
    data = a.data @ b.data
    type_ = f"tensor<{m}x{n}xf32>"
    text = f"""\
func.func @main({a.name}: {a.type}, {b.name}: {b.type}) -> {type_} {{
  %zero = arith.constant dense<0.0> : {type_}
  %product = linalg.matmul ins({a.name}, {b.name} : {a.type}, {b.type})
      outs(%zero : {type_}) -> {type_}
  return %product : {type_}
}}
"""
    return Kernel(text, (_spelled(a), _spelled(b)), replace(a, data=data, element="f32"), 0.0)
