"""Finds the kernel behind a dispatch."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from passblame.semantics.ir import Module, Op
from passblame.semantics.trace.values import Export

_EXECUTABLES = ("flow.executable", "stream.executable", "hal.executable", "hal.executable.source")
_PUNCTUATION = re.compile(r"\W")


@dataclass(frozen=True)
class Kernel:
    executable: str
    name: str
    export: Op
    container: Op
    """The executable or the variant that holds the export."""

    @cached_property
    def function(self) -> Op | None:
        """The kernel's body, while it is a `func.func`."""
        wanted = next(iter(self.export.references("function_ref")), self.name)
        for inner in self.container.children:
            if inner.name == "builtin.module":
                for op in inner.children:
                    if op.name == "func.func" and op.symbol == wanted and op.regions[0]:
                        return op
        return None


def kernels_in(module: Module) -> Iterator[Kernel]:
    for executable in module.body:
        if executable.name in _EXECUTABLES:
            variants = [op for op in executable.children if op.name == "hal.executable.variant"]
            for container in variants or [executable]:
                for op in container.children:
                    if op.name.endswith(".executable.export"):
                        yield Kernel(executable.symbol or "", op.symbol or "", op, container)


class Exports:
    """The kernels of one snapshot, which may be an earlier one than the host program's."""

    def __init__(
        self, module: Module, ordinals: Mapping[str, Mapping[int, str]] | None = None
    ) -> None:
        self._ordinals = ordinals or {}
        self._by_name: dict[str, dict[str, Kernel]] = {}
        for kernel in kernels_in(module):
            self._by_name.setdefault(kernel.name, {}).setdefault(kernel.executable, kernel)

    def find(self, export: Export) -> Kernel | None:
        # Specialising an export adds copies of it, each named with a number at the end.
        for name in (export.name, re.sub(r"_\d+$", "", export.name)):
            if homes := self._by_name.get(name):
                # Linking moves exports into another executable, and keeps their names.
                only = next(iter(homes.values())) if len(homes) == 1 else None
                return homes.get(export.executable, only)
        return None

    def by_ordinal(self, executable: str, ordinal: int) -> Export | None:
        """In the VM, an executable's name has its variant's name appended, and no punctuation."""
        plain = _PUNCTUATION.sub("_", executable) + "_"
        homes = [
            name for name in self._ordinals if plain.startswith(_PUNCTUATION.sub("_", name) + "_")
        ]
        if not homes:
            return None
        home = max(homes, key=len)
        name = self._ordinals[home].get(ordinal)
        return Export(home, name) if name else None
