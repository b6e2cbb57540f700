"""Each access lies inside its container, and a copy does not overlap itself."""

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.events import Copy, Launch, Range

KIND = Kind.BINDING_RANGE


def check(context: Context) -> None:
    for access in context.trace.ranges:
        if access.length == 0 or 0 <= access.offset < access.offset + access.length <= access.limit:
            context.results.passed(KIND)
        else:
            context.report(access.op, _outside(access))
    for copy in context.trace.copies:
        source, target = copy.source, copy.target
        if source.buffer is target.buffer and abs(source.offset - target.offset) < source.size:
            context.report(copy.op, _overlapping(copy))
        else:
            context.results.passed(KIND)
    for launch, value, promise in context.trace.promises:
        context.report(launch.op, _misinformed(launch, value, promise), Weight.SUSPECT)


def _misinformed(launch: Launch, value: int, promise: str) -> Finding:
    where = f"dispatch {launch.kernel}"
    broken = f"{value} breaks the promise {promise}"
    why = "the kernel's offsets and sizes are compiled on that promise"
    return Finding(
        KIND,
        where,
        promise,
        str(value),
        why,
        f"in {where}, the constant {broken}",
        rule="promise-broken",
    )


def _outside(access: Range) -> Finding:
    start, end, unit = access.offset, access.offset + access.length, access.unit
    spans = Span("needed", "accessed", start, end), Span("bound", "available", 0, access.limit)
    return Finding(
        KIND,
        access.what,
        f"a range inside [0, {access.limit})",
        f"[{start}, {end})",
        f"{access.container} has {access.limit} {unit}",
        f"{access.what} takes {unit} [{start}, {end}) of {access.container}, "
        f"which has {access.limit}",
        unit=unit,
        picture=Picture("buffer", access.limit, unit, spans),
        rule="out-of-range",
    )


def _overlapping(copy: Copy) -> Finding:
    source, target, size = copy.source.offset, copy.target.offset, copy.source.size
    shared = size - abs(source - target)
    spans = (
        Span("needed", "source", source, source + size),
        Span("bound", "target", target, target + size),
    )
    ranges = f"[{source}, {source + size}) to [{target}, {target + size})"
    return Finding(
        KIND,
        f"the overlap of {copy.op.title}",
        0,
        shared,
        f"it copies bytes {ranges} of one buffer, and the two ranges of a copy must be apart",
        f"{copy.op.title} copies bytes {ranges} of one buffer, which overlap by {shared} bytes",
        unit="bytes",
        picture=Picture("buffer", copy.source.buffer.size, "bytes", spans),
        rule="copy-overlaps",
    )
