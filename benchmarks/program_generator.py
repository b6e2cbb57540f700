"""Seeded random programs of slices, concats, pads, fills, loops and dynamic shapes.

Each op is written twice, side by side: as MLIR, and as the NumPy that is its reference.
"""

import itertools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Environment = dict[str, Any]
_ARITHMETIC = {"addi": np.add, "subi": np.subtract, "muli": np.multiply, "xori": np.bitwise_xor}
_MAX_EXTENT = 24


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dynamic: tuple[bool, ...]

    @property
    def type(self) -> str:
        dims = ("?" if hidden else n for n, hidden in zip(self.shape, self.dynamic, strict=True))
        return f"tensor<{''.join(f'{dim}x' for dim in dims)}i32>"


@dataclass(frozen=True)
class Program:
    text: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    """Both in `iree-run-module`'s syntax."""


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


class Block:
    """Ops in a row: their text, and the steps that work them out."""

    def __init__(self, rng: random.Random, names: Iterator[int], tensors: list[Tensor]) -> None:
        self.rng, self.names, self.tensors = rng, names, list(tensors)
        self.lines: list[str] = []
        self.steps: list[Callable[[Environment], None]] = []
        self.counter: str | None = None
        """The induction variable, in the body of a loop."""
        self.trips = 1

    def run(self, environment: Environment) -> None:
        for step in self.steps:
            step(environment)

    def scalar(self, text: str) -> str:
        name = f"%s{next(self.names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def add(
        self, text: str, shape: Sequence[int], dynamic: Sequence[bool], value: Callable[..., Any]
    ) -> Tensor:
        """`text` spells the result's type as {type}."""
        tensor = Tensor(f"%t{next(self.names)}", tuple(shape), tuple(dynamic))
        self.lines.append(f"{tensor.name} = {text.replace('{type}', tensor.type)}")
        self.steps.append(lambda env: env.update({tensor.name: np.array(value(env), np.int32)}))
        self.tensors.append(tensor)
        return tensor

    def pick(self, fits: Callable[[Tensor], bool] = lambda tensor: True) -> Tensor | None:
        """Recent values more often, which makes chains."""
        fitting = [tensor for tensor in self.tensors if fits(tensor)]
        weights = range(2, len(fitting) + 2)
        return self.rng.choices(fitting, weights)[0] if fitting else None

    def any(self) -> Tensor:
        tensor = self.pick()
        assert tensor
        return tensor

    def extent(self, tensor: Tensor, axis: int) -> str:
        index = self.scalar(f"arith.constant {axis} : index")
        return self.scalar(f"tensor.dim {tensor.name}, {index} : {tensor.type}")

    def index(self, number: int, hidden: bool) -> str:
        """A hidden number is worked out from a dynamic dim, so the compiler cannot know it."""
        source = self.pick(lambda tensor: any(tensor.dynamic)) if hidden else None
        if source is None:
            return str(number)
        axis = source.dynamic.index(True)
        extent, difference = self.extent(source, axis), number - source.shape[axis]
        if not difference:
            return extent
        constant = self.scalar(f"arith.constant {abs(difference)} : index")
        op = "addi" if difference > 0 else "subi"
        return self.scalar(f"arith.{op} {extent}, {constant} : index")

    def empty(self, like: Tensor) -> str:
        dims = [self.extent(like, axis) for axis, hidden in enumerate(like.dynamic) if hidden]
        return self.scalar(f"tensor.empty({_listed(dims)}) : {like.type}")

    def filled(self, like: Tensor | None = None) -> Tensor:
        like, number = like or self.any(), self.rng.choice((0, 0, 7, -1))
        value = self.scalar(f"arith.constant {number} : i32")
        text = f"linalg.fill ins({value} : i32) outs({self.empty(like)} : {{type}}) -> {{type}}"
        return self.add(text, like.shape, like.dynamic, lambda env: np.full(like.shape, number))

    def constant(self) -> Tensor:
        shape = self.any().shape
        data = np.array(self.rng.choices(range(50), k=int(np.prod(shape)))).reshape(shape)
        data = np.full(shape, self.rng.choice((0, 7))) if self.rng.random() < 0.5 else data
        text = f"arith.constant dense<{data.tolist()}> : {{type}}"
        return self.add(text, shape, [False] * len(shape), lambda env: data)

    def elementwise(self, left: Tensor | None = None) -> Tensor:
        """One op with one result or two."""
        a = left or self.any()
        b = self.pick(lambda other: (other.shape, other.dynamic) == (a.shape, a.dynamic)) or a
        ops = self.rng.sample(sorted(_ARITHMETIC), self.rng.choice((1, 1, 2)))
        results = [Tensor(f"%t{next(self.names)}", a.shape, a.dynamic) for _ in ops]
        dims, types = _listed([f"d{i}" for i in range(len(a.shape))]), _listed([a.type] * len(ops))
        maps = _listed([f"affine_map<({dims}) -> ({dims})>"] * (2 + len(ops)))
        kinds, outs = _listed(['"parallel"'] * len(a.shape)), _listed([self.empty(a)] * len(ops))
        self.lines += [
            f"{_listed([result.name for result in results])} = linalg.generic "
            f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({a.name}, {b.name} : {a.type}, {a.type}) outs({outs} : {types}) {{",
            f"^bb0(%a: i32, %b: i32, {_listed([f'%out_{op}: i32' for op in ops])}):",
            *(f"  %{op} = arith.{op} %a, %b : i32" for op in ops),
            f"  linalg.yield {_listed([f'%{op}' for op in ops])} : {_listed(['i32'] * len(ops))}",
            f"}} -> ({types})",
        ]
        pairs = list(zip(results, ops, strict=True))
        self.steps.append(
            lambda env: env.update(
                {result.name: _ARITHMETIC[op](env[a.name], env[b.name]) for result, op in pairs}
            )
        )
        self.tensors += results
        return results[0]

    def _place(
        self, whole: Tensor, sizes: Sequence[int], strided: bool
    ) -> tuple[str, str, Callable[[Environment], tuple[slice, ...]]]:
        """Offsets and strides at which `sizes` fit. In a loop, the first may follow the counter."""
        offsets, strides = [], []
        for extent, size in zip(whole.shape, sizes, strict=True):
            strides.append(2 if strided and 2 * size - 1 <= extent else 1)
            offsets.append(self.rng.randint(0, extent - (size - 1) * strides[-1] - 1))
        texts = [self.index(offset, offset > 0 and self.rng.random() < 0.3) for offset in offsets]
        room = whole.shape[0] - (sizes[0] - 1) * strides[0]
        counter = self.counter if self.trips <= room and self.rng.random() < 0.7 else None
        texts[0] = counter or texts[0]

        def where(env: Environment) -> tuple[slice, ...]:
            starts = [env[counter] if counter else offsets[0], *offsets[1:]]
            axes = zip(starts, sizes, strides, strict=True)
            return tuple(slice(at, at + (size - 1) * by + 1, by) for at, size, by in axes)

        return _listed(texts), _listed(strides), where

    def sliced(self, source: Tensor | None = None) -> Tensor:
        whole = source or self.any()
        sizes = [self.rng.randint(1, whole.shape[0])]
        sizes += [n if self.rng.random() < 0.7 else self.rng.randint(1, n) for n in whole.shape[1:]]
        texts = [
            self.index(size, hidden and self.rng.random() < 0.6)
            for size, hidden in zip(sizes, whole.dynamic, strict=True)
        ]
        offsets, strides, where = self._place(whole, sizes, self.rng.random() < 0.15)
        text = (
            f"tensor.extract_slice {whole.name}[{offsets}] [{_listed(texts)}] [{strides}]"
            f" : {whole.type} to {{type}}"
        )
        dynamic = [size.startswith("%") for size in texts]
        return self.add(text, sizes, dynamic, lambda env: env[whole.name][where(env)])

    def updated(self, target: Tensor | None = None) -> Tensor:
        whole = target or self.any()
        part = self.pick(
            lambda other: (
                len(other.shape) == len(whole.shape)
                and other.shape != whole.shape
                and all(n <= extent for n, extent in zip(other.shape, whole.shape, strict=True))
            )
        ) or self.sliced(whole)
        sizes = [
            self.extent(part, axis) if hidden else part.shape[axis]
            for axis, hidden in enumerate(part.dynamic)
        ]
        offsets, strides, where = self._place(whole, part.shape, self.rng.random() < 0.1)

        def value(env: Environment) -> Any:
            result = env[whole.name].copy()
            result[where(env)] = env[part.name]
            return result

        text = (
            f"tensor.insert_slice {part.name} into {whole.name}[{offsets}] [{_listed(sizes)}]"
            f" [{strides}] : {part.type} into {{type}}"
        )
        return self.add(text, whole.shape, whole.dynamic, value)

    def concatenated(self) -> Tensor:
        first = self.any()
        axis = self.rng.choice((0, 0, len(first.shape) - 1))

        def rest(tensor: Tensor) -> list[tuple[int, bool]]:
            dims = list(zip(tensor.shape, tensor.dynamic, strict=True))
            return dims[:axis] + dims[axis + 1 :] if len(dims) == len(first.shape) else [(0, False)]

        others = self.rng.choice((1, 1, 2))
        parts = [
            first,
            *(self.pick(lambda t: rest(t) == rest(first)) or first for _ in range(others)),
        ]
        self.rng.shuffle(parts)
        shape, dynamic = list(first.shape), list(first.dynamic)
        shape[axis] = sum(part.shape[axis] for part in parts)
        dynamic[axis] = any(part.dynamic[axis] for part in parts)
        if shape[axis] > _MAX_EXTENT:
            return self.sliced(first)
        text = (
            f"tensor.concat dim({axis}) {_listed([part.name for part in parts])}"
            f" : ({_listed([part.type for part in parts])}) -> {{type}}"
        )
        return self.add(
            text, shape, dynamic, lambda env: np.concatenate([env[p.name] for p in parts], axis)
        )

    def padded(self) -> Tensor:
        source, number = self.any(), self.rng.choice((0, 7))
        widths = [(self.rng.randint(0, 2), self.rng.randint(0, 2)) for _ in source.shape]
        widths[1:] = [width if self.rng.random() < 0.4 else (0, 0) for width in widths[1:]]
        low, high = (_listed(side) for side in zip(*widths, strict=True))
        value = self.scalar(f"arith.constant {number} : i32")
        indices = _listed([f"%p{axis}: index" for axis in range(len(widths))])
        text = (
            f"tensor.pad {source.name} low[{low}] high[{high}] "
            f"{{ ^bb0({indices}): tensor.yield {value} : i32 }} : {source.type} to {{type}}"
        )
        shape = [n + sum(width) for n, width in zip(source.shape, widths, strict=True)]
        return self.add(
            text,
            shape,
            source.dynamic,
            lambda env: np.pad(env[source.name], widths, constant_values=number),
        )

    def looped(self) -> None:
        if self.counter:
            return
        initial = [self.any() for _ in range(self.rng.choice((1, 1, 2)))]
        carried, results = (
            [Tensor(f"%t{next(self.names)}", tensor.shape, tensor.dynamic) for tensor in initial]
            for _ in range(2)
        )
        body = Block(self.rng, self.names, [*self.tensors, *carried])
        counter, trips = f"%i{next(self.names)}", self.rng.randint(2, 4)
        body.counter, body.trips = counter, trips
        body.grow(self.rng.randint(0, 2))
        yielded = [self.rng.choice((body.updated, body.elementwise))(tensor) for tensor in carried]
        if len({(tensor.shape, tensor.dynamic) for tensor in carried}) == 1:
            self.rng.shuffle(yielded)
        stop = self.index(trips, self.rng.random() < 0.4)
        stop = stop if stop.startswith("%") else self.scalar(f"arith.constant {stop} : index")
        zero, one = (self.scalar(f"arith.constant {n} : index") for n in (0, 1))
        types = _listed([tensor.type for tensor in initial])
        pairs = _listed([f"{c.name} = {i.name}" for c, i in zip(carried, initial, strict=True)])
        self.lines += [
            f"{_listed([result.name for result in results])} = scf.for {counter} = {zero} to {stop}"
            f" step {one} iter_args({pairs}) -> ({types}) {{",
            *(f"  {line}" for line in body.lines),
            f"  scf.yield {_listed([tensor.name for tensor in yielded])} : {types}",
            "}",
        ]

        def step(env: Environment) -> None:
            values = [env[tensor.name] for tensor in initial]
            for env[counter] in range(trips):
                env.update(zip((tensor.name for tensor in carried), values, strict=True))
                body.run(env)
                values = [env[tensor.name] for tensor in yielded]
            env.update(zip((tensor.name for tensor in results), values, strict=True))

        self.steps.append(step)
        self.tensors += results

    def grow(self, count: int) -> None:
        weights: dict[Callable[[], object], int] = {
            self.elementwise: 4,
            self.sliced: 3,
            self.updated: 4,
            self.concatenated: 3,
            self.padded: 1,
            self.filled: 2,
            self.constant: 1,
            self.looped: 2,
        }
        for op in self.rng.choices(list(weights), list(weights.values()), k=count):
            op()


def _spelled(array: Any) -> str:
    return f"{'x'.join(map(str, array.shape))}xi32={' '.join(map(str, array.ravel()))}"


def generate(seed: int) -> Program:
    rng = random.Random(seed)
    columns = rng.choice(((), (), (2,), (3,), (4,)))
    hidden = rng.choice((0, 0.5, 1))
    arguments = [
        Tensor(
            f"%arg{index}",
            (rng.randint(2, 8), *columns),
            (rng.random() < hidden, *[False] * len(columns)),
        )
        for index in range(rng.randint(1, 3))
    ]
    block = Block(rng, itertools.count(), arguments)
    block.grow(rng.randint(3, 7))
    made = block.tensors[len(arguments) :]
    mentions = Counter(re.findall(r"%t\d+", "\n".join(block.lines)))
    unused = [tensor for tensor in made if mentions[tensor.name] == 1]
    results = list(dict.fromkeys([*unused[-3:], *rng.sample(made, rng.randint(0, 1))]))
    # No two elements of the inputs are equal, so that a misplaced one shows.
    environment: Environment = {
        tensor.name: np.arange(np.prod(tensor.shape), dtype=np.int32).reshape(tensor.shape) + start
        for tensor, start in zip(arguments, itertools.count(101, 100))
    }
    block.run(environment)
    types = _listed([result.type for result in results])
    signature = _listed([f"{tensor.name}: {tensor.type}" for tensor in arguments])
    lines = [*block.lines, f"return {_listed([result.name for result in results])} : {types}"]
    body = "".join(f"  {line}\n" for line in lines)
    return Program(
        f"func.func @main({signature}) -> ({types}) {{\n{body}}}\n",
        tuple(_spelled(environment[tensor.name]) for tensor in arguments),
        tuple(_spelled(environment[tensor.name]) for tensor in results),
    )
