"""What a check of a kernel is given, and where it reports."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from passblame.model.checked import Weighed, Weight
from passblame.model.findings import Finding
from passblame.model.scenario import KernelName
from passblame.semantics.ir import Op, ValueId
from passblame.semantics.trace.checks.context import Results
from passblame.semantics.trace.exports import Kernel
from passblame.semantics.trace.tiles.body import Body
from passblame.semantics.trace.tiles.launches import Work
from passblame.semantics.trace.tiles.point import Count, Given, Point
from passblame.semantics.trace.words import binding_name

# Offsets follow the indices, so the ends of a loop decide, and the last tile may be ragged.
_POSITIONS = (0, -1, -2, 1, 2, -3)


def backend_of(kernel: Kernel) -> str:
    found = re.search(r'<"([\w-]+)"', kernel.container.text("target") or "")
    return found[1] if found else "an unnamed target"


@dataclass(frozen=True)
class Subject:
    """One form of one kernel, under one launch."""

    kernel: Kernel
    body: Body
    work: Work
    count: Count | None
    """None while it is not decided."""
    results: Results

    @property
    def given(self) -> Given:
        return Given(self.work.constants, self.work.workload, self.count)

    @cached_property
    def points(self) -> list[Point]:
        """The first and the last three workgroups, on all axes at once."""
        tiled = self.body.foralls or self.body.uses_ids
        return [Point(self.body, self.given, at) for at in _POSITIONS[: None if tiled else 2]]

    def where(self, value: ValueId | None = None) -> str:
        binding = None if value is None else self.body.binding(value)
        name = self.kernel.name
        return f"dispatch {name}" if binding is None else binding_name(name, binding)

    def report(self, op: Op, finding: Finding, weight: Weight = Weight.FIRM) -> None:
        kernel = self.kernel
        parts = (finding.condition, self.work.shapes, f"on {backend_of(kernel)}")
        placed = replace(
            finding,
            op=op.name,
            location=op.location or kernel.export.location,
            function=self.work.function,
            dispatch=kernel.name,
            condition="; ".join(filter(None, parts)),
        )
        name = KernelName(kernel.executable, kernel.container.symbol or "", kernel.name)
        self.results.found(Weighed(placed, weight, name))
