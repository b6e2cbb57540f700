"""Tensors as the frameworks take and give them: with their element types, in NumPy's own."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from passblame.model.elements import Element, Family, element_named, element_of_numpy
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, boolean, held, stored

_UNRANKED = re.compile(r"(?:!torch\.v?tensor<\*,|tensor<\*x)(.*)>")


class TypedData(NamedTuple):
    data: Data
    element: Element

    @classmethod
    def of(cls, array: Array) -> "TypedData":
        array = np.asarray(array)
        element = _element_of(array.dtype)
        own = boolean(array) if element.family is Family.BOOLEAN else held(array, element)
        return cls(Data(np.asarray(own), array.ndim), element)

    @property
    def array(self) -> Array:
        own = np.asarray(self.data.array)
        return np.asarray(own != 0 if self.element.width == 1 else stored(own, self.element))


def _element_of(dtype: "np.dtype[Any]") -> Element:
    name = re.sub(r"^float(\d)_(.*)", lambda m: f"f{m[1]}{m[2].upper()}", dtype.name)
    named = element_named(name.replace("bfloat", "bf"))
    element = named or (element_of_numpy(dtype) if dtype.kind in "biufc" else None)
    if element is None:
        raise UnsupportedError(f"passblame cannot hold elements of the type {dtype.name}")
    return element


def element_in(type_: Type) -> Element:
    unranked = _UNRANKED.fullmatch(type_.text)
    element = element_named(unranked[1] if unranked else type_.element)
    whole = element and element.family not in (Family.FLOAT, Family.COMPLEX)
    if element is None or (whole and element.width not in (1, 8, 16, 32, 64)):
        raise UnsupportedError(f"passblame cannot hand a {type_.text[:60]} to a framework")
    return element


def typed(value: Value, type_: Type) -> Value:
    """A tensor gets its element type. Numbers, strings and lists stay as they are."""
    return TypedData(value, element_in(type_)) if isinstance(value, Data) else value


def declared(value: Value, type_: Type) -> Value:
    """The reverse of `typed`. Lowerings rely on the declared type, even where it casts."""
    if not isinstance(value, TypedData):
        return value
    element, data = element_in(type_), value.data
    if element != value.element:
        cast = value.array.astype(bool if element.width == 1 else element.dtype)
        data = TypedData.of(cast).data.marked(data.marks)
    if type_.kind != "tensor":
        return data
    if math.prod(data.shape) == 1 == type_.static_count:
        return data.reshaped([1] * len(type_.dims))
    sizes = zip(type_.dims, data.shape, strict=False)
    if len(type_.dims) != data.rank or any(dim not in (None, size) for dim, size in sizes):
        raise UnsupportedError(f"an op gives the shape {list(data.shape)} for a {type_.text[:60]}")
    return data
