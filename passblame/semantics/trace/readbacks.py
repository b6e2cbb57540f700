"""Answers the host when it reads tensor data."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace

from passblame.model.scenario import Answer, assumed
from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import from_float, signed, unsigned, wrap
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Contents, Opaque, Provenance
from passblame.semantics.trace.events import Trace
from passblame.semantics.trace.values import UnknownValue


class Readbacks:
    """Data that can be worked out is. The rest comes from the real run, or is assumed.

    `loads` is what each load of the real run returned, in order, and fits the `vm` snapshot alone.
    Evaluating that snapshot turns it into `answers`, one for each distinct value that could not be
    worked out. Those fit any snapshot: a read takes the next one from its own source location.
    """

    def __init__(self, answers: Sequence[Answer] = (), loads: Sequence[int] = ()) -> None:
        self._answers: dict[str | None, deque[Answer]] = {}
        for answer in answers:
            self._answers.setdefault(answer.location, deque()).append(answer)
        self._loads = iter(loads)
        self._known: dict[int, int] = {}
        self._visits: Counter[Op] = Counter()
        self._last: tuple[Provenance, int] | None = None

    def read(self, trace: Trace, op: Op, contents: Contents, type_: Type) -> Value:
        observed = next(self._loads, None)
        if trace.blind:
            return UnknownValue(trace.blind)
        value = contents.value()
        if value is None:
            for run in contents.runs:
                if isinstance(run.source, Opaque):
                    return UnknownValue(run.source.reason)
            if contents.digest not in self._known:
                self._known[contents.digest] = self._answer(trace, op, contents, type_, observed)
            value = self._known[contents.digest]
        return wrap(value, type_.width)

    def _answer(
        self, trace: Trace, op: Op, contents: Contents, type_: Type, observed: int | None
    ) -> int:
        if self._is_upper_half(op, contents):
            if observed is not None:
                lower = trace.answers[-1]
                whole = unsigned(lower.value, 32) | unsigned(observed, 32) << 32
                trace.answers[-1] = replace(lower, value=whole, bits=64)
            return trace.answers[-1].value >> 32
        if observed is not None:
            answer = Answer(unsigned(observed, contents.length), contents.length, op.location)
        elif waiting := self._answers.get(op.location):
            answer = waiting.popleft()
        else:
            answer = self._assumed(op, contents, type_)
            trace.assumed.append(op)
        trace.answers.append(answer)
        # An index is wider in early snapshots than it is in memory.
        return signed(answer.value, answer.bits)

    def _assumed(self, op: Op, contents: Contents, type_: Type) -> Answer:
        value = assumed(self._visits[op])
        self._visits[op] += 1
        # The VM loads floats as integers, so the source has to say what they are.
        element = next((run.source.element for run in contents.runs), None) or type_
        return Answer(from_float(value, element) if element.is_float else value)

    def _is_upper_half(self, op: Op, contents: Contents) -> bool:
        """The VM loads a 64-bit element as two words."""
        last, self._last = self._last, None
        if not op.name.startswith("vm.") or contents.length != 32 or len(contents.runs) != 1:
            return False
        source, offset = contents.runs[0].source, contents.runs[0].offset
        if last == (source, offset):
            return True
        if source.element and source.element.width == 64 and offset % 64 == 0:
            self._last = (source, offset + 32)
        return False
