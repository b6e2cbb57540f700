"""Reads a model's weights from the files that hold them: MLIR text, or a compiled module."""

import binascii
import mmap
import re
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from passblame.model import resources
from passblame.semantics.ir import Module
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.data import Array

_ALIGNMENT_DIGITS = 8
_DIGITS_AT_ONCE = 1 << 20
_in_use: WeakValueDictionary["Resource", Array] = WeakValueDictionary()


class Resource(NamedTuple):
    """The hexadecimal digits of a `dense_resource`. The bindings hand no resource over."""

    path: Path
    modified: int
    start: int
    end: int

    def read(self) -> Array:
        """Programs that use the same resource at the same time share one copy."""
        if (data := _in_use.get(self)) is None:
            data = np.empty(max(self.end - self.start, 0) // 2, np.uint8)
            with self.path.open("rb") as file:
                file.seek(self.start)
                for at in range(0, len(data), _DIGITS_AT_ONCE // 2):
                    part = data[at : at + _DIGITS_AT_ONCE // 2]
                    part[:] = np.frombuffer(binascii.a2b_hex(file.read(2 * len(part))), np.uint8)
            data.flags.writeable = False
            _in_use[self] = data
        return data


def resources_in(path: Path) -> Mapping[str, Resource]:
    return _resources_in(path, path.stat().st_mtime_ns)


@lru_cache(16)
def _resources_in(path: Path, modified: int) -> Mapping[str, Resource]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return {
            one.name: Resource(path, modified, one.digits + _ALIGNMENT_DIGITS, one.end - 1)
            for one in resources.entries(text)
        }


class Rodata:
    """A compiled module is a ZIP archive, with a file for each large `vm.rodata`."""

    def __init__(self, path: Path, last_snapshot: Module) -> None:
        self._path = path
        self._symbols: dict[str, list[str]] = {}
        for op in last_snapshot.body:
            if op.name == "vm.rodata" and op.symbol:
                self._symbols.setdefault(_unnumbered(op.text("value") or ""), []).append(op.symbol)

    def has(self, attribute: str) -> bool:
        """`attribute` is as a snapshot prints it, with its large parts left out."""
        return self._member(attribute) is not None

    def read(self, attribute: str) -> Array:
        if (member := self._member(attribute)) is None:
            raise UnsupportedError("the compiled module lacks a constant of the IR")
        try:
            with zipfile.ZipFile(self._path) as archive:
                return np.frombuffer(archive.read(member), np.uint8)
        except zipfile.BadZipFile as error:
            raise UnsupportedError(f"the compiled module cannot be read: {error}") from None

    def _member(self, attribute: str) -> str | None:
        symbols = self._symbols.get(_unnumbered(attribute), ())
        if len(symbols) != 1:
            return None
        try:
            with zipfile.ZipFile(self._path) as archive:
                names = archive.namelist()
        except zipfile.BadZipFile:
            return None
        return next((name for name in names if name.rpartition(".")[0] == symbols[0]), None)


def _unnumbered(attribute: str) -> str:
    """A context that has seen a resource's name before puts a number after it."""
    return re.sub(r"(?<=<__elided__)_\d+>", ">", attribute)
