"""Element types: their names in MLIR, the runtime and numpy, and their bytes."""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


class Family(Enum):
    BOOLEAN = auto()
    INTEGER = auto()
    UNSIGNED = auto()
    FLOAT = auto()
    COMPLEX = auto()
    OPAQUE = auto()


_NARROW_FLOATS = {
    "bf16": "bfloat16",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E5M2": "float8_e5m2",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}
_STRUCT_CODES = {16: "e", 32: "f", 64: "d"}
_NUMPY_PREFIXES = {"i": "i", "u": "ui", "f": "f", "c": "cf", "V": "*"}


@dataclass(frozen=True)
class Element:
    name: str
    """As MLIR spells it."""
    family: Family
    bits: int
    """What one element takes in a buffer: 8 for `i1`."""

    @property
    def runtime_name(self) -> str:
        return f"cf{self.bits}" if self.family is Family.COMPLEX else self.name

    def size(self, count: int) -> int:
        """The bytes that `count` elements take."""
        return (count * self.bits + 7) // 8

    def same_as(self, other: "Element") -> bool:
        """The runtime forgets signs, and numpy files do not name the types that numpy lacks."""
        families = {self.family, other.family}
        if families <= {Family.INTEGER, Family.UNSIGNED} or Family.OPAQUE in families:
            return self.bits == other.bits
        # It also prints every 4-bit float as f4.
        return self.name == other.name or (self.bits == other.bits < 8 and len(families) == 1)

    def encode(self, word: str) -> int:
        """The bits of one element written as text. Raises `ValueError`."""
        if self.family is Family.BOOLEAN:
            return ("0", "1", "false", "true").index(word.lower()) % 2
        if self.family in (Family.INTEGER, Family.UNSIGNED):
            number = parse_integer(word)
            if not -(1 << self.bits - 1) <= number < 1 << self.bits:
                raise ValueError(word)
            return number % (1 << self.bits)
        if self.name in _NARROW_FLOATS:
            import numpy as np

            with np.errstate(all="ignore"):
                raw = np.array(parse_float(word)).astype(self.dtype()).tobytes()
        elif self.family is Family.FLOAT and self.bits in _STRUCT_CODES:
            raw = _pack_float(parse_float(word), self.bits)
        elif self.family is Family.COMPLEX:
            pair = complex(word)
            raw = _pack_float(pair.real, self.bits // 2) + _pack_float(pair.imag, self.bits // 2)
        else:
            raise ValueError(word)
        return int.from_bytes(raw, "little")

    def pack(self, codes: Sequence[int]) -> bytes:
        """Elements narrower than a byte fill it from its low bits."""
        if self.bits % 8 == 0:
            return b"".join(code.to_bytes(self.bits // 8, "little") for code in codes)
        packed = bytearray()
        for start in range(0, len(codes), 8):
            eight = enumerate(codes[start : start + 8])
            packed += sum(code << i * self.bits for i, code in eight).to_bytes(self.bits, "little")
        return bytes(packed[: self.size(len(codes))])

    def dtype(self) -> "np.dtype[Any]":
        """The numpy type of one element, once unpacked to whole bytes."""
        import numpy as np

        width = self.size(1)
        if self.name in _NARROW_FLOATS:
            import ml_dtypes  # It takes seconds to load.

            scalar: type[np.generic] = getattr(ml_dtypes, _NARROW_FLOATS[self.name])
            return np.dtype(scalar)
        if self.family is Family.FLOAT and self.bits in _STRUCT_CODES:
            return np.dtype(f"<f{width}")
        if self.family is Family.COMPLEX:
            return np.dtype(f"<c{width}")
        signed = self.family is Family.INTEGER and self.bits >= 8
        return np.dtype(f"<{'i' if signed else 'u'}{width}")


def element_named(name: str) -> Element | None:
    if name == "i1":
        return Element(name, Family.BOOLEAN, 8)
    if name in ("cf64", "complex<f32>"):
        return Element("complex<f32>", Family.COMPLEX, 64)
    if name in ("cf128", "complex<f64>"):
        return Element("complex<f64>", Family.COMPLEX, 128)
    if name in _NARROW_FLOATS or name in ("f4", "f6", "f8", "f16", "f32", "f64"):
        return Element(name, Family.FLOAT, int(re.findall(r"\d+", name)[0]))
    if match := re.fullmatch(r"(i|si|ui|\*)([1-8]|16|32|64)", name):
        family = {"ui": Family.UNSIGNED, "*": Family.OPAQUE}.get(match[1], Family.INTEGER)
        return Element(name, family, int(match[2]))
    return None


def element_of_numpy(descr: str) -> Element | None:
    """The element of a `.npy` header's `descr`, such as `<f4`."""
    match = re.fullmatch(r"[<>|=]?([biufcV])(\d{1,2})", descr)
    if not match:
        return None
    if match[1] == "b":
        return element_named("i1")
    return element_named(f"{_NUMPY_PREFIXES[match[1]]}{int(match[2]) * 8}")


def parse_integer(word: str) -> int:
    """As C reads it, so `010` is 8. A whole number may be written as `1.0`."""
    match = re.fullmatch(r"([-+]?)(?:0[xX]([0-9a-fA-F]+)|0([0-7]+)|(0|[1-9][0-9]*)(?:\.0*)?)", word)
    if not match:
        raise ValueError(word)
    number = int(match[2], 16) if match[2] else int(match[3], 8) if match[3] else int(match[4])
    return -number if match[1] == "-" else number


def parse_float(word: str) -> float:
    if "_" in word or not word.isascii():
        raise ValueError(word)
    try:
        return float.fromhex(word) if "x" in word.lower() else float(word)
    except OverflowError:
        raise ValueError(word) from None


def _pack_float(number: float, bits: int) -> bytes:
    try:
        return struct.pack("<" + _STRUCT_CODES[bits], number)
    except OverflowError:
        return struct.pack("<" + _STRUCT_CODES[bits], math.copysign(math.inf, number))
