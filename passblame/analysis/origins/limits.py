"""A limit that a kernel passes. It is the one whose amount in the IR fits the error's numbers."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from passblame.analysis.origins.directives import tile_sizes
from passblame.analysis.origins.inquiry import Account, Inquiry, at
from passblame.analysis.origins.past import Moment, Unmade
from passblame.model.constructs import NO_STACK_FITS, Allocated, Holder, Measure, Resource, Usage
from passblame.model.findings import Finding, Kind
from passblame.sandbox.reader import Reader

# Not the digits of a name, a type or a list.
_NUMBER = re.compile(r"(?<![\w.<\[#-])(?<!, )(\d{3,})(?![\w,\]>])( bytes)?")
# The compiler adds alignment and spills, and counts an index as its target does.
_SLACK = 0.1
_MOST_LISTED = 6


@dataclass(frozen=True)
class Excess:
    """A usage, and the limit that it passes."""

    usage: Usage
    limit: int | None
    """None where the error is that a size has no bound."""
    stated: int | None = None
    """The amount, as the compiler counts it."""

    @property
    def by_dynamic_sizes(self) -> bool:
        return self.limit is None or not _passes(self.usage, self.limit)

    def shows_in(self, other: Usage) -> bool:
        if other.resource is not self.usage.resource:
            return False
        over = self.limit is not None and _passes(other, self.limit)
        return over or (self.by_dynamic_sizes and other.is_dynamic)


def _passes(usage: Usage, limit: int) -> bool:
    # A vector has to stay below its limit, and memory may be full.
    return usage.amount >= limit if usage.resource is Resource.VECTOR else usage.amount > limit


def over_a_limit(inquiry: Inquiry) -> Account | None:
    errors = inquiry.failing.printed.errors
    excess = _identified(inquiry, errors[0].text) if errors else None
    if excess is None:
        return None
    usage, reader = excess.usage, inquiry.reader
    function = usage.holder.function
    maker = inquiry.past.maker(partial(_holder_of, reader, excess))
    until = maker if isinstance(maker, Moment) else inquiry.past.given
    made = _excessive(reader, excess, until.snapshot) or usage
    # Lowered buffers have lost their shapes and their places, which they had when they were made.
    shown = made if made.amount == usage.amount else usage
    largest = made.buffers[0].op
    written = inquiry.past.written_at(
        largest.key.location, largest.holder.location, inquiry.error_location
    )
    finding = finding_of(replace(excess, usage=shown))
    account = Account(
        ops=[buffer.op for buffer in usage.buffers],
        caption=f"This counts towards the {usage.resource}:",
        written=written,
        ending="rejects that",
        findings=(finding,),
        explanation=tuple(tile_sizes(inquiry, until, function)),
    )
    origin = f" for your {at(written)}" if written else ""
    if maker is Unmade.IN_THE_INPUT:
        lead = f"Your input itself asks for too much {usage.resource}"
        return replace(account, lead=lead, remedy=f"Make {largest.title} smaller in your module.")
    if maker is Unmade.UNKNOWN:
        return replace(account, lead=finding.message[0].upper() + finding.message[1:])
    before = _usage(reader, maker.previous.snapshot, usage)
    later = f"Later passes take it to {usage.amount:,} bytes." if shown is not made else None
    return replace(
        account,
        maker=maker,
        made=buffers_of(made),
        lead=_deed(excess, before, made) + origin + _over(excess),
        brief=_deed(excess, before, made),
        explanation=tuple(filter(None, (later, *account.explanation))),
    )


def _identified(inquiry: Inquiry, text: str) -> Excess | None:
    usages = inquiry.reader.ask(Measure(inquiry.given, inquiry.step.scope.address))
    named = [usage for usage in usages if f"'{usage.holder.function}'" in text]
    usages = named or usages
    subject = inquiry.subject and inquiry.subject[1]
    numbers = sorted((int(number), bool(unit)) for number, unit in _NUMBER.findall(text))
    if not numbers:
        dynamic = (u for u in usages for b in u.buffers if subject and b.op == subject.op)
        return next((Excess(u, None) for u in dynamic if u.is_dynamic), None)
    (limit, in_bytes), (stated, _) = numbers[0], numbers[-1]
    memories = [usage for usage in usages if usage.resource is not Resource.VECTOR]
    for usage in sorted(memories, key=lambda usage: abs(usage.amount - stated)):
        if abs(usage.amount - stated) <= _SLACK * stated:
            if limit < stated and _passes(usage, limit):
                return Excess(usage, limit, stated)
            if usage.amount > NO_STACK_FITS:
                return Excess(usage, NO_STACK_FITS)
    if not in_bytes:
        return None
    if subject:
        vectors = (usage for usage in usages if usage.resource is Resource.VECTOR)
        return next((Excess(usage, limit) for usage in vectors if _passes(usage, limit)), None)
    # The compiler's own sum can overflow, or take in the bounds of dynamic sizes.
    over = [usage for usage in memories if _passes(usage, limit) or usage.is_dynamic]
    return Excess(over[0], limit, stated if stated > limit else None) if len(over) == 1 else None


def _excessive(reader: Reader, excess: Excess, path: Path) -> Usage | None:
    usages = reader.ask(Measure(path, (), excess.usage.holder.function))
    return next(filter(excess.shows_in, usages), None)


def _holder_of(reader: Reader, excess: Excess, path: Path) -> Holder | None:
    usage = _excessive(reader, excess, path)
    return usage.holder if usage else None


def _usage(reader: Reader, path: Path, like: Usage) -> Usage | None:
    usages = reader.ask(Measure(path, (), like.holder.function))
    return next((usage for usage in usages if usage.resource is like.resource), None)


def _deed(excess: Excess, before: Usage | None, after: Usage) -> str:
    largest, resource = after.buffers[0], after.resource
    if excess.by_dynamic_sizes and largest.size is None:
        place = "on the stack" if resource is Resource.STACK else f"in {resource}"
        return f"allocates a {_shape(largest)} of dynamic size {place}"
    if resource is Resource.VECTOR:
        return f"makes a {largest.type} of {after.amount:,} bytes"
    if before and before.amount:
        return f"raises the {resource} from {before.amount:,} to {after.amount:,} bytes"
    return f"allocates {after.amount:,} bytes of {resource}"


def _over(excess: Excess) -> str:
    if excess.limit == NO_STACK_FITS:
        return ", more than any device has"
    return f", over the limit of {excess.limit:,}" if excess.limit else ""


def finding_of(excess: Excess) -> Finding:
    usage, op = excess.usage, excess.usage.buffers[0].op
    where = f"the {usage.resource} of " + (f"@{op.holder.function}" if op.holder.function else "IR")
    amount = excess.stated or (None if excess.by_dynamic_sizes else usage.amount)
    size = f"is {amount:,} bytes" if amount else "depends on a dynamic size"
    return Finding(
        Kind.RESOURCE_LIMIT,
        where,
        expected=excess.limit or "a size with a known bound",
        observed=amount or "a dynamic size",
        derivation=buffers_of(usage),
        message=f"{where} {size}{_over(excess)}",
        unit="bytes",
        op=op.title,
        location=op.key.location,
        rule=usage.resource.rule,
        dispatch=op.holder.function if op.holder.executable else None,
    )


def buffers_of(usage: Usage) -> str:
    buffers = usage.buffers[:1] if usage.resource is Resource.VECTOR else usage.buffers
    kinds = Counter(map(_described, buffers))
    parts = [text if n == 1 else f"{n} times {text}" for text, n in kinds.items()]
    more = sum(list(kinds.values())[_MOST_LISTED:])
    return " + ".join([*parts[:_MOST_LISTED], *([f"{more} smaller ones"] if more else [])])


def _described(buffer: Allocated) -> str:
    return f"{_shape(buffer)} ({'dynamic' if buffer.size is None else f'{buffer.size:,} bytes'})"


def _shape(buffer: Allocated) -> str:
    """Its type without the memory space."""
    return re.sub(r", #\w+\.\w+<\w+>>$", ">", buffer.type)
