"""The contents of constant attributes, from their printed form."""

import re

from passblame.evaluator.contents import Constant, Contents, Opaque, Source, Weights, pack
from passblame.evaluator.values import Tensor, Unknown, Value, bit_count, splat
from passblame.ir import Module
from passblame.ir.numbers import parse_scalar, unsigned
from passblame.ir.types import Type, split_list, whole_bytes

_NUMBER = re.compile(r"true|false|-?0x[0-9A-Fa-f]+|-?\d[\d.]*(?:[eE][+-]?\d+)?")
_ESCAPE = re.compile(rb'\\([0-9A-Fa-f]{2}|["\\])')


def constant(module: Module, text: str, type_: Type) -> Value:
    """A scalar or a tensor."""
    if type_.kind == "scalar" and not text.startswith("#"):
        numbers = [part.partition(" : ")[0] for part in split_list(text.strip("[]"))]
        return _elements(module, numbers, type_)[0]
    if type_.kind == "tensor" and type_.bits and not type_.dynamic_count:
        length = bit_count(type_, type_.shape())
        return Tensor(type_, type_.shape(), stored(module, text, length).slice(0, length))
    return Unknown(f"a constant of type {type_.text[:60]}")


def stored(module: Module, text: str, length: int | None = None) -> Contents:
    """The bits of an attribute as a buffer holds them. `length` is for those with no type."""
    if text.startswith('"'):
        data = _ESCAPE.sub(_unescape, text[1 : text.rindex('"')].encode())
        return Contents.of(Constant("string", text, lambda: data), 8 * len(data))
    if text.startswith("#util.composite<"):
        parts = [stored(module, part) for part in split_list(text[text.index("[") + 1 : -2])]
        return Contents.joined(part.slice(0, 8 * whole_bytes(part.length)) for part in parts)
    body, separator, type_text = _split_type(text)
    type_ = module.parse_type(type_text)
    if separator and type_.bits and not type_.dynamic_count:
        length = bit_count(type_, type_.shape())
    if body.startswith("#util.uninitialized"):
        return Contents(length or 0)
    return Contents.of(_source(module, body, type_), length or 0)


def _split_type(text: str) -> tuple[str, str, str]:
    found = re.search(r" : (?=(?:tensor|vector)<)", text) or re.search(r" : (?=\w+$)", text)
    return (text[: found.start()], " : ", text[found.end() :]) if found else (text, "", "")


def _unescape(found: re.Match[bytes]) -> bytes:
    return bytes.fromhex(found[1].decode()) if len(found[1]) == 2 else found[1]


def _source(module: Module, body: str, type_: Type) -> Source:
    if body.startswith("dense_resource<") or "parameter" in body[:40]:
        return Weights()
    if pattern := re.match(r"#util\.byte_pattern<(\d+)>", body):
        return splat(int(pattern[1]), module.parse_type("i8"))
    if not type_.bits or body.startswith(("#", "sparse")):
        return Opaque(f"the attribute {body[:40]}")
    values = body.removeprefix("dense<")
    if not values.startswith(("[", '"', ">")):
        return splat(_elements(module, _NUMBER.findall(values), type_)[0], type_)
    name = f"dense<{values[:24]}{'...>' if len(values) > 24 else ''} : {type_.text}"
    key = f"{values}{type_.element}"
    return Constant(name, key, lambda: _data(module, values, type_))


def _elements(module: Module, numbers: list[str], type_: Type) -> list[int]:
    if not type_.element.startswith("complex<"):
        return [parse_scalar(number, type_) for number in numbers]
    half = module.parse_type(type_.element[8:-1])
    parts = [unsigned(parse_scalar(number, half), half.width) for number in numbers]
    return [re | im << half.width for re, im in zip(parts[::2], parts[1::2], strict=True)]


def _data(module: Module, values: str, type_: Type) -> bytes | None:
    if not values.startswith('"'):
        try:
            numbers = _elements(module, _NUMBER.findall(values), type_)
        except ArithmeticError:
            return None
        return pack(numbers, type_.width, type_.bits)
    data = bytes.fromhex(values[3 : values.rindex('"')])
    count = type_.static_count
    if 8 * len(data) == count * type_.bits and type_.width >= 8:
        return data
    # MLIR prints a byte for each narrow element, and in older releases a bit for each boolean.
    if len(data) == count:
        return pack(data, type_.width, type_.bits)
    if type_.width == 1:
        return pack((data[i // 8] >> i % 8 for i in range(count)), 1, type_.bits)
    return None
