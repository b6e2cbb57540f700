"""The stepper's domain of real data: lanes, masks, marks and a budget."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from passblame.semantics.ir import Block, Module, Op, ValueId
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import (
    Exit,
    Handler,
    Jump,
    OutOfStepsError,
    Stepper,
    StopError,
    UnsupportedError,
    Value,
)
from passblame.semantics.values.data import Array, Data, choose, holder, trailing
from passblame.semantics.values.halting import Loops
from passblame.semantics.values.marks import Cause, Causes
from passblame.semantics.values.rounding import Rounding

if TYPE_CHECKING:
    from passblame.semantics.values.constants import Constants
    from passblame.semantics.values.launch import Launchable, Running
    from passblame.semantics.values.memory import Buffer
    from passblame.semantics.values.races import Race

T = TypeVar("T")
STEP_BUDGET = 3_000_000
"""A step is one op on small values, which takes some microseconds."""
_ELEMENTS_IN_A_STEP = 1000
_MOST_ELEMENTS = 1 << 29


class Stray(NamedTuple):
    """A write outside a buffer or a tensor."""

    op: Op
    what: str
    """A clause about the op, such as "writes element 8 of a buffer that has 8"."""
    kernel: str


class UndefinedError(StopError):
    """The way through the program depends on an undefined value."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(f"a branch or a size depends on an undefined value ({cause.why})")
        self.cause = cause


class DivergenceError(UnsupportedError):
    """The lanes disagree on a number that has to be the same for all, such as a size."""

    def __init__(self, keys: Array) -> None:
        super().__init__("a size or a buffer differs from one lane to the next")
        self.keys = keys


class Fork(Jump):
    """A branch that the lanes take differently. Each argument is a mask with its own `Jump`."""


@dataclass(frozen=True)
class Lanes:
    shape: Shape = ()
    active: Array = None
    """Which of them run the current op. None for all."""
    workgroup: Array = 0
    """The number of each lane's workgroup."""
    thread: Array = 0
    """The number of each lane's thread in its workgroup."""
    thread_axes: tuple[int, ...] = ()
    """Which axes are a GPU's threads, counted from the outermost as 1."""
    slots: Mapping[str, tuple[Array, int]] = field(default_factory=dict)
    """For memory that has a copy for each `workgroup` or `thread`: each lane's copy, of so many."""


@dataclass(frozen=True)
class Ragged:
    """A tensor whose shape differs between threads, or a pointer whose buffer does.

    Workgroups that disagree start again on their own. Threads have to stay together.
    """

    keys: Array
    """For each lane, which of the parts is its own."""
    parts: Sequence[Value]

    @staticmethod
    def joined(mask: Array, *both: Value) -> "Ragged":
        one, other = (own if isinstance(own, Ragged) else Ragged(0, [own]) for own in both)
        keys = np.where(mask, one.keys, other.keys + len(one.parts))
        return Ragged(keys, [*one.parts, *other.parts])


def _holds_anywhere(where: Array) -> bool:
    """`np.any` takes longer on a scalar than most ops do."""
    return bool(where if type(where) is np.bool_ else np.any(where))


class Executor(Stepper):
    def __init__(
        self,
        module: Module,
        handlers: Mapping[str, Handler["Executor"]],
        constants: "Constants",
        kernels: "Launchable",
        rounding: Rounding,
        in_place: bool = False,
        budget: int = STEP_BUDGET,
    ) -> None:
        super().__init__(budget)
        self.module, self.handlers, self.constants = module, handlers, constants
        self.kernels, self.rounding, self.in_place = kernels, rounding, in_place
        self.lanes = Lanes()
        self.globals: dict[str, Value] = {}
        self.kernel: Running | None = None
        self.point: Sequence[Data] = ()
        """The indices, inside the body of a structured op."""
        self.causes = Causes()
        self.follows: str = "undefined"
        """What marks follow: what is `undefined`, `non-finite` values too, or only `inputs`."""
        self.races: list[Race] | None = None
        """Looked for only where this is a list."""
        self.epoch = 0
        """How many barriers the threads have passed."""
        self.stray: Stray | None = None
        """The first one. No more are looked for."""
        self.journal: dict[Buffer, tuple[Array, Array]] | None = None
        """What the buffers held before the current attempt at some workgroups."""
        self.repeats_indices = False
        """Whether a scatter updated one element twice."""
        self.undistributed = False
        """Whether all of a GPU kernel's threads did the same, for want of ids."""
        self.executed: set[str] = set()
        self._has_ragged = False
        self._escaping: dict[Block, list[ValueId]] = {}

    def evaluate(self, op: Op, arguments: list[Value]) -> Value:
        handler = self.handlers.get(op.name) or self.handlers.get(f"{op.name.split('.')[0]}.*")
        if handler is None:
            raise UnsupportedError(f"passblame cannot execute {op.name}")
        self.executed.add(op.name)
        passes_on = op.name.startswith("scf.") and op.name != "scf.forall"
        try:
            own = self.own(arguments) if self._has_ragged and not passes_on else arguments
            return handler.function(self, op, own)
        except DivergenceError as divergence:
            # Workgroups can start again apart. An op on memory alone need not ask for that.
            apart = self.lanes.thread_axes or not (op.results or op.name == "scf.forall")
            if passes_on or not apart or self.kernel is None:
                raise
            ways = self.in_turn(divergence.keys, lambda: self.evaluate(op, arguments))
            return self._gathered(ways) if op.results else None
        except ArithmeticError as error:
            raise UnsupportedError(f"passblame cannot execute {op.name}: {error}") from None

    def own(self, values: Sequence[Value]) -> list[Value]:
        """What the lanes that run have of these values, if they agree on the shapes."""
        return [v.parts[self.uniform(v.keys)] if type(v) is Ragged else v for v in values]

    def in_turn(self, keys: Array, work: Callable[[], T]) -> list[tuple[Array, T]]:
        """Does the work for each set of lanes that agree on their key, under its mask."""
        ways = []
        for key in np.unique(self.of_active(keys)):
            with self.masked(keys == key):
                ways.append((keys == key, work()))
        return ways

    def _gathered(self, ways: Sequence[tuple[Array, Value]]) -> tuple[Value, ...]:
        rows = [(mask, one if type(one) is tuple else (one,)) for mask, one in ways]
        results = rows[0][1]
        for mask, row in rows[1:]:
            results = tuple(self.merged(mask, *pair) for pair in zip(row, results, strict=True))
        return results

    def spend(self, elements: int) -> None:
        """Called before work on that many elements."""
        self.steps += elements // _ELEMENTS_IN_A_STEP
        if self.steps > self.budget:
            raise OutOfStepsError("executing it takes more work than passblame's budget")

    def loop_again(self) -> None:
        self.spend(0)

    def room_for(self, shape: Sequence[int]) -> None:
        if min(shape, default=0) < 0:
            raise StopError(f"a tensor has the negative size {min(shape)}")
        if math.prod(shape) > _MOST_ELEMENTS:
            raise OutOfStepsError(f"a tensor of {math.prod(shape):,} elements is too large")

    def mark(
        self,
        op: Op | None,
        why: str,
        where: Array = True,
        from_data: bool = True,
        allowed: bool = False,
        stray: int | None = None,
    ) -> Array:
        """The marks of elements that are undefined `where` that holds. None if it holds nowhere."""
        if self.follows == "inputs" or not (where is True or _holds_anywhere(where)):
            return None
        return self.causes.marks(Cause(op, why, from_data, allowed, stray), where)

    def note(self, race: "Race | None") -> None:
        if race and self.races is not None:
            self.races.append(
                replace(race, place=self.kernel.dispatch.place if self.kernel else None)
            )

    def note_stray(self, op: Op, what: str) -> None:
        self.stray = Stray(op, what, self.kernel.name if self.kernel else "")

    def leave_open(self, op: Op, why: str, where: Array) -> Array:
        return self.mark(op, why, where, allowed=True)

    def undefined(self, op: Op, type_: Type, shape: Shape, why: str) -> Data:
        self.room_for(shape)
        nothing = Data(np.broadcast_to(np.zeros((), holder(type_.scalar)), shape), len(shape))
        return nothing.marked(self.mark(op, why, from_data=False))

    def of_active(self, array: Array) -> Array:
        """The numbers of the lanes that run, out of one for each lane."""
        if self.lanes.active is None:
            return np.ravel(array)
        array, active = np.broadcast_arrays(array, self.lanes.active)
        return array[active]

    def defined(self, scalar: Data) -> Array:
        """For a value that decides the way through the program."""
        watched = scalar.marks is not None and self.follows == "undefined"
        if watched and (mark := self.of_active(scalar.marks).max(initial=0)):
            raise UndefinedError(self.causes.of(mark))
        return scalar.array

    def number(self, scalar: Data) -> int:
        return self.uniform(self.defined(scalar))

    def numbers(self, scalars: Sequence[Data]) -> list[int]:
        return [self.number(scalar) for scalar in scalars]

    def uniform(self, array: Array) -> int:
        if type(array) is np.int64 or np.ndim(array) == 0:
            return int(array)
        running = self.of_active(array)
        if (running != running[0]).any():
            raise DivergenceError(array)
        return int(running[0])

    @contextmanager
    def within(self, lanes: Lanes) -> Iterator[None]:
        outer, self.lanes = self.lanes, lanes
        try:
            yield
        finally:
            self.lanes = outer

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """For accesses that cannot race."""
        races, self.races = self.races, None
        try:
            yield
        finally:
            self.races = races

    def inside(self, shape: Sequence[int]) -> "Lanes":
        """The lanes of a new scope of that shape."""
        return replace(self.lanes, shape=(*shape, *self.lanes.shape))

    def narrowed(self, mask: Array) -> Array:
        return mask if self.lanes.active is None else mask & self.lanes.active

    @contextmanager
    def masked(self, mask: Array) -> Iterator[None]:
        with self.within(replace(self.lanes, active=self.narrowed(mask))):
            yield

    def agreed(self, condition: Array) -> bool | None:
        """The condition's value, if it is the same in all lanes that run."""
        if type(condition) is np.bool_ or np.ndim(condition) == 0:
            return bool(condition)
        running = self.of_active(condition)
        return True if running.all() else None if running.any() else False

    def merged(self, mask: Array, chosen: Value, other: Value) -> Value:
        """The one value in the lanes of the mask, and the other in the rest."""
        if chosen is other or other is None:
            return chosen
        if isinstance(chosen, Data) and isinstance(other, Data):
            if chosen.shape == other.shape:
                return choose(trailing(mask, chosen.rank), chosen, other)
        elif Ragged not in (type(chosen), type(other)):
            with suppress(DivergenceError):
                return chosen.merged(self, mask, other)
        if not self.lanes.thread_axes:
            raise DivergenceError(mask)
        self._has_ragged = True
        return Ragged.joined(mask, chosen, other)

    def run(self, region: Sequence[Block], arguments: Sequence[Value] = ()) -> Exit:
        position, loops = 0, None
        while True:
            ending = self.run_block(region[position], arguments)
            if isinstance(ending, Exit):
                return ending
            if isinstance(ending, Fork):
                return self._run_apart(region, ending)
            if ending.block <= position:
                self.loop_again()
            loops = loops or Loops(region)
            loops.heed(position, ending)
            position, arguments = ending

    def _run_apart(self, region: Sequence[Block], fork: Fork) -> Exit:
        """The earliest block that any lane waits at runs first, so that lanes meet again."""
        waiting: dict[int, tuple[Array, list[Value]]] = {}
        left: Exit | None = None
        arrivals = [(self.narrowed(mask), jump) for mask, jump in fork.arguments]
        while True:
            for mask, (position, values) in arrivals:
                if position in waiting:
                    before, others = waiting[position]
                    values = [self.merged(mask, *pair) for pair in zip(values, others, strict=True)]
                    mask = mask | before
                if mask.any():
                    waiting[position] = mask, values
            if not waiting:
                assert left, "every lane leaves in the end"
                return left
            self.loop_again()
            block = region[min(waiting)]
            mask, values = waiting.pop(min(waiting))
            kept = {name: self.values.get(name) for name in self._escapes(region, block)}
            with self.masked(mask):
                ending = self.run_block(block, values)
            for name, old in kept.items() if waiting or left else ():
                self.values[name] = self.merged(mask, self.values[name], old)
            if isinstance(ending, Exit):
                pairs = zip(ending.values, (left or ending).values, strict=True)
                left, arrivals = Exit(ending.op, [self.merged(mask, *pair) for pair in pairs]), []
            else:
                ways = ending.arguments if isinstance(ending, Fork) else [(mask, ending)]
                arrivals = [(mask & way, jump) for way, jump in ways]

    def _escapes(self, region: Sequence[Block], block: Block) -> list[ValueId]:
        """The block's values that other blocks use. Lanes that skip it must keep theirs."""
        if block not in self._escaping:
            users: dict[ValueId, set[Block]] = {}
            for other in region:
                for op in (op for top in other.ops for op in (top, *top.walk())):
                    for name in op.operands:
                        users.setdefault(name, set()).add(other)
            for one in region:
                own = (*one.arguments, *(name for op in one.ops for name in op.results))
                self._escaping[one] = [name for name in own if users.get(name, {one}) != {one}]
        return self._escaping[block]

    def scalars(self, op: Op, arguments: Sequence[Data], region: int = 0) -> list[Data]:
        """Runs a region of the op on tensors of one shape, as a function of their elements."""
        depth = len(self.lanes.shape)
        shape = np.broadcast_shapes(*(argument.shape for argument in arguments))
        with self.within(self.inside(shape)):
            spread = [argument.as_lanes(depth) for argument in arguments]
            results = self.run(op.regions[region], spread).values
        return [result.from_lanes(shape, depth) for result in results]
