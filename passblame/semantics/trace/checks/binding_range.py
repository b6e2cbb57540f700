"""Each access lies inside its container, a copy does not overlap itself, and a fill is aligned."""

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.events import Copy, Launch, Range, Repeat
from passblame.semantics.trace.words import counted, indices

KIND = Kind.BINDING_RANGE


def check(context: Context) -> None:
    for access in context.trace.ranges:
        if access.length == 0 or 0 <= access.offset < access.offset + access.length <= access.limit:
            context.results.passed(KIND)
        else:
            context.report(access.op, _outside(access, context.named(access.op, access.what)))
    for copy in context.trace.copies:
        source, target = copy.source, copy.target
        if source.buffer is target.buffer and abs(source.offset - target.offset) < source.size:
            context.report(copy.op, _overlapping(copy))
        else:
            context.results.passed(KIND)
    for fill in context.trace.repeats:
        if fill.length and (fill.offset % fill.width or fill.length % fill.width):
            context.report(fill.op, _misaligned(fill), Weight.SUSPECT)
        else:
            context.results.passed(KIND)
    for launch, value, promise in context.trace.promises:
        context.report(launch.op, _misinformed(launch, value, promise), Weight.SUSPECT)


def _misinformed(launch: Launch, value: int, promise: str) -> Finding:
    where = f"dispatch {launch.kernel}"
    return Finding(
        KIND,
        where,
        promise,
        str(value),
        "a util.assume.int in the kernel says so, and its offsets and sizes are compiled on that",
        f"{where} is passed {value} where its kernel assumes {promise}",
        rule="promise-broken",
    )


def _misaligned(fill: Repeat) -> Finding:
    taken = f"bytes [{fill.offset}, {fill.offset + fill.length})"
    return Finding(
        KIND,
        f"the target of {fill.op.title}",
        f"a start and an end at multiples of {fill.width}",
        taken,
        "the runtime refuses a fill that does not consist of whole, aligned values",
        f"{fill.op.title} fills {taken} with values of {fill.width} bytes, which do not fit them",
        rule="fill-misaligned",
    )


def _outside(access: Range, what: str) -> Finding:
    start, end, limit = access.offset, access.offset + access.length, access.limit
    unit, size = access.unit, counted(limit, access.unit.removesuffix("s"))
    if unit == "elements" and start < end:
        inside, taken = indices(0, limit), indices(start, end)
    else:
        inside, taken = f"{unit} [0, {limit})", f"{unit} [{start}, {end})"
    if end < start:
        message = f"{what} has a negative length, {access.length} {unit}"
    else:
        message = f"{what} takes {taken} of {access.container}, which has {size}"
    spans = Span("needed", "accessed", start, end), Span("bound", "available", 0, limit)
    return Finding(
        KIND,
        what,
        f"within {inside}" if limit > 0 else "no access",
        taken,
        f"{access.container} has {size}",
        message,
        unit=unit,
        picture=Picture("buffer", limit, unit, spans) if start < end else None,
        rule="out-of-range",
    )


def _overlapping(copy: Copy) -> Finding:
    source, target, size = copy.source.offset, copy.target.offset, copy.source.size
    shared = max(source, target), min(source, target) + size
    spans = (
        Span("needed", "source", source, source + size),
        Span("bound", "target", target, target + size),
    )
    onto = "themselves" if source == target else f"[{target}, {target + size}), which overlap them"
    return Finding(
        KIND,
        f"the source and the target of {copy.op.title}",
        0,
        shared[1] - shared[0],
        "the runtime refuses a copy whose source and target overlap",
        f"{copy.op.title} copies bytes [{source}, {source + size}) of a buffer onto {onto}",
        unit="shared bytes",
        picture=Picture("buffer", copy.source.buffer.size, "bytes", spans, wrong=shared),
        rule="copy-overlaps",
    )
