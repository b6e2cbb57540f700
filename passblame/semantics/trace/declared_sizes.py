"""Holds the size that a `stream` op declares for a resource against the size that it has.

The op itself rarely needs the number, but later passes bind and copy by it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passblame.model.checked import Weight
from passblame.semantics.ir import Op
from passblame.semantics.machine import Value
from passblame.semantics.trace.events import SameShape
from passblame.semantics.trace.values import View


def _ops(prefix: str, names: str) -> set[str]:
    return {f"stream.{prefix}.{name}" for name in names.split()}


_SIZE_FOLLOWS_ITS_RESOURCE = {
    *_ops("async", "barrier cast clone copy fill load slice store transfer update"),
    *_ops("resource", "dealloca load store subview"),
    *_ops("cmd", "copy discard fill flush invalidate"),
    "stream.timepoint.barrier",
}
_SIZE_FOLLOWS_THE_DIMS = _ops("tensor", "clone encode fill load slice store update")
# Which groups of operands are the resources, their sizes, and the sizes of the results.
_GROUPED = {
    "stream.tensor.dispatch": (1, 2, 4),
    "stream.async.dispatch": (1, 2, 6),
    "stream.async.execute": (0, 1, 2),
    "stream.async.concurrent": (0, 1, 2),
    "stream.cmd.dispatch": (2, 3, None),
    "stream.cmd.execute": (0, 1, None),
}
_IN_TWO_HALVES = {"stream.timepoint.await", "stream.yield"}
DECLARING = {*_SIZE_FOLLOWS_ITS_RESOURCE, *_SIZE_FOLLOWS_THE_DIMS, *_GROUPED, *_IN_TWO_HALVES}


class Declaration(NamedTuple):
    role: str
    resource: int
    """Its position among the operands, and then the results."""
    size: int
    """Its position among the operands."""


def declarations(op: Op) -> list[Declaration]:
    places, types = range(len(op.operands)), op.operand_types
    result_sizes: Sequence[int] = ()
    if op.name in _SIZE_FOLLOWS_ITS_RESOURCE:
        resources, sizes = [*places[:-1]], [*places[1:]]
    elif op.name in _SIZE_FOLLOWS_THE_DIMS:
        groups, starts = op.groups(places), (0, 4) if op.name == "stream.tensor.update" else (0,)
        resources, sizes = ([groups[start + far][0] for start in starts] for far in (0, 2))
    elif op.name in _GROUPED:
        groups, (operands, theirs, of_results) = op.groups(places), _GROUPED[op.name]
        resources = [place for place in groups[operands] if types[place].kind != "scalar"]
        sizes, result_sizes = groups[theirs], () if of_results is None else groups[of_results]
    else:
        resources, sizes = [*places[: len(places) // 2]], [*places[len(places) // 2 :]]
    return [
        *(Declaration("an operand", *pair) for pair in zip(resources, sizes, strict=False)),
        *(
            Declaration(f"result {number}", len(places) + number, size)
            for number, size in enumerate(result_sizes[: len(op.results)])
        ),
    ]


def misdeclared(
    op: Op, declared: Sequence[Declaration], args: Sequence[Value], results: Value
) -> Iterator[SameShape]:
    values = (*args, *results) if type(results) is tuple else (*args, results)
    for role, at, size_at in declared:
        resource, size = values[at], args[size_at]
        if isinstance(resource, View) and isinstance(size, int) and size != resource.size:
            what = f"the declaration of {role} of {op.title}"
            why = f"the resource has {resource.size} bytes"
            yield SameShape(op, what, (resource.size,), (size,), why, Weight.SUSPECT)
