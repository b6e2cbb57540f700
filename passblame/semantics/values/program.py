"""Runs a snapshot's initializers and one entry point on given inputs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passblame.model.data import Datum, parse_values
from passblame.model.elements import Element, Family
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape, Type, parse_type
from passblame.semantics.machine import StopError, UnsupportedError, Value
from passblame.semantics.trace.program import initializers
from passblame.semantics.trace.signatures import entry_points, signature
from passblame.semantics.values.data import Array, Data, held, wrapped
from passblame.semantics.values.indexing import as_tensor
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef, Pointer, Region, bytes_of

_ANY_LAYOUT = re.compile(r"(strided<\[[?, ]*\], offset: \?>)?")

Altered = Callable[[int, Data], Data]
"""What becomes of each input tensor, by its number."""


@dataclass(frozen=True)
class Shaped:
    """A buffer view, or a result: a tensor with its type."""

    data: Data
    type: Type
    name: str = "a result"
    given: bool = False
    """It is the caller's."""

    @property
    def shape(self) -> Shape:
        return self.data.shape

    @property
    def element(self) -> Element:
        return self.type.scalar

    def region(self) -> Region:
        raw = bytes_of(self.data, self.type)
        marks = None if raw.marks is None else raw.marks.copy()
        region = Region.over(raw.array.copy(), self.name, marks)
        region.buffer.shape = self.shape if self.given else None
        return region


def array_of(datum: Datum, element: Element | None = None) -> Array:
    """`element` says what opaque bytes are."""
    own = datum.element_type
    own = element if element and own.family is Family.OPAQUE and own.bits == element.bits else own
    if datum.splat is not None and datum.extent is None:
        one = held(own.array(datum.splat, 1, 8 * len(datum.splat))[0], own)
        return np.broadcast_to(one, datum.shape or ())
    data = b"".join(datum.chunks())
    return held(own.array(data, datum.count), own).reshape(datum.shape or ())


def shaped(values: Sequence[str], like: Sequence[Shaped | None] = ()) -> list[Shaped | None]:
    """Values as `iree-run-module` spells them. `like` gives a type to those that have none."""
    results: list[Shaped | None] = []
    for number, datum in enumerate(parse_values(values, Path.cwd())):
        model = like[number] if number < len(like) else None
        if model and datum.scalar is not None:
            one = np.array(datum.scalar).astype(model.data.array.dtype)
            results.append(replace(model, data=Data(one)))
            continue
        if datum.shape is None:
            results.append(None)
            continue
        opaque = datum.element_type.family is Family.OPAQUE
        type_ = model.type if model and opaque else parse_type(f"tensor<{datum.element}>")
        try:
            array = array_of(datum, type_.scalar) if type_.bits else None
        except ArithmeticError as error:
            raise StopError(str(error)) from None
        results.append(None if array is None else Shaped(Data(array, len(datum.shape)), type_))
    return results


def call_entry(
    machine: Executor, name: str, inputs: Sequence[Datum], altered: Altered
) -> list[Shaped | None]:
    """The results. One that is no tensor and no number is None."""
    function = entry_points(machine.module).get(name)
    if function is None:
        raise StopError(f"the IR has no function @{name}")
    for initializer in initializers(machine.module):
        machine.call(initializer, [])
    types, returns = signature(function)
    if len(inputs) > len(types) or any("fence" not in t.text for t in types[len(inputs) :]):
        raise StopError(f"@{name} does not take {len(inputs)} input{'s' * (len(inputs) != 1)}")
    arguments = [
        _argument(machine, function, number, datum, type_, altered)
        for number, (datum, type_) in enumerate(zip(inputs, types, strict=False))
    ]
    ending = machine.call(function, arguments + [None] * (len(types) - len(inputs)))
    values = [as_tensor(machine, ending.op, value) for value in ending.values]
    return [
        value
        if isinstance(value, Shaped)
        else Shaped(value, type_)
        if isinstance(value, Data)
        else None
        for value, type_ in zip(values, returns, strict=True)
    ]


def _argument(
    machine: Executor, function: Op, number: int, datum: Datum, type_: Type, altered: Altered
) -> Value:
    if datum.shape is None:
        if datum.scalar is None:
            return None
        if type_.kind != "scalar":
            raise StopError(f"input {number} is a scalar, and the program expects {type_.text}")
        return Data(_converted(machine, np.array(datum.scalar), type_))
    machine.room_for(datum.shape)
    if type_.kind not in ("tensor", "memref"):
        type_ = machine.module.parse_type(f"tensor<{datum.element}>")
    elif len(type_.dims) != len(datum.shape) or any(
        dim not in (None, size) for dim, size in zip(type_.dims, datum.shape, strict=True)
    ):
        raise StopError(f"input {number} is {datum.type}, and the program expects {type_.text}")
    if not type_.bits:
        raise UnsupportedError(f"the element type of input {number} is not known")
    array = _converted(machine, array_of(datum, type_.scalar), type_)
    tensor = altered(number, Data(array, len(datum.shape)))
    if function.regions[0][0].argument_types[number].kind == "tensor":
        return tensor
    view = Shaped(tensor, type_, f"input {number}", given=True)
    if type_.kind == "memref":
        if not _ANY_LAYOUT.fullmatch(type_.encoding):
            raise UnsupportedError(f"passblame cannot pass input {number} as a {type_.text}")
        return MemRef.dense(Pointer(view.region()), type_, view.shape)
    return view.region() if datum.storage else view


def _converted(machine: Executor, array: Array, type_: Type) -> Array:
    """Input conversion may have narrowed the function's types, and the inputs are for those."""
    if type_.scalar.family in (Family.FLOAT, Family.COMPLEX):
        return machine.rounding.given(held(array, type_.scalar), type_.scalar)
    return wrapped(array, type_.scalar)
