"""The interpreter: walks blocks, calls each op's handler, and carries unknowns along."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from passblame.evaluator.contents import Opaque, Origin
from passblame.evaluator.device import Device
from passblame.evaluator.exports import Exports
from passblame.evaluator.readbacks import Readbacks
from passblame.evaluator.registry import (
    Exit,
    Handler,
    Jump,
    OutOfStepsError,
    StopError,
    UnsupportedError,
)
from passblame.evaluator.trace import Dangling, Gap, Launch, Trace
from passblame.evaluator.values import (
    BufferView,
    CommandBuffer,
    Dropped,
    Tensor,
    Unknown,
    Value,
    View,
    Window,
    data_behind,
)
from passblame.ir import Block, Module, Op, ValueId

STEP_BUDGET = 150_000
_MAX_CALL_DEPTH = 200
_PURE = ("linalg.", "iree_linalg_ext.", "tensor.", "flow.dispatch.")
_MEMORY = (View, BufferView, Window, CommandBuffer)


@dataclass(frozen=True)
class KernelRun:
    launch: Launch
    origin: Origin
    stores: list[Callable[[], None]] = field(default_factory=list)
    """Applied when the kernel ends, so that its loads see the buffers as they were."""


@dataclass(eq=False)
class Machine:
    module: Module
    handlers: Mapping[str, Handler]
    fallback: Callable[["Machine", Op, list[Value]], tuple[Value, ...] | None] | None = None
    """Asked about an op with no handler, before its results are called unknown."""
    exports: Exports | None = None
    in_place: bool = True
    """Whether tied operands are updated in place, as they are from copy-on-write on."""
    observer: Callable[[Op, list[Value]], None] | None = None
    """Sees each op of the host program with its operands, before it runs."""

    trace: Trace = field(default_factory=lambda: Trace(""))
    readbacks: Readbacks = field(default_factory=Readbacks)
    values: dict[ValueId, Value] = field(default_factory=dict)
    globals: dict[str, Value] = field(default_factory=dict)
    kernel: KernelRun | None = None
    point: Sequence[int] = ()
    """The position in the iteration space, inside the body of a linalg op."""
    steps: int = 0
    depth: int = 0

    def __post_init__(self) -> None:
        self.device = Device(self.trace)

    def begin(self, trace: Trace, readbacks: Readbacks) -> None:
        """Starts on another entry point, with the globals as they are."""
        self.trace = self.device.trace = trace
        self.readbacks = readbacks
        self.steps = 0

    @contextmanager
    def frame(self) -> Iterator[None]:
        if self.depth >= _MAX_CALL_DEPTH:
            raise OutOfStepsError(f"calls nest more than {_MAX_CALL_DEPTH} deep")
        outer, self.values = self.values, {}
        self.depth += 1
        try:
            yield
        finally:
            self.values = outer
            self.depth -= 1

    def call(self, function: Op, arguments: Sequence[Value]) -> Exit:
        with self.frame():
            return self.run(function.regions[0], arguments)

    def run(self, region: Sequence[Block], arguments: Sequence[Value] = ()) -> Exit:
        """Runs a region until one of its terminators leaves it."""
        position = 0
        while True:
            block = region[position]
            self.values.update(zip(block.arguments, arguments, strict=True))
            ending = self._run_block(block)
            if isinstance(ending, Exit):
                return ending
            if ending.block <= position:
                self.loop_again()
            position, arguments = ending

    def loop_again(self) -> None:
        """Called at each back edge: straight-line code never runs out of steps."""
        if self.steps > STEP_BUDGET:
            raise OutOfStepsError(f"a loop used up the budget of {STEP_BUDGET:,} steps")

    def _run_block(self, block: Block) -> Exit | Jump:
        self.steps += len(block.ops)
        for op in block.ops:
            if (ending := self.step(op)) is not None:
                return ending
        raise StopError(f"{block.ops[-1].name} is not a terminator that passblame knows")

    def step(self, op: Op) -> Exit | Jump | None:
        values = self.values
        arguments = [values[operand] for operand in op.operands]
        if self.observer and not self.kernel:
            self.observer(op, arguments)
        result = self.apply(self.handlers.get(op.name), op, arguments, op.name)
        if type(result) is tuple:
            values.update(zip(op.results, result, strict=True))
        elif isinstance(result, Exit | Jump):
            return result
        elif op.results:
            (name,) = op.results
            values[name] = result
        return None

    def apply(self, handler: Handler | None, op: Op, arguments: list[Value], name: str) -> Value:
        """What the handler gives, or unknown results where it cannot be asked or cannot say."""
        kinds = set(map(type, arguments))
        if Dropped in kinds and op.name != "vm.discard.refs":
            self.trace.dangling.append(Dangling(op, f"an operand of {name}"))
            raise StopError(f"{name} is given a reference that was dropped")
        try:
            if handler and (handler.lenient or Unknown not in kinds):
                return handler.function(self, op, arguments)
            if not handler and self.fallback:
                results = self.fallback(self, op, arguments)
                if results is not None:
                    return results
        except (UnsupportedError, ArithmeticError) as error:
            return self.skip(op, arguments, f"{name} ({error})")
        inherited = (value.reason for value in arguments if isinstance(value, Unknown))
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
            else Unknown(reason, reads)
            for type_ in op.result_types
        )

    def decide(self, op: Op, condition: Value) -> int:
        """The value that control flow depends on, which has to be known."""
        if isinstance(condition, Unknown):
            raise StopError(f"{op.name} depends on {condition.reason}")
        return int(condition)
