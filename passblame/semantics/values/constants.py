"""The data of constants, wherever it is kept: in the IR, in another snapshot, or in a file."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from passblame.model.elements import Family, pack, whole_bytes
from passblame.model.values import Program
from passblame.semantics.ir import Module, Op
from passblame.semantics.ir.dense import dense_array, dense_data, printed_codes
from passblame.semantics.ir.types import Type, split_list
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.data import Array, Data, as_bytes, held
from passblame.semantics.values.lenders import Resource, Rodata, resources_in

# A context that has seen the name before puts a number after it.
_ELIDED = "dense_resource<__elided__"
_HOLDS_DATA = ("value", "initial_value", "torch.onnx.value")
_PARAMETER = re.compile(r'#\w+\.parameter\.named<(?:"([^"]*)"::)?"([^"]*)"')
_TYPED = re.compile(r" : (?=(?:tensor|vector)<|[\w<>]+$)")


class Constants:
    def __init__(
        self, program: Program, parameters: Sequence[str], load: Callable[[Path], Module]
    ) -> None:
        self._program, self._parameters, self._load = program, parameters, load

    def are_all_there(self, module: Module) -> bool:
        """Whether there is data for each constant of the module that was printed without any."""
        return all(self._is_there(op, name) for op, name in _constants_in(module))

    def _is_there(self, op: Op, name: str) -> bool:
        text = op.text(name) or ""
        if "dense_resource<" not in text or (self._rodata and self._rodata.has(text)):
            return True
        try:
            body, _ = _split(op.module, self._text(op, name))
        except UnsupportedError:
            return False
        if body.startswith("dense_resource<"):
            return _resource_name(body) in self._resources
        return "dense_resource<" not in body

    def value(self, op: Op, name: str, type_: Type) -> Data:
        """A scalar, a vector or a tensor. Where `type_` is dynamic, the attribute has the shape."""
        if not isinstance(op.for_values, Data):
            if (array := dense_array(op, name, type_)) is not None:
                op.for_values = Data(held(array, type_.scalar), array.ndim)
            else:
                op.for_values = self.parsed(op.module, self._text(op, name), type_)
        return op.for_values

    def parsed(self, module: Module, text: str, type_: Type) -> Data:
        body, own = _split(module, text)
        type_ = own if own and (type_.dynamic_count or not type_.bits) else type_
        element, shape = type_.scalar, type_.shape()
        values = body.removeprefix("dense<")
        is_number = not body.startswith(("dense", "#", "sparse", '"'))
        if is_number or (body.startswith("dense<") and not values.startswith(("[", '"', ">"))):
            if is_number and element.family is Family.COMPLEX:
                values = " ".join(part.partition(" : ")[0] for part in split_list(text[1:-1]))
            code = printed_codes(values, type_)[0] % (1 << element.width)
            size = 8 * element.dtype.itemsize
            one = held(element.array(pack([code], size), 1, size)[0], element)
            return Data(np.broadcast_to(one, shape) if shape else one, len(shape))
        count, raw = type_.static_count, self._stored(module, body, type_)
        # A resource of narrow elements may give each a byte, or pack them.
        bits = 8 if type_.bits < 8 and len(raw) >= count > 1 else type_.bits
        bits = 1 if element.width == 1 and len(raw) < count else bits
        if 8 * len(raw) < count * bits:
            raise UnsupportedError(f"the data of a {type_.text} constant is too short")
        return Data(held(element.array(raw.data, count, bits), element).reshape(shape), len(shape))

    def bytes_of(self, module: Module, text: str, size: int | None = None) -> Array:
        """An attribute as a buffer holds it. `size` is for those with no type."""
        if text.startswith('"'):
            return np.frombuffer(text[1 : text.rindex('"')].encode(), np.uint8)
        if self._rodata and "dense_resource<" in text:
            return self._rodata.read(text)
        if text.startswith("#util.composite<"):
            parts = split_list(text[text.index("[") + 1 : -2])
            return np.concatenate([self.bytes_of(module, part) for part in parts])
        _, type_ = _split(module, text)
        if type_ is None:
            return self._stored(module, text, module.parse_type(f"tensor<{size or 0}xi8>"))
        return as_bytes(self.parsed(module, text, type_).array, type_.scalar, type_.bits)

    def parameter(self, scope: str, key: str) -> Array:
        for index in self._indices.get(scope, ()):
            if entry := dict(index.items()).get(key):
                if entry.is_splat:
                    return np.resize(np.frombuffer(entry.splat_pattern, np.uint8), entry.length)
                return np.frombuffer(entry.file_view, np.uint8)
        raise UnsupportedError(f"no parameter file has {key[:80]!r}")

    def _text(self, op: Op, name: str) -> str:
        text = op.text(name) or ""
        if not text.startswith(_ELIDED):
            return text
        found = {other.text(own) or "" for other, own in self._by_place.get(_place(op, name), ())}
        if len(found) != 1:
            raise UnsupportedError("the IR leaves out a constant that cannot be restored")
        return found.pop()

    def _stored(self, module: Module, body: str, type_: Type) -> Array:
        size = whole_bytes(type_.static_count * type_.bits)
        if named := _PARAMETER.match(body):
            return self.parameter(named[1] or "", named[2])
        if pattern := re.match(r"#util\.(?:byte_pattern<(\d+)>|uninitialized)", body):
            return np.full(size, int(pattern[1] or 0), np.uint8)
        if body.startswith("dense_resource<"):
            name = _resource_name(body)
            if name not in self._resources:
                raise UnsupportedError(f"the module has no data for the resource {name[:80]}")
            return self._resources[name].read()
        if body == "dense<>":
            return np.zeros(0, np.uint8)
        data = dense_data(module, body[6:], type_) if body.startswith("dense<") else None
        if data is None:
            raise UnsupportedError(f"passblame cannot read the attribute {body[:40]}")
        return np.frombuffer(data, np.uint8)

    @cached_property
    def _resources(self) -> dict[str, Resource]:
        program = self._program
        paths = (program.snapshot.path, *program.kernels, *program.donors)
        return {name: one for path in paths[::-1] for name, one in resources_in(path).items()}

    @cached_property
    def _rodata(self) -> Rodata | None:
        compiled = self._program.compiled
        return Rodata(compiled.path, self._load(compiled.last_snapshot)) if compiled else None

    @cached_property
    def _by_place(self) -> dict[tuple[str, str], list[tuple[Op, str]]]:
        """Passes rewrite a constant's op, and keep its place in the source or its symbol."""
        places: dict[tuple[str, str], list[tuple[Op, str]]] = {}
        source = self._program.places
        for path in [source] if source else self._program.donors:
            for op, name in _constants_in(self._load(path)):
                places.setdefault(_place(op, name), []).append((op, name))
        return _by_user(self._load(source)) | places if source else places

    @cached_property
    def _indices(self) -> dict[str, list[Any]]:
        from iree import runtime

        indices: dict[str, list[Any]] = {}
        for entry in self._parameters:
            scope, _, path = entry.rpartition("=")
            index = runtime.ParameterIndex()
            try:
                index.load(path)
            except (RuntimeError, ValueError) as error:
                raise UnsupportedError(f"the parameter file {path} cannot be read") from error
            indices.setdefault(scope, []).append(index)
        return indices


def _split(module: Module, text: str) -> tuple[str, Type | None]:
    """The attribute without its type, and that type. Only its end is searched: it can be huge."""
    start = max(len(text) - 2000, 0)
    found = _TYPED.search(text, start)
    if not found:
        return text, None
    type_ = module.parse_type(text[found.end() :])
    return text[: found.start()], type_ if type_.bits else None


def _resource_name(body: str) -> str:
    return body[len("dense_resource<") : body.rindex(">")].strip('"')


def _constants_in(module: Module) -> Iterator[tuple[Op, str]]:
    for op in module.top.walk():
        attributes = op.raw.attributes
        yield from ((op, name) for name in _HOLDS_DATA if name in attributes)


def _by_user(module: Module) -> dict[tuple[str, str], list[tuple[Op, str]]]:
    """A front end's lowering may give a constant the place of the op that uses it."""
    constants = {op.results[0]: (op, name) for op, name in _constants_in(module) if op.results}
    places: dict[tuple[str, str], list[tuple[Op, str]]] = {}
    for user in module.top.walk():
        for constant in filter(None, map(constants.get, user.operands)):
            places.setdefault((user.location or "", _place(*constant)[1]), []).append(constant)
    return places


def _place(op: Op, name: str) -> tuple[str, str]:
    type_ = getattr(op.raw.attributes[name], "type", "")
    return op.symbol or op.location or "", str(type_)
