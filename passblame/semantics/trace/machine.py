"""The stepper's domain of sizes and identities: calls handlers, and carries unknowns along."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from passblame.semantics.ir import Module, Op
from passblame.semantics.machine import (
    Handler,
    OutOfStepsError,
    Stepper,
    StopError,
    UnsupportedError,
    Value,
)
from passblame.semantics.trace.contents import Opaque, Origin
from passblame.semantics.trace.declared_sizes import (
    DECLARING,
    Declaration,
    declarations,
    misdeclared,
)
from passblame.semantics.trace.device import Device
from passblame.semantics.trace.events import EARLY_TRIPS, Dangling, Gap, Launch, Trace
from passblame.semantics.trace.exports import Exports
from passblame.semantics.trace.readbacks import Readbacks
from passblame.semantics.trace.values import (
    BufferView,
    CommandBuffer,
    Dropped,
    Tensor,
    UnknownValue,
    View,
    Window,
    data_behind,
)

STEP_BUDGET = 150_000
_PURE = ("linalg.", "iree_linalg_ext.", "tensor.", "flow.dispatch.")
_MEMORY = (View, BufferView, Window, CommandBuffer)


@dataclass(frozen=True)
class KernelRun:
    launch: Launch
    origin: Origin
    stores: list[Callable[[], None]] = field(default_factory=list)
    """Applied when the kernel ends, so that its loads see the buffers as they were."""


class Tracer(Stepper):
    def __init__(
        self,
        module: Module,
        handlers: Mapping[str, Handler["Tracer"]],
        fallback: Callable[["Tracer", Op, list[Value]], tuple[Value, ...] | None] | None = None,
        exports: Exports | None = None,
        in_place: bool = True,
        observer: Callable[[Op, list[Value]], None] | None = None,
    ) -> None:
        """`fallback` is asked about an op with no handler, before its results are called unknown.

        `observer` sees each op of the host program with its operands, before it runs.
        """
        super().__init__(STEP_BUDGET)
        self.module, self.handlers, self.fallback = module, handlers, fallback
        self.exports, self.in_place, self.observer = exports, in_place, observer
        self.trace, self.readbacks = Trace(""), Readbacks()
        self.device = Device(self.trace)
        self.globals: dict[str, Value] = {}
        self.kernel: KernelRun | None = None
        self.point: Sequence[int] = ()
        """The position in the iteration space, inside the body of a linalg op."""
        self._most_trips: int | None = None
        self._declared: dict[Op, list[Declaration]] = {}

    def begin(self, trace: Trace, readbacks: Readbacks, most_trips: int | None = None) -> None:
        """Starts on another entry point, with the globals as they are."""
        self.trace = self.device.trace = trace
        self.readbacks = readbacks
        self.steps, self._most_trips = 0, most_trips

    def loop_again(self) -> None:
        self.trace.trips += 1
        if self.trace.trips == EARLY_TRIPS:
            self.trace.opening = self.trace.cut_short()
        if self.trace.trips == self._most_trips:
            raise OutOfStepsError(
                f"a loop used up the budget of {self.budget:,} steps, so elsewhere in the compile "
                f"it was followed for only {self._most_trips:,} trips"
            )
        super().loop_again()

    def evaluate(self, op: Op, arguments: list[Value]) -> Value:
        if self.observer and not self.kernel:
            self.observer(op, arguments)
        results = self.apply(self.handlers.get(op.name), op, arguments, op.name)
        if op.name in DECLARING:
            if op not in self._declared:
                self._declared[op] = declarations(op)
            self.trace.agreements += misdeclared(op, self._declared[op], arguments, results)
        return results

    def apply(
        self, handler: Handler["Tracer"] | None, op: Op, arguments: list[Value], name: str
    ) -> Value:
        """What the handler gives, or unknown results where it cannot be asked or cannot say."""
        kinds = set(map(type, arguments))
        if Dropped in kinds and op.name != "vm.discard.refs":
            self.trace.dangling.append(Dangling(op, f"an operand of {name}"))
            raise StopError(f"{name} is given a reference that was dropped")
        try:
            if handler and (handler.lenient or UnknownValue not in kinds):
                return handler.function(self, op, arguments)
            if not handler and self.fallback:
                results = self.fallback(self, op, arguments)
                if results is not None:
                    return results
        except (UnsupportedError, ArithmeticError) as error:
            return self.skip(op, arguments, f"{name} ({error})")
        inherited = (value.reason for value in arguments if isinstance(value, UnknownValue))
        return self.skip(op, arguments, next(inherited, name))

    def skip(self, op: Op, arguments: Sequence[Value], reason: str) -> tuple[Value, ...]:
        """Gives up on an op: its results are unknown, and so is whatever it may have written."""
        writes = any(isinstance(value, _MEMORY) for value in arguments) or (
            bool(op.regions) and not op.name.startswith(_PURE)
        )
        if self.kernel and (writes or op.regions or op.name.endswith("binding.subspan")):
            raise StopError(reason)
        if writes or any(type_.kind == "tensor" for type_ in op.result_types):
            self.trace.gaps.append(Gap(op, reason))
        if writes:
            self.trace.blind = self.trace.blind or reason
        reads = data_behind(arguments) if self.kernel else ()
        return tuple(
            Tensor.of(type_, type_.shape(), Opaque(reason))
            if type_.kind == "tensor" and type_.bits and not type_.dynamic_count
            else UnknownValue(reason, reads)
            for type_ in op.result_types
        )

    def decide(self, op: Op, condition: Value) -> int:
        """The value that control flow depends on, which has to be known."""
        if isinstance(condition, UnknownValue):
            raise StopError(f"{op.name} depends on {condition.reason}")
        return int(condition)
