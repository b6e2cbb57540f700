"""Reads a workgroup count from wherever it stands, and the tiles that it has to reach."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from passblame.semantics.ir import Block, Op
from passblame.semantics.ir.slices import mixed
from passblame.semantics.trace.exports import Kernel
from passblame.semantics.trace.tiles.body import Body, distributes
from passblame.semantics.trace.tiles.point import (
    Count,
    Given,
    Point,
    UndecidedError,
    UnknownError,
    trips,
)


@dataclass(frozen=True)
class Tiles:
    """The iterations of a kernel's workgroup loops, outermost first."""

    extents: tuple[int, ...] = ()
    sizes: tuple[int, ...] = ()
    split: bool = False

    @property
    def per_axis(self) -> tuple[int, ...]:
        return tuple(trips(0, *axis) for axis in zip(self.extents, self.sizes, strict=True))

    @property
    def count(self) -> int:
        return math.prod(self.per_axis)

    @property
    def derivation(self) -> str:
        if not self.sizes:
            return "the kernel has no workgroup loop, so one workgroup does it all"
        axes = zip(self.extents, self.sizes, strict=True)
        terms = " x ".join(f"ceil({extent} / {size})" for extent, size in axes)
        return f"{terms} = {self.count} tiles"


def tiles_of(body: Body, given: Given) -> Tiles:
    """Nested loops multiply. Of loops in sequence, the one with the most tiles counts."""
    point, found = Point(body, given), []
    for forall in body.foralls:
        nest = [op for op, _ in reversed(list(body.around(forall))) if distributes(op)] + [forall]
        bounds = [axis for loop in nest for axis in point.bounds(loop)]
        extents = tuple(stop - start for start, stop, _ in bounds)
        split = any("split_reduction" in (loop.text("mapping") or "") for loop in nest)
        found.append(Tiles(extents, tuple(step for *_, step in bounds), split))
    return max(reversed(found), key=lambda tiles: tiles.count, default=Tiles())


def count_of(kernel: Kernel, body: Body | None, given: Given) -> Count | None:
    """None while it is not decided. A placeholder stands for the hint in the kernel's body."""
    regions = [kernel.export.regions[0], *(op.regions[0] for op in configs(kernel))]
    for region in filter(None, regions):
        try:
            return _yielded(region, given)
        except UndecidedError:
            continue
    hint = _hint(body, given) if body else None
    if hint is None or not regions[-1]:
        return None
    try:
        return _yielded(regions[-1], Given(workload=given.workload, count=hint))
    except UndecidedError:
        return None


def through_placeholder(kernel: Kernel, given: Given, count: Count) -> Count | None:
    """What the count region would make of `count`. None unless it holds a placeholder."""
    *_, region = kernel.export.regions[0], *(op.regions[0] for op in configs(kernel))
    if not region or not any(".workgroup_count_from_" in op.name for op in region[0].ops):
        return None
    try:
        return _yielded(region, Given(workload=given.workload, count=count))
    except UnknownError:
        return None


def configs(kernel: Kernel) -> Iterator[Op]:
    """From 3.12 on, this op holds the count while the kernel is translated."""
    for module in kernel.container.children:
        for op in module.children if module.name == "builtin.module" else ():
            if op.name.endswith(".dispatch_config") and kernel.name in op.references(
                "function_ref"
            ):
                yield op


def chosen(kernels: dict[str, Kernel], name: str, given: Given) -> Kernel:
    """Follows a specialised export's fallbacks to the one whose condition holds."""
    for _ in kernels:
        kernel = kernels[name]
        condition = kernel.export.regions[1:2]
        if not condition or not condition[0] or _yielded(condition[0], given)[0]:
            return kernel
        name = kernel.export.references("condition_fallback")[0]
    raise UnknownError("exports that fall back on each other")


def _yielded(region: Sequence[Block], given: Given) -> Count:
    return Point(Body(region), given).values(region[0].ops[-1].operands)


def _hint(body: Body, given: Given) -> Count | None:
    point = Point(body, given)
    hints = [
        (*mixed(op.integers("static_sizes"), point.values(op.operands)), 1, 1, 1)[:3]
        for op in body.named("iree_codegen.workgroup_count_hint")
    ]
    return tuple(map(max, zip(*hints, strict=True))) if hints else None
