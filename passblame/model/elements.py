"""Element types: their names in MLIR, the runtime and numpy, and their bytes.

numpy is imported where it is used, since the command starts a tenth of a second sooner without.
"""

import array
import math
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Family(Enum):
    BOOLEAN = auto()
    INTEGER = auto()
    UNSIGNED = auto()
    FLOAT = auto()
    COMPLEX = auto()
    OPAQUE = auto()


_STRUCT_CODES = {"f16": "<e", "f32": "<f", "f64": "<d"}
_NUMPY_PREFIXES = {"b": "i", "i": "i", "u": "ui", "f": "f", "c": "cf", "V": "*"}
_IN_RUNTIME = re.compile(
    r"(i|si|ui|\*)([1-8]|16|32|64)|bf16|f(4|6|8|16|32|64)|complex<f(32|64)>"
    r"|f8E4M3FN(UZ)?|f8E5M2(FNUZ)?|f8E8M0FNU|f6E2M3FN|f6E3M2FN|f4E2M1FN"
)


@dataclass(frozen=True)
class Element:
    name: str
    """As MLIR spells it."""
    family: Family
    width: int

    def __hash__(self) -> int:
        """The name says it all, and every op that is executed looks its element up."""
        return hash(self.name)

    @property
    def bits(self) -> int:
        """What one element takes in the runtime's buffers."""
        return 8 if self.family is Family.BOOLEAN else self.width

    def stored_bits(self, packed_booleans: bool = False) -> int:
        """What the compiler gives one element in a buffer."""
        if self.width in (2, 4) or (self.width == 1 and packed_booleans):
            return self.width
        return max(8, 1 << (self.width - 1).bit_length())

    @property
    def runtime_name(self) -> str:
        return f"cf{self.bits}" if self.family is Family.COMPLEX else self.name

    @property
    def part(self) -> "Element":
        """Of a complex number."""
        part = element_named(self.name[8:-1])
        assert part, "only a complex number has parts"
        return part

    def size(self, count: int) -> int:
        """The bytes that `count` elements take."""
        return whole_bytes(count * self.bits)

    def same_as(self, other: "Element") -> bool:
        """The runtime forgets signs, and numpy files do not name the types that numpy lacks."""
        families = {self.family, other.family}
        if families <= {Family.INTEGER, Family.UNSIGNED} or Family.OPAQUE in families:
            return self.bits == other.bits
        # It also prints every 4-bit float as f4.
        return self.name == other.name or (self.bits == other.bits < 8 and len(families) == 1)

    @cached_property
    def dtype(self) -> "np.dtype[Any]":
        """Of one element, in whole bytes. Raises `ArithmeticError` where numpy has none."""
        import numpy as np

        if self.name in _STRUCT_CODES or self.name in ("complex<f32>", "complex<f64>"):
            return np.dtype(f"<{self.name[0]}{self.width // 8}")
        if self.family is Family.FLOAT:
            import ml_dtypes  # It takes a second to load, and few modules need it.

            name = f"float{self.width}_{self.name[2:].lower()}"
            if scalar := getattr(ml_dtypes, "bfloat16" if self.name == "bf16" else name, None):
                return np.dtype(cast("type[np.generic]", scalar))
        elif self.family is not Family.COMPLEX and self.width <= 64:
            size = whole_bytes(self.stored_bits())
            return np.dtype(f"<{'i' if self.family is Family.INTEGER else 'u'}{size}")
        raise ArithmeticError(f"{self.name} has no known encoding")

    def float_code(self, number: float) -> int:
        """The bits of the nearest float."""
        if code := _STRUCT_CODES.get(self.name):
            try:
                data = struct.pack(code, number)
            except OverflowError:
                data = struct.pack(code, math.copysign(math.inf, number))
        else:
            import numpy as np

            with np.errstate(all="ignore"):
                data = np.array(number).astype(self.dtype).tobytes()
        return int.from_bytes(data, "little")

    def float_of(self, code: int) -> float:
        data = (code % (1 << self.width)).to_bytes(whole_bytes(self.width), "little")
        if form := _STRUCT_CODES.get(self.name):
            return float(struct.unpack(form, data)[0])
        return float(self.array(data, 1, 8 * len(data))[0])

    def array(self, data: "bytes | memoryview", count: int, bits: int = 0) -> "NDArray[Any]":
        """At most the first `count` elements of a buffer, in which they lie `bits` apart."""
        import numpy as np

        bits = bits or self.bits
        whole = spread(data, bits) if bits < 8 else data
        array = np.frombuffer(whole, self.dtype, min(count, len(whole) // self.dtype.itemsize))
        spare = 8 * self.dtype.itemsize - self.width
        return (array << spare) >> spare if spare and self.family is not Family.FLOAT else array


@cache
def element_named(name: str) -> Element | None:
    """Takes MLIR's names, and the runtime's `cf64` and `*8`."""
    name = {"cf64": "complex<f32>", "cf128": "complex<f64>"}.get(name, name)
    if name in ("i1", "index"):
        return Element(name, *((Family.BOOLEAN, 1) if name == "i1" else (Family.INTEGER, 64)))
    if name.startswith("complex<") and name.endswith(">") and len(name) < 24:
        part = element_named(name[8:-1])
        return part and Element(name, Family.COMPLEX, 2 * part.width)
    if match := re.fullmatch(r"(?:b?f|tf)([1-9]\d{0,2})(?:E\w+)?", name):
        return Element(name, Family.FLOAT, int(match[1]))
    if match := re.fullmatch(r"(i|si|ui|\*)([1-9]\d{0,7})", name):
        family = {"ui": Family.UNSIGNED, "*": Family.OPAQUE}.get(match[1], Family.INTEGER)
        return Element(name, family, int(match[2]))
    return None


def runtime_element(name: str) -> Element | None:
    """An element type that `iree-run-module` has."""
    element = element_named(name) if len(name) < 24 else None
    return element if element and _IN_RUNTIME.fullmatch(element.name) else None


def element_of_numpy(dtype: "np.dtype[Any]") -> Element | None:
    if dtype.kind not in _NUMPY_PREFIXES or dtype.fields or dtype.subdtype:
        return None
    width = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    return runtime_element(f"{_NUMPY_PREFIXES[dtype.kind]}{width}")


def whole_bytes(bits: int) -> int:
    return -(-bits // 8)


def pack(codes: Iterable[int], bits: int) -> bytes:
    """Unsigned numbers, laid out `bits` apart."""
    size = whole_bytes(bits)
    if size in (1, 2, 4, 8):  # IREE runs only where this is little-endian.
        data = array.array("BHIQ"[size.bit_length() - 1], codes).tobytes()
    else:
        data = b"".join(code.to_bytes(size, "little") for code in codes)
    return squeeze(data, bits) if bits < 8 else data


def squeeze(data: "bytes | memoryview", bits: int) -> bytes:
    """Keeps the low `bits` of each byte. Such elements fill a byte from its low bits."""
    import numpy as np

    rows = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], 1, bits, "little")
    return np.packbits(rows, bitorder="little").tobytes()


def spread(data: "bytes | memoryview", bits: int) -> bytes:
    """The reverse of `squeeze`."""
    import numpy as np

    flat = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    rows = flat[: flat.size - flat.size % bits].reshape(-1, bits)
    return np.packbits(rows, 1, "little").tobytes()
