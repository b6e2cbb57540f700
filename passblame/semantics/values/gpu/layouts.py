"""Which elements of a matrix each lane holds, for the instructions that multiply matrices.

The figures are those of NVIDIA's PTX manual for `mma.sync`, and of AMD's manuals for MFMA and WMMA.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.data import Array


class Axis(NamedTuple):
    """Along it, `outer` times over, `threads` lanes hold `element` neighbours each."""

    outer: int
    threads: int
    stride: int
    """From the number of one of those lanes to the next."""
    element: int

    @property
    def size(self) -> int:
        return self.outer * self.threads * self.element

    @property
    def held(self) -> int:
        return self.outer * self.element

    def places(self, lanes: int) -> Array:
        """A row for each lane."""
        lane = np.arange(lanes)[:, None]
        outer, element = divmod(np.arange(self.held), self.element)
        return (outer * self.threads + lane // self.stride % self.threads) * self.element + element


class Fragment(NamedTuple):
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.size, self.columns.size

    @property
    def held(self) -> tuple[int, int]:
        return self.rows.held, self.columns.held

    def places(self, lanes: int) -> Array:
        """For each lane, the row-major position of each of its elements."""
        rows, columns = self.rows.places(lanes), self.columns.places(lanes)
        return rows[:, :, None] * self.columns.size + columns[:, None, :]


@dataclass(frozen=True)
class Layout:
    lanes: int
    left: Fragment
    right: Fragment
    total: Fragment

    @property
    def fragments(self) -> tuple[Fragment, Fragment, Fragment]:
        return self.left, self.right, self.total


@cache
def mma_sync(m: int, n: int, k: int, bits: int) -> Layout:
    """Four neighbouring lanes share a row of the left factor, and each has whole registers."""
    packed = 32 // bits
    if (m, n) != (16, 8) or not packed or k % (4 * packed):
        raise UnsupportedError(f"passblame does not know the lanes of mma.sync {m}x{n}x{k}")
    rows, depth = Axis(2, 8, 4, 1), Axis(k // (4 * packed), 4, 1, packed)
    right = Fragment(depth, Axis(1, 8, 4, 1))
    return Layout(32, Fragment(rows, depth), right, Fragment(rows, Axis(1, 4, 1, 2)))


@cache
def mfma(m: int, n: int, k: int, bits: int) -> Layout:
    if m != n or m not in (16, 32) or k * m % 64:
        raise UnsupportedError(f"passblame does not know the lanes of an MFMA of {m}x{n}x{k}")
    groups, across = 64 // m, Axis(1, m, 1, 1)
    depth, run = Axis(1, groups, m, k // groups), 1 if bits == 64 else 4
    rows = Axis(m // groups // run, groups, m, run)
    return Layout(64, Fragment(across, depth), Fragment(depth, across), Fragment(rows, across))


@cache
def wmma(k: int, halves: bool) -> Layout:
    """From RDNA4 on, each half of the lanes has half of the depth. Before, both had all of it."""
    across = Axis(1, 16, 1, 1)
    depth = Axis(1, 2, 16, k // 2) if halves else Axis(1, 1, 1, k)
    rows = Axis(1, 2, 16, 8) if halves else Axis(8, 2, 16, 1)
    return Layout(32, Fragment(across, depth), Fragment(depth, across), Fragment(rows, across))


_KIND = re.compile(
    r"#iree_gpu\.(?:virtual_)?mma_layout<(?:intrinsic = )?"
    r"(NV_MMA_SYNC|V?MFMA|WMMA(?:R\d)?)_\w+?_(\d+)x(\d+)x(\d+)_[A-Z]+(\d+)"
)


def layout_named(kind: str) -> Layout:
    """By one of IREE's attributes."""
    found = _KIND.match(kind)
    if found is None:
        raise UnsupportedError(f"passblame does not know the lanes of {kind[:80]}")
    family, (m, n, k, bits) = found[1], map(int, found.groups()[1:])
    if family.startswith("WMMA"):
        layout = wmma(k, family == "WMMAR4" or k != 16)
    else:
        layout = (mma_sync if family.startswith("NV") else mfma)(m, n, k, bits)
    if "col_major = true" not in kind:
        return layout
    return Layout(layout.lanes, layout.left, layout.right, Fragment(*layout.total[::-1]))
