"""The plain attributes of torch and ONNX ops, as Python's values."""

import numpy as np

from passblame.semantics.ir.types import split_list
from passblame.semantics.machine import UnsupportedError, Value


def number(text: str) -> bool | int | float:
    digits, _, type_ = text.partition(" : ")
    if digits in ("true", "false"):
        return digits == "true"
    if type_ not in ("f16", "f32", "f64"):
        return int(digits)
    if digits.startswith("0x"):
        size = int(type_[1:]) // 8
        return float(np.array(int(digits, 16), f"u{size}").view(f"f{size}"))
    return float(digits)


def plain(text: str) -> Value:
    if text.startswith('"'):
        return text[1 : text.rindex('"')]
    if text.startswith("["):
        return [plain(part) for part in split_list(text[1:-1])]
    try:
        return number(text)
    except ValueError:
        raise UnsupportedError(f"passblame cannot read the attribute {text[:40]}") from None
