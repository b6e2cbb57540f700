"""A workgroup count fits the target."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from passblame.model.findings import Finding, Kind
from passblame.semantics.trace.exports import Kernel
from passblame.semantics.trace.tiles.body import GRID
from passblame.semantics.trace.tiles.counts import Tiles, configs
from passblame.semantics.trace.tiles.point import Count
from passblame.semantics.trace.tiles.subject import Subject, backend_of

_STATED = re.compile(r"max_workgroup_counts = \[(\d+), (\d+), (\d+)\]")
_CPU_BACKENDS = ("llvm-cpu", "vmvx", "vmvx-inline")


class CountLimit(NamedTuple):
    axis: int | None
    """None for the product of the three."""
    most: int
    reason: str


def check_limits(subject: Subject, count: Count, tiles: Tiles | None) -> None:
    where = subject.where()
    for axis, most, reason in _limits(subject.kernel):
        launched = math.prod(count) if axis is None else count[axis]
        if not 0 <= launched <= most:
            how = "in all" if axis is None else f"on {GRID[axis]}"
            finding = Finding(
                Kind.WORKGROUP_COUNT,
                where,
                f"at most {most}",
                launched,
                reason,
                f"{where} launches {launched} workgroups {how}, where the limit is {most}",
                unit="workgroups",
                condition=tiles.derivation if tiles else None,
                rule="count-over-limit",
            )
            subject.report(subject.kernel.export, finding)
            return
    subject.results.passed(Kind.WORKGROUP_COUNT)


def _limits(kernel: Kernel) -> Iterator[CountLimit]:
    yield from sorted(_limits_of_axes(kernel))
    if backend_of(kernel) in _CPU_BACKENDS:
        yield CountLimit(None, 2**32 - 1, "the runtime carries the product of counts in 32 bits")


def _limits_of_axes(kernel: Kernel) -> Iterator[CountLimit]:
    backend = backend_of(kernel)
    for axis in range(3):
        # The CPU runtime's dispatch state holds the count on z in a `uint16_t`.
        bits = 16 if backend in _CPU_BACKENDS and axis == 2 else 32
        yield CountLimit(axis, 2**bits - 1, f"the runtime carries that count in {bits} bits")
    if stated := _STATED.search(kernel.container.text("target") or ""):
        for axis, most in enumerate(map(int, stated.groups())):
            reason = f"the target declares at most {most}, though some devices allow more"
            yield CountLimit(axis, most, reason)
    if backend == "rocm":
        sizes = (op.integers("workgroup_size") for op in (kernel.export, *configs(kernel)))
        for axis, size in enumerate(next(filter(None, sizes), [])):
            most = (2**32 - 1) // max(size, 1)
            reason = f"HIP takes fewer than 2^32 work items, which is {most} workgroups of {size}"
            yield CountLimit(axis, most, reason)
