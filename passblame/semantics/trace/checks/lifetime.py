"""Nothing is used after it is freed, or freed twice. Constants and results are not freed."""

from collections import defaultdict

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind
from passblame.semantics.ir import Op
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.checks.hazards import finished_before
from passblame.semantics.trace.events import Free, Output, Touch
from passblame.semantics.trace.values import Storage
from passblame.semantics.trace.words import counted, placed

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
                fault = f"is used by {event.actor} after it was freed"
                _report(context, event.op, buffer, fault, _after(freed[buffer]))
            continue
        earlier = uses[buffer].values()
        running = next((u for u in earlier if not finished_before(u.moment, event.moment)), None)
        if buffer in freed:
            _report(context, event.op, buffer, "is freed twice", _after(freed[buffer]))
        elif buffer.owner == "constant":
            _report(context, event.op, buffer, "is freed", "later calls need the constant too")
        elif buffer.owner == "caller" and not buffer.declared_mutable:
            why = "it belongs to the caller, since the program does not declare that it consumes it"
            _report(context, event.op, buffer, "is freed", why)
        elif running:
            fault = f"is freed while {running.actor} may still use it"
            _report(context, event.op, buffer, fault, "the free does not wait for that command")
        else:
            context.results.passed(KIND)
        freed.setdefault(buffer, event)
    for output in trace.outputs.values():
        if isinstance(output, Output) and output.buffer and (free := freed.get(output.buffer)):
            fault = f"is freed and then returned as {output.what}"
            _report(context, free.op, output.buffer, fault, "the caller reads it after the call")
    for dangling in trace.dangling:
        finding = Finding(
            KIND,
            dangling.what,
            "a reference to an object",
            "a null or released reference",
            f"{dangling.op.title} cannot run without it",
            f"{dangling.what} is null, or was already released",
            rule="null-reference",
        )
        context.report(dangling.op, finding, Weight.SUSPECT)


def _after(free: Free) -> str:
    return f"{placed(free.op)} has already freed it, so its memory may hold other data by now"


def _report(context: Context, op: Op, buffer: Storage, fault: str, why: str) -> None:
    size = counted(buffer.size, "byte")
    made = f" at {buffer.op.location}" if buffer.op and buffer.op.location else ""
    subjects = {"caller": f"your {buffer.name}", "constant": buffer.name}
    finding = Finding(
        KIND,
        f"{buffer.name}{made} ({size})",
        "it is not freed" if buffer.owner else "it is freed at most once, after its last use",
        f"it {fault}",
        why,
        f"{subjects.get(buffer.owner or '', f'a buffer of {size}')} {fault}",
        rule="freed-too-early",
    )
    context.report(op, finding, Weight.LATENT)
