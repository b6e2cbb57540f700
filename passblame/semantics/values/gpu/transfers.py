"""Accesses that are not plain loads and stores: atomic updates, and copies that finish later."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from passblame.model.elements import Element
from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, boolean, choose, index, unsigned, wrapped
from passblame.semantics.values.dialects.llvm_memory import Aggregate
from passblame.semantics.values.indexing import grid
from passblame.semantics.values.launch import running
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Pointer
from passblame.semantics.values.reductions import COMBINERS

dialect = Dialect[Executor]()


def _atomically(
    machine: Executor, op: Op, at: Pointer, element: Element, update: Callable[[Data], Data]
) -> Data:
    """Lanes that update one element take turns. Gives what each of them found there."""
    lanes, bits = machine.lanes, element.stored_bits()
    waiting = np.broadcast_to(True if lanes.active is None else lanes.active, lanes.shape).copy()
    places = np.broadcast_to(memory.places_of(machine, at, bits)[0], lanes.shape)
    found = None
    with machine.unwatched():
        while waiting.any():
            turn = np.zeros(lanes.shape, bool)
            firsts = np.unique(places[waiting], return_index=True)[1]
            turn.flat[np.flatnonzero(waiting)[firsts]] = True
            with machine.within(replace(lanes, active=turn)):
                old = memory.load(machine, op, at, element, bits)
                memory.store(machine, op, at, update(old), element, bits)
            found, waiting = old if found is None else choose(turn, old, found), waiting & ~turn
            machine.steps += 4
            machine.loop_again()
    assert found
    return found


_UPDATES = {"_and": "and", "_or": "or", "_xor": "xor", "max": "smax", "min": "smin"}
_UPDATES |= {"maxs": "smax", "mins": "smin", "maxu": "umax", "minu": "umin", "iadd": "add"}
_LLVM_KINDS = "xchg add sub _and nand _or _xor max min umax umin fadd fsub fmax fmin"


def _updated(machine: Executor, op: Op, at: Pointer, value: Data, kind: str) -> Data:
    element, combiner = op.type.scalar, COMBINERS.get(_UPDATES.get(kind, kind))
    if op.type.dims or not (combiner or kind in ("assign", "xchg", "exchange")):
        raise UnsupportedError(f"passblame cannot execute {op.name} of the kind {kind}")

    def update(old: Data) -> Data:
        if combiner is None:
            return value
        both: list[Array] = [old.array, value.array]
        both = [unsigned(one, element) for one in both] if combiner.is_unsigned else both
        new = combiner.function(*both)
        new = machine.rounding.result(new, element) if op.type.is_float else wrapped(new, element)
        # Masks clear and set a part of a word, whatever the rest of it holds.
        spoilt = None if kind.strip("_i") in ("and", "or") else old.marks
        return Data(new, 0, spoilt).marked(value.marks)

    return _atomically(machine, op, at, element, update)


@dialect.op("memref.atomic_rmw")
def memref_update(machine: Executor, op: Op, args: list[Value]) -> Value:
    named = re.search(r"atomic_rmw (\w+)", op.raw.get_asm(use_local_scope=True))
    return _updated(machine, op, args[1].pointer(args[2:]), args[0], named[1] if named else "?")


@dialect.op("llvm.atomicrmw")
def llvm_update(machine: Executor, op: Op, args: list[Value]) -> Value:
    kinds, number = _LLVM_KINDS.split(), op.integer("bin_op")
    return _updated(machine, op, args[0], args[1], kinds[number] if number < len(kinds) else "?")


@dialect.op(
    *(f"spirv.Atomic{name}" for name in ("And", "Or", "Xor", "IAdd", "Exchange")),
    *(f"spirv.Atomic{sign}{name}" for sign in "SU" for name in ("Max", "Min")),
)
def spirv_update(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _updated(machine, op, args[0], args[1], op.name.removeprefix("spirv.Atomic").lower())


@dialect.op("llvm.cmpxchg")
def compare_and_swap(machine: Executor, op: Op, args: list[Value]) -> Value:
    at, expected, new = args
    element = op.operand_types[1].scalar
    old = _atomically(
        machine, op, at, element, lambda old: choose(old.array == expected.array, new, old)
    )
    return Aggregate({0: old, 1: Data(boolean(old.array == expected.array))})


def _start_copy(
    machine: Executor, op: Op, target: Pointer, source: Pointer, size: int, given: Array
) -> None:
    """Of `size` bytes, those beyond the `given` ones are zero. Until a wait, all are undefined."""
    byte, (steps,), lanes = op.module.parse_type("i8"), grid([size]), machine.lanes
    keep, at = steps.array < np.asarray(given)[..., None], target.plus(steps, 8)
    read = memory.load(machine, op, source.plus(steps, 8), byte.scalar, 8, keep)
    data = choose(keep, read, Data(np.zeros(size, np.int8), 1))
    early = machine.undefined(op, byte, (size,), "starts a copy that nothing has waited for")
    memory.store(machine, op, at, early, byte.scalar, 8)

    def finish() -> None:
        with machine.within(lanes):
            memory.store(machine, op, at, data, byte.scalar, 8)

    running(machine).copies[-1].append(finish)


@dialect.op("nvgpu.device_async_copy")
def start_copy(machine: Executor, op: Op, args: list[Value]) -> Value:
    (target,), to, (source,), start, given = op.groups(args)
    count, bits = op.integer("dstElements"), target.type.bits
    given_bytes = machine.defined(given[0] if given else index(count)) * bits // 8
    at = target.pointer(to), source.pointer(start)
    _start_copy(machine, op, *at, count * bits // 8, given_bytes)


@dialect.op("nvvm.cp.async.shared.global")
def nvvm_start_copy(machine: Executor, op: Op, args: list[Value]) -> None:
    size = op.integer("size")
    _start_copy(machine, op, args[0], args[1], size, machine.defined(args[2]) if args[2:] else size)


@dialect.op("nvgpu.device_async_create_group", "nvvm.cp.async.commit.group")
def commit(machine: Executor, op: Op, args: list[Value]) -> None:
    running(machine).copies.append([])


@dialect.op("nvgpu.device_async_wait", "nvvm.cp.async.wait.group")
def wait(machine: Executor, op: Op, args: list[Value]) -> None:
    """All but the latest few groups finish. The last list is the group that is still open."""
    left, copies = sum(op.integers("numGroups") or op.integers("n")), running(machine).copies
    while len(copies) > left + 1:
        for finish in copies.pop(0):
            finish()
