"""Seeded random kernels: indexing maps, reductions, gathers, windows and narrow types.

Each op is written twice, side by side: as MLIR, and as the NumPy that is its reference. Most
programs hold small whole numbers, and an op that would have to round them is drawn again, so their
results are exact. The others hold fractions, and have only continuous ops.
"""

import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
_FLOATS = FLOATS | {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
_ELEMENTS = ("f32",) * 5 + ("i32",) * 3 + ("f16", "bf16", "i8", "i8", "i16", "i64")
_STORED = ("i1", "i4", "i4", "i8", "f16", "bf16", "f8E4M3FN", "f8E5M2")
_EXTENTS = (1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 16, 17, 33)
_MOST_ELEMENTS = 3000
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


class UnfitError(Exception):
    """The op does not suit its operand, and another is drawn."""


@dataclass(frozen=True)
class Tensor:
    name: str
    element: str
    data: Any
    """In f64 or i64."""
    dynamic: tuple[bool, ...]

    @property
    def type(self) -> str:
        dims = zip(self.data.shape, self.dynamic, strict=True)
        return f"tensor<{''.join('?x' if hidden else f'{n}x' for n, hidden in dims)}{self.element}>"

    @property
    def typed(self) -> str:
        return f"{self.name} : {self.type}"

    @property
    def is_float(self) -> bool:
        return self.element in _FLOATS


@dataclass(frozen=True)
class Kernel:
    text: str
    inputs: tuple[str, ...]
    result: Tensor
    tolerance: float


def _require(condition: object) -> None:
    if not condition:
        raise UnfitError


def _bits(element: str) -> int:
    return 8 * np.dtype(_FLOATS[element]).itemsize if element in _FLOATS else int(element[1:])


def _dims(axes: Sequence[int]) -> list[str]:
    return [f"d{axis}" for axis in axes]


def _listed(items: Any) -> str:
    return ", ".join(map(str, items))


class Builder:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.names = rng, itertools.count()
        self.lines: list[str] = []
        self.arguments: list[Tensor] = []
        self.exact = rng.random() < 0.8
        self.hides = rng.choice((0, 0, 0.5))

    def emit(self, text: str) -> str:
        name = f"%v{next(self.names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def held(self, data: Any, element: str) -> Any:
        """Integers wrap, and whole numbers in floats must stay exact."""
        _require(0 < data.size <= _MOST_ELEMENTS)
        if element not in _FLOATS:
            spare = 64 - _bits(element)
            return (data.astype(np.int64) << spare) >> spare
        data = data.astype(np.float64)
        _require(not self.exact or (data.astype(_FLOATS[element]).astype(np.float64) == data).all())
        _require(np.abs(data).max() < 10_000)
        return data

    def sums_exactly(self, magnitudes: Any, element: str) -> None:
        if element in _FLOATS:
            limit = 2 ** ml_dtypes.finfo(_FLOATS[element]).nmant if self.exact else 10_000
            _require(np.max(magnitudes) < limit)

    def argument(self, shape: Sequence[int], element: str, low: int = -4, high: int = 5) -> Tensor:
        numbers = np.random.default_rng(self.rng.getrandbits(32))
        data = numbers.integers(low, high, shape)
        if not self.exact and element in _FLOATS:
            data = numbers.uniform(-1, 1, shape).astype(_FLOATS[element])
        dynamic = tuple(self.rng.random() < self.hides for _ in shape)
        name = f"%arg{len(self.arguments)}"
        self.arguments.append(Tensor(name, element, self.held(data, element), dynamic))
        return self.arguments[-1]

    def made(self, text: str, like: Tensor, data: Any) -> Tensor:
        data = self.held(data, like.element)
        result = Tensor("", like.element, data, like.dynamic)
        return Tensor(self.emit(f"{text} {result.type}"), like.element, data, like.dynamic)

    def static(self, x: Tensor) -> Tensor:
        fixed = Tensor("", x.element, x.data, (False,) * x.data.ndim)
        return self.made(f"tensor.cast {x.typed} to", fixed, x.data) if any(x.dynamic) else x

    def empty(self, element: str, extents: Sequence[int | tuple[Tensor, int]]) -> Tensor:
        """An extent is a number, or the same as a tensor's on an axis."""
        shape = [n if isinstance(n, int) else n[0].data.shape[n[1]] for n in extents]
        dynamic = tuple(not isinstance(n, int) and n[0].dynamic[n[1]] for n in extents)
        sizes = [
            self.emit(f"tensor.dim {n[0].name}, {self.constant(n[1], 'index')} : {n[0].type}")
            for n, hidden in zip(extents, dynamic, strict=True)
            if hidden and not isinstance(n, int)
        ]
        data = np.zeros(shape)
        return self.made(
            f"tensor.empty({_listed(sizes)}) :", Tensor("", element, data, dynamic), data
        )

    def like(self, x: Tensor, element: str | None = None) -> Tensor:
        return self.empty(element or x.element, [(x, axis) for axis in range(x.data.ndim)])

    def constant(self, value: int, element: str) -> str:
        return self.emit(f"arith.constant {value}{'.0' * (element in _FLOATS)} : {element}")

    def filled(self, out: Tensor) -> Tensor:
        value = self.rng.choice((0, 0, 1, -3))
        start = self.constant(value, out.element)
        text = f"linalg.fill ins({start} : {out.element}) outs({out.typed}) ->"
        return self.made(text, out, out.data + value)

    def structured(
        self, op: str, ins: Sequence[Tensor], out: Tensor, data: Any, body: str = ""
    ) -> Tensor:
        operands = f"ins({_listed(x.name for x in ins)} : {_listed(x.type for x in ins)}) "
        return self.made(f"{op} {operands * bool(ins)}outs({out.typed}){body} ->", out, data)

    def generic(
        self,
        ins: Sequence[tuple[Tensor, Sequence[str]]],
        out: tuple[Tensor, Sequence[str]],
        loops: int,
        body: Sequence[str],
        data: Any,
    ) -> Tensor:
        """The body takes %x0, %x1... and %out, and gives %y."""
        dims, result = _dims(range(loops)), out[0]
        maps = (f"affine_map<({_listed(dims)}) -> ({_listed(to)})>" for _, to in (*ins, out))
        kinds = ('"parallel"' if dim in out[1] else '"reduction"' for dim in dims)
        scalars = [f"%x{n}: {x.element}" for n, (x, _) in enumerate(ins)]
        lines = [*body, f"linalg.yield %y : {result.element}"]
        return self.structured(
            f"linalg.generic {{indexing_maps = [{_listed(maps)}], "
            f"iterator_types = [{_listed(kinds)}]}}",
            [x for x, _ in ins],
            result,
            data,
            f" {{\n  ^bb0({_listed([*scalars, f'%out: {result.element}'])}):\n"
            + "".join(f"    {line}\n" for line in lines)
            + "  }",
        )

    def mapped(self, x: Tensor, element: str, body: Sequence[str], data: Any) -> Tensor:
        dims = _dims(range(x.data.ndim))
        return self.generic([(x, dims)], (self.like(x, element), dims), len(dims), body, data)

    def binary(self, x: Tensor, *unfit: str) -> str:
        fits = (name for name in _BINARY if name.endswith("f") == x.is_float)
        return self.rng.choice([name for name in fits if not name.startswith(unfit)])

    def cast(self, x: Tensor, to: str) -> Tensor:
        if x.element == to:
            return x
        wider, data = _bits(to) > _bits(x.element), x.data
        if x.is_float and to in _FLOATS:
            if _bits(to) == _bits(x.element):
                return self.cast(self.cast(x, "f32"), to)
            op = "extf" if wider else "truncf"
        elif x.is_float:
            _require(self.exact and np.abs(data).max() < 2 ** (_bits(to) - 1) and to != "i1")
            op = "fptosi"
        elif wider and to not in _FLOATS and self.rng.random() < 0.4:
            op, data = "extui", data & (2 ** _bits(x.element) - 1)
        else:
            op = "sitofp" if to in _FLOATS else "extsi" if wider else "trunci"
        return self.mapped(x, to, [f"%y = arith.{op} %x0 : {x.element} to {to}"], data)

    def barrier(self, x: Tensor) -> Tensor:
        return self.made(f"util.optimization_barrier {x.name} :", x, x.data)

    def converted(self, x: Tensor) -> Tensor:
        return self.cast(x, self.rng.choice(_ELEMENTS if self.exact else list(FLOATS)))

    def stored(self, x: Tensor) -> Tensor:
        """Through memory, in a narrow type."""
        _require(self.exact)
        return self.cast(self.barrier(self.cast(x, self.rng.choice(_STORED))), x.element)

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
            [(x, _dims(range(rank))), (other, _dims(axes))],
            (self.empty(x.element, [(x, axis) for axis in order]), _dims(order)),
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
        _require(not self.exact and np.abs(x.data).max() < 4)
        name = self.rng.choice(list(_FUNCTIONS))
        body = [f"%y = math.{name} %x0 : {x.element}"]
        return self.mapped(x, x.element, body, _FUNCTIONS[name](x.data))

    def softmax(self, x: Tensor) -> Tensor:
        _require(not self.exact and np.abs(x.data).max() < 4)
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
            [(x, _dims(range(rank)))],
            (out, _dims(kept)),
            rank,
            [f"%y = arith.{op} %x0, %out : {x.element}"],
            np.asarray(_BINARY[op](_BINARY[op].reduce(rows, -1), out.data)),
        )

    def multiplied(self, x: Tensor) -> Tensor:
        _require(x.data.ndim in (2, 3))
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
        _require(span <= x.data.shape[axis])
        windows = sliding_window_view(x.data, span, axis)[..., ::dilation]
        windows = windows[(slice(None),) * axis + (slice(None, None, stride),)]
        weights, kind = self.argument([width], x.element), "if"[x.is_float]
        out = self.filled(self.empty(x.element, windows.shape[:-1]))
        read = _dims(range(rank))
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
        return self.generic(ins, (out, _dims(range(rank))), rank + 1, body, data)

    def convolved(self, x: Tensor) -> Tensor:
        _require(x.data.ndim == 3)
        x, (width, stride, filters) = self.static(x), self.rng.choices((1, 2, 3), k=3)
        _require(width <= x.data.shape[1])
        windows = sliding_window_view(x.data, width, 1)[:, ::stride]
        weights = self.static(self.argument([width, x.data.shape[2], filters], x.element))
        out = self.filled(self.empty(x.element, [*windows.shape[:2], filters]))
        self.sums_exactly(4 * np.abs(windows).sum((2, 3)) + 3, x.element)
        op = f"linalg.conv_1d_nwc_wcf {{strides = dense<{stride}> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}}"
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
        at = _listed("%at" if n == axis else f"%i{n}" for n in range(rank))
        body.append(f"%y = tensor.extract {x.name}[{at}] : {x.type}")
        out = self.empty(x.element, [count if n == axis else (x, n) for n in range(rank)])
        return self.generic(ins, (out, _dims(range(rank))), rank, body, x.data.take(rows, axis))

    def padded(self, x: Tensor) -> Tensor:
        low, high = (self.rng.choices((0, 0, 1, 2), k=x.data.ndim) for _ in range(2))
        value = self.rng.choice((0, 2))
        indices = _listed(f"%p{axis}: index" for axis in range(x.data.ndim))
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
            _require(axis + 1 < len(shape))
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


def generate(seed: int) -> Kernel:
    rng = random.Random(seed)
    builder = Builder(rng)
    shape = [rng.choice(_EXTENTS[:-3]), *rng.choices(_EXTENTS[:-1], k=rng.choice((0, 1, 1, 1, 2)))]
    chain = [builder.argument(shape, rng.choice(_ELEMENTS if builder.exact else list(FLOATS)))]
    for _ in range(rng.randint(2, 5)):
        if chain[-1].data.ndim:
            chain.append(builder.grown(chain[-1]))
    result = chain[-1]
    tolerance = 0.0
    if not builder.exact:
        largest = max(np.abs(x.data).max() for x in chain)
        tolerance = largest * max(_TOLERANCES[x.element] for x in chain)
    signature = _listed(f"{x.name}: {x.type}" for x in builder.arguments)
    body = "".join(f"  {line}\n" for line in [*builder.lines, f"return {result.typed}"])
    text = f"func.func @main({signature}) -> {result.type} {{\n{body}}}\n"
    return Kernel(text, tuple(map(_spelled, builder.arguments)), result, tolerance)
