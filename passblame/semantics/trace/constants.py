"""The contents of constant attributes, from their printed form."""

import re

from passblame.model.elements import whole_bytes
from passblame.semantics.ir import Module
from passblame.semantics.ir.dense import dense_data, printed_codes
from passblame.semantics.ir.types import Type, split_list
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Constant, Contents, Opaque, Provenance, Weights
from passblame.semantics.trace.values import Fence, Tensor, UnknownValue, bit_count, splat
from passblame.semantics.trace.words import Layout

_ESCAPE = re.compile(rb'\\([0-9A-Fa-f]{2}|["\\])')


def constant(module: Module, text: str, type_: Type) -> Value:
    """A scalar, a tensor, or the timepoint that has always passed."""
    if type_.kind == "scalar" and not text.startswith("#"):
        numbers = [part.partition(" : ")[0] for part in split_list(text.strip("[]"))]
        return printed_codes(" ".join(numbers), type_)[0]
    if type_.kind == "tensor" and type_.bits and not type_.dynamic_count:
        length = bit_count(type_, type_.shape())
        return Tensor(type_, type_.shape(), stored(module, text, length).slice(0, length))
    if text.startswith("#stream.timepoint<immediate>"):
        return Fence()
    return UnknownValue(f"a constant of type {type_.text[:60]}")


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


def _source(module: Module, body: str, type_: Type) -> Provenance:
    if body.startswith("dense_resource<") or "parameter" in body[:40]:
        return Weights()
    if pattern := re.match(r"#util\.byte_pattern<(\d+)>", body):
        return splat(int(pattern[1]), module.parse_type("i8"))
    if not type_.bits or body.startswith(("#", "sparse")):
        return Opaque(f"the attribute {body[:40]}")
    values = body.removeprefix("dense<")
    if not values.startswith(("[", '"', ">")):
        return splat(printed_codes(values, type_)[0], type_)
    name = f"dense<{values[:24]}{'…>' if len(values) > 24 else ''} : {type_.text}"
    source = Constant(name, f"{values}{type_.element}", lambda: dense_data(module, values, type_))
    if not type_.dynamic_count:
        source.layout = Layout(type_.shape(), type_.element, type_.bits)
    return source
