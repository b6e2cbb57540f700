"""The headers of `.npy` files. A file may hold several arrays in a row."""

import math
from dataclasses import dataclass
from typing import BinaryIO

from passblame.model.elements import Element, element_of_numpy

MAGIC = b"\x93NUMPY"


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
    from numpy.lib import format as npy

    start = stream.read(8)
    if start.startswith(b"PK"):
        raise ValueError("the file is an .npz archive; save each array with numpy.save")
    if len(start) < 8 or not start.startswith(MAGIC):
        raise ValueError("the file holds no array there" if not start else "it is not a .npy file")
    try:
        read = npy.read_array_header_1_0 if start[6] == 1 else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(stream)
    except Exception:  # numpy evaluates the header, and lets through whatever that raises.
        raise ValueError("the file's header is damaged") from None
    if min(shape, default=0) < 0:
        raise ValueError("the file's header is damaged")
    element = element_of_numpy(dtype)
    if element is None:
        raise ValueError(f"IREE has no element type for numpy's {dtype.str}")
    return Header(shape, element, dtype.str, fortran_order)
