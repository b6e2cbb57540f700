"""Scalars as bit patterns. Every scalar, floats too, is a signed integer of its type's width."""

import math
import struct

import numpy as np

from passblame.ir.types import Type

_STRUCT_CODES = {"f16": "<e", "f32": "<f", "f64": "<d"}


def wrap(value: int, width: int) -> int:
    """Wraps at `width` bits. Booleans are 0 and 1."""
    if width == 1:
        return value & 1
    half = 1 << (width - 1)
    return value if -half <= value < half else ((value + half) & (2 * half - 1)) - half


def unsigned(value: int, width: int) -> int:
    return value & ((1 << width) - 1)


def signed(value: int, width: int) -> int:
    return -(value & 1) if width == 1 else wrap(value, width)


def _dtype(type_: Type) -> np.dtype[np.generic]:
    import ml_dtypes  # It takes seconds to load, and few modules need it.

    name = type_.element.lower()
    name = "bfloat16" if name == "bf16" else f"float{name[1]}_{name[2:]}"
    if not hasattr(ml_dtypes, name):
        raise ArithmeticError(f"{type_.element} has no known encoding")
    dtype: np.dtype[np.generic] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def to_float(bits: int, type_: Type) -> float:
    data = unsigned(bits, type_.width).to_bytes(-(-type_.width // 8), "little")
    if code := _STRUCT_CODES.get(type_.element):
        return float(struct.unpack(code, data)[0])
    return float(np.frombuffer(data, _dtype(type_))[0])


def from_float(value: float, type_: Type) -> int:
    if code := _STRUCT_CODES.get(type_.element):
        try:
            data = struct.pack(code, value)
        except OverflowError:
            data = struct.pack(code, math.copysign(math.inf, value))
    else:
        data = np.array(value).astype(_dtype(type_)).tobytes()
    return wrap(int.from_bytes(data, "little"), type_.width)


def parse_scalar(text: str, type_: Type) -> int:
    """The bits of one printed number."""
    if text in ("true", "false"):
        return int(text == "true")
    if type_.is_float and not text.startswith("0x"):
        return from_float(float(text), type_)
    return wrap(int(text, 0), type_.width)
