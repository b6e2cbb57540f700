"""The distinct ways in which the host program launches each kernel."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from passblame.semantics.machine import Value
from passblame.semantics.trace.events import Launch, Trace
from passblame.semantics.trace.exports import Exports
from passblame.semantics.trace.tiles.body import STORES, Body, container
from passblame.semantics.trace.tiles.point import Given, Point, UnknownError
from passblame.semantics.trace.values import Export, describe

Numbers = tuple[int | None, ...]


@dataclass(frozen=True)
class Work:
    """One launch, with nothing that ties it to a snapshot."""

    workload: Numbers = ()
    constants: Numbers = ()
    bound: tuple[int, ...] = ()
    """The bytes in each binding."""
    shapes: str = ""
    function: str | None = None
    whole: frozenset[int] = frozenset()
    """The bindings that the kernel, as it was written, stores all of in one piece."""


def numbers(values: Sequence[Value]) -> Numbers:
    return tuple(value if type(value) is int else None for value in values)


def works_of(traces: Sequence[Trace], exports: Exports) -> dict[Export, list[Work]]:
    works: dict[Export, dict[tuple[Numbers, Numbers], Work]] = defaultdict(dict)
    whole: dict[tuple[Export, Numbers], frozenset[int]] = {}
    for trace in traces:
        for launch in trace.launches:
            export = Export(launch.executable, launch.kernel)
            key = workload, constants = numbers(launch.workload or ()), numbers(launch.constants)
            if key in works[export]:
                continue
            if (export, workload) not in whole:
                whole[export, workload] = _stored_whole(exports, export, Given(constants))
            bound = tuple(view.size for view in launch.bindings)
            works[export][key] = Work(
                workload, constants, bound, _shapes(launch), trace.function, whole[export, workload]
            )
    return {export: list(found.values()) for export, found in works.items()}


def _shapes(launch: Launch) -> str:
    shapes = (describe(window.shape or (), window.type.element) for window in launch.windows)
    return ", ".join(dict.fromkeys(shapes))


def _stored_whole(exports: Exports, export: Export, given: Given) -> frozenset[int]:
    kernel = exports.find(export)
    if not kernel or not kernel.function:
        return frozenset()
    body = Body(kernel.function.regions[0])
    if body.uses_ids or any("workgroup_mapping" in str(op.text("mapping")) for op in body.foralls):
        return frozenset()
    point, bindings = Point(body, given), set()
    for op in body.named(*STORES):
        try:
            box = point.box(op)
        except UnknownError:
            continue
        if box.sizes == box.shape and (binding := body.binding(container(op))) is not None:
            bindings.add(binding)
    return frozenset(bindings)
