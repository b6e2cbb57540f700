"""Nothing is used after it is freed, or freed twice. Constants and results are not freed."""

from collections import defaultdict

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind
from passblame.semantics.ir import Op
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.checks.hazards import finished_before
from passblame.semantics.trace.events import Free, Output, Touch
from passblame.semantics.trace.values import Storage

KIND = Kind.LIFETIME


def check(context: Context) -> None:
    trace = context.trace
    freed: dict[Storage, Free] = {}
    uses: dict[Storage, dict[int | None, Touch]] = defaultdict(dict)
    for event in trace.memory:
        buffer = event.buffer
        if isinstance(event, Touch):
            uses[buffer][event.moment.submission] = event
            if buffer in freed:
                _report(context, event.op, buffer, f"is used by {event.what} after it was freed")
            continue
        earlier = uses[buffer].values()
        running = next((u for u in earlier if not finished_before(u.moment, event.moment)), None)
        if buffer in freed:
            _report(context, event.op, buffer, "is freed twice")
        elif buffer.owner == "constant":
            _report(context, event.op, buffer, "is freed")
        elif buffer.owner == "caller" and not buffer.declared_mutable:
            _report(context, event.op, buffer, "is freed, though it is the caller's")
        elif running:
            _report(context, event.op, buffer, f"is freed without waiting for {running.what}")
        else:
            context.results.passed(KIND)
        freed.setdefault(buffer, event)
    for output in trace.outputs.values():
        if isinstance(output, Output) and output.buffer in freed and output.buffer:
            free = freed[output.buffer]
            _report(
                context, free.op, output.buffer, f"is freed, and then returned as {output.what}"
            )
    for dangling in trace.dangling:
        message = f"{dangling.what} is a null or dropped reference"
        finding = Finding(
            KIND, dangling.what, "a live reference", "none", _RULE, message, rule="null-reference"
        )
        context.report(dangling.op, finding, Weight.SUSPECT)


_RULE = "a buffer lives from its allocation to its last use, and is then freed once"


def _report(context: Context, op: Op, buffer: Storage, fault: str) -> None:
    made = f" at {buffer.op.location}" if buffer.op and buffer.op.location else ""
    where = f"{buffer.name}{made} ({buffer.size} bytes)"
    finding = Finding(
        KIND,
        where,
        "a live buffer",
        f"it {fault}",
        _RULE,
        f"{where} {fault}",
        rule="freed-too-early",
    )
    context.report(op, finding, Weight.LATENT)
