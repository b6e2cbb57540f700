"""The table of dispatches that each verdict carries."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from passblame.model.findings import BindingRow, DispatchRow
from passblame.semantics.trace.checks.counts import Counts
from passblame.semantics.trace.events import Launch, Trace
from passblame.semantics.trace.values import Window, describe

_MAX_ROWS = 500
_ACCESS: dict[str, Literal["read", "write"]] = {"readonly": "read", "writeonly": "write"}


def dispatch_rows(traces: Sequence[Trace], counts: Counts | None) -> tuple[DispatchRow, ...]:
    """One row for each kernel with each set of shapes, as its first call bound them."""
    first: dict[object, Launch] = {}
    calls: Counter[object] = Counter()
    for launch in (launch for trace in traces for launch in trace.launches):
        key = (launch.kernel, *(window.shape for window in launch.windows))
        first.setdefault(key, launch)
        calls[key] += 1
    return tuple(_row(first[key], calls[key], counts) for key in list(first)[:_MAX_ROWS])


def _row(launch: Launch, calls: int, counts: Counts | None) -> DispatchRow:
    count = launch.count if launch.count and all(type(n) is int for n in launch.count) else None
    bindings = tuple(map(_binding, launch.windows))
    row = DispatchRow(launch.kernel, calls, bindings, launch.op.location, count_observed=count)
    candidates = counts.of(launch) if counts else []
    for expected in sorted(candidates, key=lambda expected: expected.count != count):
        tiles, sizes = expected.tiles, expected.tile_sizes or None
        if tiles is None and expected.count:
            tiles = math.prod(expected.count)
        return replace(row, tile_sizes=sizes, count_expected=tiles, count_note=expected.note)
    return row


def _binding(window: Window) -> BindingRow:
    shape = window.shape or ()
    return BindingRow(
        describe(shape, window.type.element),
        _ACCESS.get(window.type.access, "read-write"),
        window.type.storage(shape),
        window.view.size - window.offset,
    )
