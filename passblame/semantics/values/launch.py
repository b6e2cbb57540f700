"""Finds the kernel behind a dispatch, and runs it on its bindings."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from passblame.semantics.ir import Block, Op
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import StopError, UnsupportedError, Value
from passblame.semantics.trace.exports import Kernel
from passblame.semantics.trace.tiles.body import Body
from passblame.semantics.trace.tiles.counts import chosen, count_of
from passblame.semantics.trace.tiles.point import Given, UnknownError
from passblame.semantics.values.data import Array, Data, index, stored
from passblame.semantics.values.gpu.stages import Threading, stage_of
from passblame.semantics.values.gpu.threads import as_threads
from passblame.semantics.values.halting import HaltError, heed_status
from passblame.semantics.values.machine import Executor, Lanes
from passblame.semantics.values.memory import Buffer, MemRef, Pointer, Region
from passblame.semantics.values.workgroups import as_workgroups, side_by_side

Place = tuple[str, str]
"""The names of an executable and of an export."""
_FUNCTIONS = ("func.func", "llvm.func", "spirv.func")


@dataclass(frozen=True)
class Form:
    """A kernel at some point of its translation."""

    kernel: Kernel
    siblings: Mapping[str, Kernel]
    """The exports of its variant."""
    function: Op | None = None
    """Its body, if that is not the one beside the export."""

    @cached_property
    def symbols(self) -> dict[str, Op]:
        modules = (op for op in self.kernel.container.children if op.name.endswith(".module"))
        outer = [op for module in modules for op in module.children]
        inner = (op for module in outer if module.name == "spirv.module" for op in module.children)
        return {op.symbol: op for op in (*outer, *inner) if op.symbol}

    @cached_property
    def entry(self) -> Op:
        name = next(iter(self.kernel.export.references("function_ref")), self.kernel.name)
        entry = self.function or self.symbols.get(name)
        if entry is None or entry.name not in _FUNCTIONS or not entry.regions[0]:
            raise UnsupportedError(
                f"the kernel {self.kernel.name} is in no form that can be executed"
            )
        return entry

    @cached_property
    def uses_ids(self) -> bool:
        ids = (op.name.endswith((".workgroup.id", "gpu.block_id")) for op in self.entry.walk())
        return self.entry.name != "func.func" or any(ids)

    @cached_property
    def stage(self) -> Threading | None:
        return stage_of(self.kernel, self.entry)


@dataclass(frozen=True)
class Dispatch:
    op: Op
    place: Place
    bindings: Sequence[Region]
    constants: Sequence[Data]
    workload: Sequence[int]


@dataclass
class Launchable:
    forms: Mapping[Place, Form]
    only: Callable[[Place, int, int], Array] | None = None
    """Given how many workgroups a kernel has, and threads in each, which of them to run."""
    around: Callable[[Executor, Dispatch, Callable[[], "Running"]], object] | None = None
    """Called in place of each dispatch, with a function that makes it."""


@dataclass
class Running:
    """The dispatch that is under way."""

    dispatch: Dispatch
    form: Form | None
    count: Sequence[int] = (1, 1, 1)
    ids: Sequence[Data] = ()
    windows: list[tuple[int, MemRef, bool]] = field(default_factory=list)
    """The parts of bindings that it has opened, each with whether it may be written."""
    written: set[Buffer] = field(default_factory=set)
    globals: dict[str, Value] = field(default_factory=dict)
    copies: list[list[Callable[[], None]]] = field(default_factory=lambda: [[]])
    """What finishes each copy that is under way, in groups, oldest first."""

    @property
    def stage(self) -> Threading | None:
        return self.form.stage if self.form else None

    def push_constants(self, op: Op) -> Region:
        word = op.module.parse_type("i32").scalar
        words = np.array([stored(np.asarray(c.array), word) for c in self.dispatch.constants], "i4")
        return Region.over(words.view(np.uint8), "the push constants", constant=True)

    @property
    def name(self) -> str:
        return self.dispatch.place[1]

    def symbol(self, name: str) -> Op:
        if self.form is None or name not in self.form.symbols:
            raise UnsupportedError(f"the kernel's module has no @{name}")
        return self.form.symbols[name]

    def binding(self, number: int) -> Region:
        if number >= len(self.dispatch.bindings):
            raise StopError(f"the dispatch of {self.name} has no binding {number}")
        return self.dispatch.bindings[number]


@dataclass(frozen=True)
class Binding:
    """A kernel's argument, before it has a shape."""

    number: int


def running(machine: Executor) -> Running:
    if machine.kernel is None:
        raise StopError("a kernel's op is outside any kernel")
    return machine.kernel


def open_window(
    machine: Executor, number: int, offset: Data, type_: Type, dims: Sequence[Data], writable: bool
) -> MemRef:
    kernel = running(machine)
    region = kernel.binding(number)
    sizes = type_.shape(machine.defined(dim) for dim in dims)
    window = MemRef.dense(Pointer(region).plus(offset, 8), type_, sizes)
    kernel.windows.append((number, window, writable))
    if writable:
        kernel.written.add(region.buffer)
    return window


def numbers_to_run(machine: Executor, total: int) -> Array:
    if machine.kernels.only and machine.kernel and "workgroup" not in machine.lanes.slots:
        threads = machine.kernel.stage.threads if machine.kernel.stage else 1
        return machine.kernels.only(machine.kernel.dispatch.place, total, threads)
    machine.room_for([total])
    return np.arange(total)


def dispatch(
    machine: Executor,
    call: Dispatch,
    body: Sequence[Block] | None = None,
    count: Sequence[int] = (1, 1, 1),
) -> None:
    """`body` and `count` are for a kernel that has not been outlined yet."""

    def make() -> Running:
        kernel = Running(call, None, count) if body else _prepared(machine, call)
        machine.kernel = kernel
        try:
            with machine.within(Lanes()):
                _run(machine, kernel, body)
        except HaltError as error:
            error.kernel = kernel.name
            raise
        finally:
            machine.kernel = None
            for region in call.bindings:
                region.buffer.watch = None
        return kernel

    if machine.kernels.around and not body:
        machine.kernels.around(machine, call, make)
    else:
        make()


def _prepared(machine: Executor, call: Dispatch) -> Running:
    form = machine.kernels.forms.get(call.place)
    if form is None:
        raise UnsupportedError(f"the IR has no kernel {call.place[1]}")
    words = [int(c.array) if c.array.dtype.kind == "i" else None for c in call.constants]
    given = Given(words, call.workload)
    try:
        if len(form.kernel.export.regions) > 1:
            name = chosen(dict(form.siblings), form.kernel.name, given).name
            form = machine.kernels.forms[call.place[0], name]
        if not form.uses_ids:
            return Running(call, form)
        body = Body(form.entry.regions[0]) if form.entry.name == "func.func" else None
        count = count_of(form.kernel, body, given)
    except UnknownError as error:
        raise UnsupportedError(f"the workgroup count of {call.place[1]}: {error}") from None
    if count is None:
        raise UnsupportedError(f"the workgroup count of {call.place[1]} is not decided yet")
    return Running(call, form, count)


def _run(machine: Executor, kernel: Running, body: Sequence[Block] | None) -> None:
    region = body or (kernel.form.entry.regions[0] if kernel.form else [])

    def workgroups(numbers: Array) -> None:
        x, y, _ = kernel.count
        kernel.ids = [index(numbers % x), index(numbers // x % y), index(numbers // (x * y))]
        if total > 1:
            as_workgroups(machine, numbers, total)
        if kernel.form and kernel.form.entry.name == "llvm.func":
            arguments = machine.handlers["llvm.func"].function(machine, kernel.form.entry, [])
        else:
            arguments = _arguments(machine, kernel, region[0].argument_types)
        stage = kernel.stage
        lanes = as_threads(machine, stage.threads) if stage and stage.per_thread else machine.lanes
        machine.undistributed |= bool(stage and stage.is_undistributed)
        # What another group of workgroups left behind has other lanes.
        with machine.frame(), machine.within(lanes):
            heed_status(machine.run(region, arguments))

    total = math.prod(kernel.count)
    if total == 1:
        workgroups(np.int64(0))
    elif total > 1:
        side_by_side(machine, numbers_to_run(machine, total), workgroups)


def _arguments(machine: Executor, kernel: Running, types: Sequence[Type]) -> list[Value]:
    is_binding = [t.kind == "dispatch" or t.text == "!stream.binding" for t in types]
    counts = (sum(is_binding), len(types) - sum(is_binding))
    if types and counts != (len(kernel.dispatch.bindings), len(kernel.dispatch.constants)):
        raise StopError(f"the dispatch does not match the arguments of {kernel.name}")
    numbers, constants = iter(range(counts[0])), iter(kernel.dispatch.constants)
    return [Binding(next(numbers)) if binding else next(constants) for binding in is_binding]
