"""Numbers as `iree-run-module` takes them. Each function raises `ValueError` for anything else."""

import re

from passblame.model.elements import Element, Family, squeeze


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


def parse_decimals(words: list[str], element: Element) -> bytes:
    """Many floats at once, packed. None of them may be in hexadecimal."""
    import numpy as np

    if "_" in (text := "".join(words)) or not text.isascii():
        raise ValueError("not only decimals")
    with np.errstate(all="ignore"):
        data = np.fromiter(map(float, words), float, len(words)).astype(element.dtype).tobytes()
    return squeeze(data, element.bits) if element.bits < 8 else data


def parse_code(word: str, element: Element) -> int:
    """The bits of one element."""
    if element.family is Family.BOOLEAN:
        return ("0", "1", "false", "true").index(word.lower()) % 2
    if element.family in (Family.INTEGER, Family.UNSIGNED):
        number = parse_integer(word)
        if -(1 << element.width - 1) <= number < 1 << element.width:
            return number % (1 << element.width)
    elif element.family is Family.COMPLEX:
        pair, part = complex(word), element.part
        return part.float_code(pair.real) | part.float_code(pair.imag) << part.width
    elif element.family is Family.FLOAT:
        try:
            return element.float_code(parse_float(word))
        except ArithmeticError:
            pass
    raise ValueError(word)
