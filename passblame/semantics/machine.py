"""The stepper: walks blocks, and hands each op to a domain. It knows no dialect and no value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

from passblame.semantics.ir import Block, Op, ValueId

Value = Any
"""Whatever the domain computes with."""
M = TypeVar("M", bound="Stepper")
F = TypeVar("F", bound=Callable[..., Value])

_MAX_CALL_DEPTH = 2000


class StopError(Exception):
    """The program cannot be followed any further."""


class OutOfStepsError(StopError):
    """A loop used up the step budget."""


class UnsupportedError(StopError):
    """This use of an op is beyond its handler."""


class Jump(NamedTuple):
    """What a branch returns: a block of its region, and that block's arguments."""

    block: int
    arguments: list[Value]


class Exit(NamedTuple):
    """What the terminator of a region returns."""

    op: Op
    values: list[Value]


class Handler(NamedTuple, Generic[M]):
    function: Callable[[M, Op, list[Value]], Value]
    lenient: bool
    """It takes operands that the domain otherwise deals with itself, such as unknown ones."""


class Dialect(dict[str, Handler[M]]):
    def op(self, *names: str, lenient: bool = False) -> Callable[[F], F]:
        """Registers a function from the operands' values to the result, or a tuple of results."""

        def register(function: F) -> F:
            self.update(dict.fromkeys(names, Handler(function, lenient)))
            return function

        return register


class Stepper:
    """A domain says what an op gives, in `evaluate`."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.values: dict[ValueId, Value] = {}
        self.steps = 0
        self._depth = 0

    def evaluate(self, op: Op, arguments: list[Value]) -> Value:
        """The op's result, a tuple of its results, or the `Exit` or `Jump` that it makes."""
        raise NotImplementedError

    @contextmanager
    def frame(self) -> Iterator[None]:
        if self._depth >= _MAX_CALL_DEPTH:
            raise OutOfStepsError(f"calls nest more than {_MAX_CALL_DEPTH:,} deep")
        outer, self.values = self.values, {}
        self._depth += 1
        try:
            yield
        finally:
            self.values = outer
            self._depth -= 1

    def call(self, function: Op, arguments: Sequence[Value]) -> Exit:
        with self.frame():
            return self.run(function.regions[0], arguments)

    def run(self, region: Sequence[Block], arguments: Sequence[Value] = ()) -> Exit:
        """Runs a region until one of its terminators leaves it."""
        position = 0
        while True:
            ending = self.run_block(region[position], arguments)
            if isinstance(ending, Exit):
                return ending
            if ending.block <= position:
                self.loop_again()
            position, arguments = ending

    def run_block(self, block: Block, arguments: Sequence[Value]) -> Exit | Jump:
        self.values.update(zip(block.arguments, arguments, strict=True))
        self.steps += len(block.ops)
        for op in block.ops:
            if (ending := self.step(op)) is not None:
                return ending
        raise StopError(f"{block.ops[-1].name} is not a terminator that passblame knows")

    def step(self, op: Op) -> Exit | Jump | None:
        values = self.values
        result = self.evaluate(op, [values[operand] for operand in op.operands])
        if type(result) is tuple:
            values.update(zip(op.results, result, strict=True))
        elif isinstance(result, (Exit, Jump)):
            return result
        elif op.results:
            (name,) = op.results
            values[name] = result
        return None

    def loop_again(self) -> None:
        """Called at each back edge: straight-line code never runs out of steps."""
        if self.steps > self.budget:
            raise OutOfStepsError(f"a loop used up the budget of {self.budget:,} steps")
