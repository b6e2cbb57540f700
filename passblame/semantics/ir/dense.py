"""The data of dense attributes."""

import re
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from passblame.model.elements import Family, pack, spread, squeeze
from passblame.semantics.ir.nodes import Module, Op
from passblame.semantics.ir.numbers import parse_scalar, unsigned
from passblame.semantics.ir.types import Type, parse_type

_NUMBER = re.compile(r"true|false|-?0x[0-9A-Fa-f]+|-?\d[\d.]*(?:[eE][+-]?\d+)?")
# The bindings hand these over as buffers. For the others there is only the printed form.
_BUFFERED = re.compile(r"f(16|32|64)|[su]?i(8|16|32|64)")
_LARGE = 4096


def printed_codes(text: str, type_: Type) -> list[int]:
    """The bits of each number that is spelled out in the text."""
    numbers = _NUMBER.findall(text)
    if type_.scalar.family is not Family.COMPLEX:
        return [parse_scalar(number, type_) for number in numbers]
    half = parse_type(type_.scalar.part.name)
    parts = [unsigned(parse_scalar(number, half), half.width) for number in numbers]
    return [re | im << half.width for re, im in zip(parts[::2], parts[1::2], strict=True)]


def dense_array(op: Op, name: str, type_: Type) -> NDArray[Any] | None:
    """A large attribute's elements, if they can be had without printing it."""
    if type_.dynamic_count or type_.static_count < _LARGE or not _BUFFERED.fullmatch(type_.element):
        return None
    attribute = op.raw.attributes[name]
    if not isinstance(attribute, ir.DenseElementsAttr) or attribute.is_splat:
        return None
    return np.array(attribute).reshape(type_.shape())


def dense_data(module: Module, values: str, type_: Type) -> bytes | None:
    """What follows `dense<`, for an attribute that is no splat, as a buffer holds it."""
    if values.startswith('"'):
        return _raw(bytes.fromhex(values[3 : values.rindex('"')]), type_)
    if _BUFFERED.fullmatch(type_.element):
        attribute = ir.Attribute.parse(f"dense<{values} : {type_.text}", module.context)
        return np.broadcast_to(ir.DenseElementsAttr(attribute), type_.shape()).tobytes()
    try:
        codes = printed_codes(values, type_)
    except ArithmeticError:
        return None
    return pack((unsigned(code, type_.width) for code in codes), type_.bits)


def _raw(data: bytes, type_: Type) -> bytes | None:
    """MLIR keeps a byte for each narrow element, and in older releases a bit for each boolean."""
    count = type_.static_count
    if type_.width >= 8:
        return data if 8 * len(data) == count * type_.bits else None
    if type_.width == 1 and len(data) != count:
        data = spread(data, 1)[:count]
    if len(data) != count:
        return None
    packed = squeeze(data, type_.width)
    return packed if type_.bits == type_.width else spread(packed, type_.width)[:count]
