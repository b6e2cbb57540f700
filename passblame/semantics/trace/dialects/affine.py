"""The `affine` dialect's index arithmetic."""

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import parse_map
from passblame.semantics.ir.numbers import wrap
from passblame.semantics.ir.slices import inner_basis, linear
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.trace.machine import Tracer

dialect = Dialect[Tracer]()


@dialect.op("affine.apply", "affine.min", "affine.max")
def apply(machine: Tracer, op: Op, args: list[Value]) -> Value:
    results = parse_map(op.text("map") or "")(args)
    return wrap(max(results) if op.name == "affine.max" else min(results), 64)


@dialect.op("affine.delinearize_index")
def delinearize(machine: Tracer, op: Op, args: list[Value]) -> Value:
    rest, inner = args[0], []
    for extent in reversed(inner_basis(op, args[1:], len(op.results))):
        rest, index = divmod(rest, extent)
        inner.append(index)
    return (rest, *reversed(inner))


@dialect.op("affine.linearize_index")
def linearize(machine: Tracer, op: Op, args: list[Value]) -> Value:
    indices, dynamic = op.groups(args)
    return linear((1, *inner_basis(op, dynamic, len(indices))), indices)
