"""Writes a function op by op, with NumPy's value beside each tensor."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
_FLOATS = FLOATS | {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
MOST_ELEMENTS = 3000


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


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


def _bits(element: str) -> int:
    return 8 * np.dtype(_FLOATS[element]).itemsize if element in _FLOATS else int(element[1:])


def dims_of(axes: Sequence[int]) -> list[str]:
    return [f"d{axis}" for axis in axes]


def listed(items: Any) -> str:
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
        require(0 < data.size <= MOST_ELEMENTS)
        if element not in _FLOATS:
            spare = 64 - _bits(element)
            return (data.astype(np.int64) << spare) >> spare
        data = data.astype(np.float64)
        require(not self.exact or (data.astype(_FLOATS[element]).astype(np.float64) == data).all())
        require(np.abs(data).max() < 10_000)
        return data

    def sums_exactly(self, magnitudes: Any, element: str) -> None:
        if element in _FLOATS:
            limit = 2 ** ml_dtypes.finfo(_FLOATS[element]).nmant if self.exact else 10_000
            require(np.max(magnitudes) < limit)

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
            f"tensor.empty({listed(sizes)}) :", Tensor("", element, data, dynamic), data
        )

    def like(self, x: Tensor, element: str | None = None) -> Tensor:
        return self.empty(element or x.element, [(x, axis) for axis in range(x.data.ndim)])

    def constant(self, value: int, element: str) -> str:
        return self.emit(f"arith.constant {value}{'.0' * (element in _FLOATS)} : {element}")

    def filled(self, out: Tensor, value: int | None = None) -> Tensor:
        value = self.rng.choice((0, 0, 1, -3)) if value is None else value
        start = self.constant(value, out.element)
        text = f"linalg.fill ins({start} : {out.element}) outs({out.typed}) ->"
        return self.made(text, out, out.data + value)

    def structured(
        self, op: str, ins: Sequence[Tensor], out: Tensor, data: Any, body: str = ""
    ) -> Tensor:
        operands = f"ins({listed(x.name for x in ins)} : {listed(x.type for x in ins)}) "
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
        dims, result = dims_of(range(loops)), out[0]
        maps = (f"affine_map<({listed(dims)}) -> ({listed(to)})>" for _, to in (*ins, out))
        kinds = ('"parallel"' if dim in out[1] else '"reduction"' for dim in dims)
        scalars = [f"%x{n}: {x.element}" for n, (x, _) in enumerate(ins)]
        lines = [*body, f"linalg.yield %y : {result.element}"]
        return self.structured(
            f"linalg.generic {{indexing_maps = [{listed(maps)}], "
            f"iterator_types = [{listed(kinds)}]}}",
            [x for x, _ in ins],
            result,
            data,
            f" {{\n  ^bb0({listed([*scalars, f'%out: {result.element}'])}):\n"
            + "".join(f"    {line}\n" for line in lines)
            + "  }",
        )

    def mapped(self, x: Tensor, element: str, body: Sequence[str], data: Any) -> Tensor:
        dims = dims_of(range(x.data.ndim))
        return self.generic([(x, dims)], (self.like(x, element), dims), len(dims), body, data)

    def cast(self, x: Tensor, to: str) -> Tensor:
        if x.element == to:
            return x
        wider, data = _bits(to) > _bits(x.element), x.data
        if x.is_float and to in _FLOATS:
            if _bits(to) == _bits(x.element):
                return self.cast(self.cast(x, "f32"), to)
            op = "extf" if wider else "truncf"
        elif x.is_float:
            require(self.exact and np.abs(data).max() < 2 ** (_bits(to) - 1) and to != "i1")
            op = "fptosi"
        elif wider and to not in _FLOATS and self.rng.random() < 0.4:
            op, data = "extui", data & (2 ** _bits(x.element) - 1)
        else:
            op = "sitofp" if to in _FLOATS else "extsi" if wider else "trunci"
        return self.mapped(x, to, [f"%y = arith.{op} %x0 : {x.element} to {to}"], data)

    def barrier(self, x: Tensor) -> Tensor:
        return self.made(f"util.optimization_barrier {x.name} :", x, x.data)
