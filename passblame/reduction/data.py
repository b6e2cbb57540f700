"""Makes, changes and spells the values of a call."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passblame.model.data import IGNORED, Datum, Extent, ValueReader
from passblame.model.elements import Element, Family, runtime_element, squeeze
from passblame.reduction.ir.shapes import shape_of

MOST_ELEMENTS = 1 << 24
# Linux takes 128 KiB for one word of a command.
_MOST_CHARACTERS = 100_000
_DYNAMIC_SIZE = 13


def array_of(datum: Datum) -> NDArray[Any]:
    """Raises `ArithmeticError` for a type that NumPy cannot hold."""
    data = b"".join(datum.chunks())
    return datum.element_type.array(data, datum.count).reshape(datum.shape or ())


def datum_of(array: NDArray[Any], element: Element) -> Datum:
    with np.errstate(all="ignore"):
        data = np.asarray(array).astype(element.dtype).tobytes()
    data = squeeze(data, element.bits) if element.bits < 8 else data
    type_ = "x".join([*map(str, array.shape), element.name])
    (datum,) = ValueReader(lambda _: data).read(f"{type_}=@data")
    return datum


def in_memory(datum: Datum) -> Datum:
    """Reads the value's file, so that the value outlives the folder that holds that file."""
    if datum.extent is None:
        return datum
    data = b"".join(datum.chunks())
    return replace(datum, extent=Extent(data, 0, len(data)))


def filled(shape: Sequence[int], element: str, number: int) -> Datum:
    (datum,) = ValueReader(lambda _: b"").read(f"{'x'.join([*map(str, shape), element])}={number}")
    return datum


def counting(shape: Sequence[int], element: Element) -> Datum:
    """The numbers 1 to 7, repeated. They are exact in most types, and no tile is 7 long."""
    if math.prod(shape) > MOST_ELEMENTS:
        return filled(shape, element.name, 1)
    numbers = np.arange(math.prod(shape)).reshape(shape) % 7 + 1
    return datum_of(numbers % 2 if element.width < 4 else numbers, element)


def for_type(type_: str, real: NDArray[Any] | None) -> Datum | None:
    """An argument of that type, with the real value where that is known."""
    if (shaped := shape_of(type_)) is None:
        return None
    dims, name = shaped
    if dims is None:
        number = 1 if real is None else real.item()
        return Datum(scalar=float(number) if "f" in name else int(number))
    # The compiler makes integers signless before it makes the function's border.
    element = runtime_element(name.lstrip("su"))
    if element is None:
        return None
    try:
        if real is not None:
            return datum_of(real, element)
        return counting([_DYNAMIC_SIZE if d is None else d for d in dims], element)
    except ArithmeticError:
        return None


def reshaped(datum: Datum, shape: tuple[int, ...]) -> Datum:
    """Fits the value to a shape, by cutting it short or repeating it along each axis."""
    if shape == datum.shape:
        return datum
    if datum.splat is not None or not datum.count:
        splat = datum.splat or bytes(datum.element_type.size(1))
        return Datum(shape, datum.element, splat=splat, storage=datum.storage)
    array = array_of(datum)
    picked = array[np.ix_(*(np.arange(n) % old for n, old in zip(shape, array.shape, strict=True)))]
    return replace(datum_of(picked, datum.element_type), storage=datum.storage)


def is_decimal(datum: Datum) -> bool:
    """Whether the runtime reads its elements as numbers. The others are bytes in hexadecimal."""
    element = datum.element_type
    return element.family in (Family.INTEGER, Family.UNSIGNED, Family.FLOAT) and element.bits >= 8


def inline(datum: Datum) -> str | None:
    """As `iree-run-module` spells it, or None if that would be too long for a command."""
    if datum.shape is None:
        return IGNORED if datum.scalar is None else repr(datum.scalar)
    head, element = f"{'&' * datum.storage}{datum.type}=", datum.element_type
    if datum.count == 0 or (datum.splat is not None and not any(datum.splat)):
        return head + "0" * (datum.count > 0 and is_decimal(datum))
    if datum.splat is not None and is_decimal(datum):
        return head + _decimals(element.array(datum.splat, 1), element)
    if datum.splat is not None and element.bits <= 8 and 8 % element.bits == 0:
        byte = next(Datum((8,), datum.element, splat=datum.splat).chunks())[:1]
        if datum.size > _MOST_CHARACTERS // 3:
            return head + byte.hex()
    if datum.count > _MOST_CHARACTERS // 2:
        return None
    if is_decimal(datum):
        body = _decimals(array_of(datum).ravel(), element)
    else:
        body = b"".join(datum.chunks()).hex(" ", -element.size(1))
    return head + body if len(body) <= _MOST_CHARACTERS else None


def spelled(data: Sequence[Datum], stem: str) -> tuple[tuple[str, ...], dict[str, bytes]]:
    """Spells each value for a command, and gives the files of those that are too long for one."""
    texts, files = [], {}
    for number, datum in enumerate(data):
        if (text := inline(datum)) is None:
            name = f"{stem}-{number}.bin"
            text = f"{'&' * datum.storage}{datum.type}=@{name}"
            files[name] = b"".join(datum.chunks())
        texts.append(text)
    return tuple(texts), files


def _decimals(array: NDArray[Any], element: Element) -> str:
    if element.family is not Family.FLOAT:
        return " ".join(map(str, array.tolist()))
    wide = array if element.bits == 64 else array.astype(np.float32)
    return " ".join(str(number).removesuffix(".0") for number in wide)
