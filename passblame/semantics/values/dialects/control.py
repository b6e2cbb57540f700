"""Control flow: `scf`, `cf`, `func`, and the other dialects' calls and terminators.

Where lanes disagree on a condition, both ways run, each under a mask.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from passblame.semantics.ir import Block, Op
from passblame.semantics.ir.affine import parse_map
from passblame.semantics.machine import Dialect, Exit, Jump, StopError, UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, index, trailing
from passblame.semantics.values.dialects.ukernels import call_ukernel
from passblame.semantics.values.gpu import libraries
from passblame.semantics.values.machine import Executor, Fork

dialect = Dialect[Executor]()


@dialect.op(
    *(f"{name}.return" for name in ("func", "util", "flow", "stream", "hal", "llvm")),
    *(f"{name}.yield" for name in ("scf", "linalg", "tensor", "stream", "vector", "affine")),
    *("scf.condition", "iree_linalg_ext.yield", "iree_codegen.yield", "memref.alloca_scope.return"),
    *("scf.reduce", "scf.reduce.return"),
)
def leave(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Exit(op, args)


@dialect.op("func.call", "util.call", "llvm.call")
def call(machine: Executor, op: Op, args: list[Value]) -> Value:
    name = next(iter(op.references("callee")), None)
    if name is None:
        raise UnsupportedError("passblame cannot execute a call through a pointer")
    callee = machine.kernel.symbol(name) if machine.kernel else machine.module.symbols[name]
    if callee.regions[0]:
        return tuple(machine.call(callee, args).values)
    if name.startswith(libraries.PREFIXES):
        return libraries.call_library(machine, op, name, args)
    return call_ukernel(machine, op, name, args)


@dialect.op("cf.br", "llvm.br")
def branch(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Jump(op.successors[0], args)


@dialect.op("cf.cond_br", "llvm.cond_br")
def conditional_branch(machine: Executor, op: Op, args: list[Value]) -> Value:
    (condition,), *targets = op.groups(args)
    truth = machine.defined(condition) != 0
    taken, other = map(Jump, op.successors, targets)
    agreed = machine.agreed(truth)
    if agreed is None:
        return Fork(0, [(truth, taken), (~truth, other)])
    return taken if agreed else other


@dialect.op("cf.switch", "llvm.switch")
def switch(machine: Executor, op: Op, args: list[Value]) -> Value:
    (flag,), default, operands = op.groups(args)
    sizes, cases, value = (
        op.integers("case_operand_segments"),
        op.integers("case_values"),
        machine.number(flag),
    )
    if value not in cases:
        return Jump(op.successors[0], default)
    case = cases.index(value)
    return Jump(op.successors[case + 1], operands[sum(sizes[:case]) :][: sizes[case]])


@dialect.op("cf.assert")
def assertion(machine: Executor, op: Op, args: list[Value]) -> None:
    """Those in a kernel, or in what will become one, are compiled away."""
    on_the_host = machine.kernel is None and not machine.point
    if on_the_host and machine.agreed(machine.defined(args[0]) != 0) is not True:
        raise StopError(f"the assertion fails: {op.string('msg')}")


@dialect.op("util.unreachable", "util.scf.unreachable", "llvm.unreachable")
def unreachable(machine: Executor, op: Op, args: list[Value]) -> None:
    raise StopError(f"the program aborts at {op.name}")


def _run(
    machine: Executor, region: Sequence[Block], arguments: Sequence[Value] = ()
) -> list[Value]:
    return machine.run(region, arguments).values if region else []


def _merged(
    machine: Executor, mask: Array, chosen: Sequence[Value], others: Sequence[Value]
) -> list[Value]:
    return [machine.merged(mask, *pair) for pair in zip(chosen, others, strict=True)]


@dialect.op("scf.if")
def if_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    # As for a select, a result that an undefined condition chooses is only undefined itself.
    doubt = args[0].marks if op.results and op.type.bits else None
    truth = (machine.defined(args[0]) if doubt is None else args[0].array) != 0
    if (agreed := machine.agreed(truth)) is not None:
        results = _run(machine, op.regions[0 if agreed else 1])
    else:
        with machine.masked(truth):
            chosen = _run(machine, op.regions[0])
        with machine.masked(~truth):
            others = _run(machine, op.regions[1])
        results = _merged(machine, truth, chosen, others)
    if doubt is None:
        return tuple(results)
    return tuple(r.marked(trailing(doubt, r.rank)) if isinstance(r, Data) else r for r in results)


@dialect.op("scf.index_switch")
def index_switch(machine: Executor, op: Op, args: list[Value]) -> Value:
    cases, value = op.integers("cases"), machine.number(args[0])
    return tuple(_run(machine, op.regions[cases.index(value) + 1 if value in cases else 0]))


@dialect.op("scf.execute_region", "memref.alloca_scope")
def execute_region(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(_run(machine, op.regions[0]))


@dialect.op("scf.for")
def for_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    at, stop, step = (machine.defined(bound) for bound in args[:3])
    if machine.agreed(step > 0) is not True:
        raise StopError("scf.for has a step that is not positive")
    carried = args[3:]
    while (agreed := machine.agreed(going := at < stop)) is not False:
        if agreed:
            carried = _run(machine, op.regions[0], [Data(at), *carried])
        else:
            with machine.masked(going):
                results = _run(machine, op.regions[0], [Data(at), *carried])
            carried = _merged(machine, going, results, carried)
        at = at + step
        machine.loop_again()
    return tuple(carried)


@dialect.op("affine.for")
def affine_for(machine: Executor, op: Op, args: list[Value]) -> Value:
    lower, upper, carried = op.groups(args)
    start, stop = (
        pick(parse_map(op.text(f"{name}BoundMap") or "")(machine.numbers(operands)))
        for pick, name, operands in ((max, "lower", lower), (min, "upper", upper))
    )
    for at in range(start, stop, op.integer("step")):
        carried = _run(machine, op.regions[0], [index(at), *carried])
        machine.loop_again()
    return tuple(carried)


@dialect.op("scf.parallel")
def parallel(machine: Executor, op: Op, args: list[Value]) -> Value:
    """In order, so no race between its iterations is seen."""
    *bounds, totals = op.groups(args)
    axes = list(zip(*map(machine.numbers, bounds), strict=True))
    if any(step <= 0 for *_, step in axes):
        raise StopError("scf.parallel has a step that is not positive")
    machine.room_for([len(range(*axis)) for axis in axes])
    for point in product(*(range(*axis) for axis in axes)):
        ending = machine.run(op.regions[0], list(map(index, point)))
        rows = zip(ending.op.regions, totals, ending.values, strict=True)
        totals = [_run(machine, region, pair)[0] for region, *pair in rows]
        machine.loop_again()
    return tuple(totals)


@dialect.op("scf.while")
def while_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    going: Array = np.True_
    results: list[Value] = []
    while True:
        with machine.masked(going) if going.ndim else machine.within(machine.lanes):
            condition, *passed = _run(machine, op.regions[0], args)
            truth = machine.defined(condition) != 0
        results = _merged(machine, going, passed, results) if going.ndim else passed
        agreed = machine.agreed(going & truth)
        if agreed is False:
            return tuple(results)
        going = going if agreed else going & truth
        with machine.masked(going) if going.ndim else machine.within(machine.lanes):
            args = _run(machine, op.regions[1], passed)
        machine.loop_again()
