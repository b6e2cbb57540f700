"""The programs of `front_ends.py`: one file for each front end, and what they share."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

Make = Callable[[], tuple[str, tuple[str, ...]]]
"""Gives a module and its inputs."""


class Case(NamedTuple):
    name: str
    text: str
    inputs: tuple[str, ...]


def floats(*shape: int) -> np.ndarray:
    """Halves and quarters of both signs, so that there are ties, zeros and halfway cases."""
    return np.asarray(np.random.default_rng([*shape, 1]).integers(-12, 13, shape) / 4, np.float32)


def positive(*shape: int) -> np.ndarray:
    return np.asarray(np.abs(floats(*shape)) + np.float32(0.25))


def whole(dtype: str, *shape: int, seed: int = 0) -> np.ndarray:
    """Never zero. Half of the unsigned ones have their top bit set."""
    random = np.random.default_rng([*shape, seed])
    numbers = random.integers(1, 20 if seed else 100, shape) * random.choice((-1, 1), shape)
    return np.asarray(numbers).astype(dtype)


def longs(*numbers: object) -> np.ndarray:
    return np.array(numbers, np.int64)


def grid(**choices: list[object]) -> Iterator[dict[str, object]]:
    for values in itertools.product(*choices.values()):
        yield dict(zip(choices, values, strict=True))


def element(array: np.ndarray, signed: str = "si") -> str:
    kind, bits = array.dtype.kind, 8 * array.dtype.itemsize
    return "i1" if kind == "b" else f"{ {'f': 'f', 'i': signed, 'u': 'ui'}[kind] }{bits}"


def spelled(array: np.ndarray) -> str:
    """As `iree-run-module` takes it."""
    type_ = "x".join([*map(str, array.shape), element(array, "i")])
    numbers = array.astype(np.int8) if array.dtype.kind == "b" else array
    return f"{type_}={' '.join(map(str, numbers.ravel()))}"


def brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        small = value.size <= 8 and value.ndim <= 1
        type_ = "x".join([*map(str, value.shape), element(value)])
        return f"{type_}{value.tolist()}" if small else type_
    return f"[{', '.join(map(brief, value))}]" if isinstance(value, list) else str(value)


def vtensor(array: np.ndarray) -> str:
    return f"!torch.vtensor<[{','.join(map(str, array.shape))}],{element(array)}>"


def torch_literal(array: np.ndarray) -> str:
    type_ = "x".join([*map(str, array.shape), element(array)])
    values = str(array.tolist()).lower() if array.size else ""
    return f"torch.vtensor.literal(dense<{values}> : tensor<{type_}>) : {vtensor(array)}"


def torch_function(
    inputs: list[np.ndarray], lines: list[str], op: str, results: list[np.ndarray], extra: str = ""
) -> tuple[str, tuple[str, ...]]:
    """`op` ends with the types of its operands, of which the inputs are %in0 and so on."""
    arguments = ", ".join(f"%in{n}: {vtensor(array)}" for n, array in enumerate(inputs))
    names, types = (
        ", ".join(f"%out{n}" for n in range(len(results))),
        ", ".join(map(vtensor, results)),
    )
    body = [*lines, f"{names} = {op} -> ({types})", f"return {names} : {types}"]
    text = "\n  ".join([f"func.func @main({arguments}) -> ({types}) {extra}{{", *body]) + "\n}\n"
    return text, tuple(map(spelled, inputs))
