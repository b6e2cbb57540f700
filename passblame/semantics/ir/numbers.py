"""Scalars as bit patterns. Every scalar, floats too, is a signed integer of its type's width."""

from passblame.semantics.ir.types import Type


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


def to_float(bits: int, type_: Type) -> float:
    return type_.scalar.float_of(bits)


def from_float(value: float, type_: Type) -> int:
    return wrap(type_.scalar.float_code(value), type_.width)


def parse_scalar(text: str, type_: Type) -> int:
    """The bits of one printed number."""
    if text in ("true", "false"):
        return int(text == "true")
    if type_.is_float and not text.startswith("0x"):
        return from_float(float(text), type_)
    return wrap(int(text, 0), type_.width)
