"""A dispatch's workload is the one that its kernel sees, and its count the one its export gives."""

from passblame.model.findings import Finding, Kind
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.checks.counts import Expected, as_words
from passblame.semantics.trace.events import Launch, Ordinal

KIND = Kind.WORKGROUP_COUNT


def check(context: Context) -> None:
    for ordinal in context.trace.ordinals:
        if ordinal.passed == ordinal.seen:
            context.results.passed(KIND)
        else:
            context.report(ordinal.launch.op, _other_workload(ordinal))
    for launch in context.trace.launches:
        if context.counts and launch.count is not None:
            _check_count(context, launch, context.counts.of(launch))


def _check_count(context: Context, launch: Launch, candidates: list[Expected]) -> None:
    # A count that 32 bits cannot carry is the export's fault, not that of the pass that cuts it.
    if any(e.count and as_words(e.count) == as_words(launch.count or ()) for e in candidates):
        context.results.passed(KIND)
    elif not all(type(n) is int for n in launch.count or ()):
        context.results.unsure(KIND, f"the count of {launch.kernel} is not known")
    elif not candidates or any(expected.count is None for expected in candidates):
        context.results.unsure(KIND, f"the export of {launch.kernel} gives no count to compare")
    else:
        context.report(launch.op, _other_count(launch, candidates[0]))


def _other_workload(ordinal: Ordinal) -> Finding:
    where = f"workload operand {ordinal.number} of dispatch {ordinal.launch.kernel}"
    return Finding(
        KIND,
        where,
        ordinal.seen,
        ordinal.passed,
        "the number of workgroups is worked out from the workload, so it has to be the same size",
        f"dispatch {ordinal.launch.kernel} gets workgroups for a size of {ordinal.passed}, "
        f"but works on a size of {ordinal.seen}",
        rule="other-workload",
    )


def _other_count(launch: Launch, expected: Expected) -> Finding:
    where = f"dispatch {launch.kernel}"
    wanted, got = ("x".join(map(str, count or ())) for count in (expected.count, launch.count))
    workload = f" for the workload {list(expected.workload)}" if expected.workload else ""
    tiles = f": {expected.derivation}" if expected.tile_sizes else ""
    return Finding(
        KIND,
        where,
        wanted,
        got,
        f"the count region of its export gives {wanted}{workload}{tiles}",
        f"{where} is launched with {got} workgroups instead of {wanted}",
        unit="workgroups",
        rule="other-count",
    )
