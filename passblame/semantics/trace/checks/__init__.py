"""The checks on a trace. A new check is one file, and one entry in `CHECKS`."""

from collections.abc import Callable

from passblame.model.findings import Kind
from passblame.semantics.trace.checks import (
    binding_contents,
    binding_range,
    binding_size,
    hazards,
    lifetime,
    workgroup_count,
)
from passblame.semantics.trace.checks.context import Context

CHECKS: tuple[Callable[[Context], None], ...] = (
    binding_size.check,
    binding_range.check,
    binding_contents.check,
    hazards.check,
    workgroup_count.check,
    lifetime.check,
)


def run_checks(context: Context) -> None:
    for check in CHECKS:
        check(context)
    trace = context.trace
    for reason in filter(None, (*(gap.reason for gap in trace.gaps), trace.stopped)):
        context.results.unsure(Kind.BINDING_SIZE, reason)
