"""Holds the size that a `stream` op declares for a resource against the size that it has.

The op itself rarely needs the number, but later passes bind and copy by it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from passblame.model.checked import Weight
from passblame.semantics.ir import Op
from passblame.semantics.machine import Value
from passblame.semantics.trace.events import SameShape
from passblame.semantics.trace.values import View

_SIZE_FOLLOWS_ITS_RESOURCE = {
    *(f"stream.async.{name}" for name in ("clone", "transfer", "slice", "fill", "update", "copy")),
    *(f"stream.resource.{name}" for name in ("subview", "dealloca", "load", "store")),
    *("stream.async.load", "stream.async.store", "stream.cmd.fill", "stream.cmd.copy"),
}
# Which groups of operands are the resources, their sizes, and the sizes of the results.
_GROUPED = {
    "stream.tensor.dispatch": (1, 2, 4),
    "stream.async.dispatch": (1, 2, 6),
    "stream.async.execute": (0, 1, 2),
    "stream.async.concurrent": (0, 1, 2),
    "stream.cmd.dispatch": (2, 3, None),
    "stream.cmd.execute": (0, 1, None),
}
DECLARING = {*_SIZE_FOLLOWS_ITS_RESOURCE, *_GROUPED, "stream.timepoint.await", "stream.yield"}


def misdeclared(op: Op, args: Sequence[Value], results: Value) -> Iterator[SameShape]:
    for role, resource, size in _declared(op, args, results):
        if isinstance(resource, View) and isinstance(size, int) and size != resource.size:
            what = f"the declaration of {role} of {op.title}"
            why = f"the resource has {resource.size} bytes"
            yield SameShape(op, what, (resource.size,), (size,), why, Weight.SUSPECT)


def _declared(op: Op, args: Sequence[Value], results: Value) -> Iterator[tuple[str, Value, Value]]:
    if op.name in _SIZE_FOLLOWS_ITS_RESOURCE:
        yield from (("an operand", *pair) for pair in pairwise(args))
        return
    if op.name not in _GROUPED:
        half = len(args) // 2
        yield from (("an operand", *pair) for pair in zip(args[:half], args[half:], strict=False))
        return
    groups, (operands, sizes, result_sizes) = op.groups(args), _GROUPED[op.name]
    typed = zip(groups[operands], op.groups(op.operand_types)[operands], strict=True)
    resources = (value for value, type_ in typed if type_.kind != "scalar")
    yield from (("an operand", *pair) for pair in zip(resources, groups[sizes], strict=False))
    if result_sizes is not None:
        pairs = zip(results, groups[result_sizes], strict=False)
        yield from ((f"result {number}", *pair) for number, pair in enumerate(pairs))
