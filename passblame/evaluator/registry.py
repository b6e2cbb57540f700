"""Ties op names to the functions that evaluate them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from passblame.evaluator.values import Value
from passblame.ir import Op

if TYPE_CHECKING:
    from passblame.evaluator.machine import Machine

Function = Callable[["Machine", Op, list[Value]], Value]
F = TypeVar("F", bound=Function)


class Handler(NamedTuple):
    function: Function
    lenient: bool


class Dialect(dict[str, Handler]):
    def op(self, *names: str, lenient: bool = False) -> Callable[[F], F]:
        """Registers a function from the operands' values to the result, or a tuple of results.

        It is called with an unknown operand only if it is `lenient`.
        """

        def register(function: F) -> F:
            self.update(dict.fromkeys(names, Handler(function, lenient)))
            return function

        return register


class Jump(NamedTuple):
    """What a branch returns: a block of its region, and that block's arguments."""

    block: int
    arguments: list[Value]


class Exit(NamedTuple):
    """What the terminator of a region returns."""

    op: Op
    values: list[Value]


class StopError(Exception):
    """Evaluation cannot go on."""


class OutOfStepsError(StopError):
    """A loop used up the step budget."""


class UnsupportedError(Exception):
    """This use of an op is beyond its handler. The op's results are unknown."""
