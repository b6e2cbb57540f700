"""The headers of `.npy` files, read without numpy. A file may hold several arrays in a row."""

import ast
import math
from dataclasses import dataclass
from typing import BinaryIO

from passblame.execution.elements import Element, element_of_numpy

MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 10_000


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    element: Element
    descr: str
    fortran_order: bool

    @property
    def size(self) -> int:
        return self.element.size(math.prod(self.shape))

    def plain(self, stored: bytes) -> bytes:
        """The stored data in row-major order and little-endian, as the runtime needs it."""
        import numpy as np

        array = np.frombuffer(stored, self.descr)
        array = array.reshape(self.shape, order="F" if self.fortran_order else "C")
        return array.astype(array.dtype.newbyteorder("<")).tobytes()

    @property
    def is_plain(self) -> bool:
        return not self.fortran_order and not self.descr.startswith(">")


def read_header(stream: BinaryIO) -> Header:
    """Leaves the stream at the array's data. Raises `ValueError` with the cause."""
    start = stream.read(8)
    if start.startswith(b"PK"):
        raise ValueError("the file is an .npz archive; save each array with numpy.save")
    if len(start) < 8 or not start.startswith(MAGIC):
        raise ValueError("the file holds no array there" if not start else "it is not a .npy file")
    length = int.from_bytes(stream.read(2 if start[6] == 1 else 4), "little")
    try:
        fields = ast.literal_eval(stream.read(min(length, _LONGEST_HEADER)).decode("latin-1"))
        shape, descr, order = tuple(fields["shape"]), fields["descr"], fields["fortran_order"]
    except (ValueError, SyntaxError, TypeError, KeyError, RecursionError, MemoryError):
        raise ValueError("the file's header is damaged") from None
    if length > _LONGEST_HEADER or not all(type(dim) is int and dim >= 0 for dim in shape):
        raise ValueError("the file's header is damaged")
    element = element_of_numpy(descr) if isinstance(descr, str) else None
    if element is None:
        raise ValueError(f"IREE has no element type for numpy's {str(descr)[:40]}")
    return Header(shape, element, descr, bool(order))
