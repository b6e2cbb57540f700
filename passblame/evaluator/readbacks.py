"""Answers the host when it reads tensor data."""

from collections import Counter
from collections.abc import Sequence

from passblame.evaluator.assumption import assumed
from passblame.evaluator.contents import Contents, Opaque, Source
from passblame.evaluator.trace import Trace
from passblame.evaluator.values import Unknown, Value
from passblame.ir import Op
from passblame.ir.numbers import from_float, unsigned, wrap
from passblame.ir.types import Type


class Readbacks:
    """Data that can be worked out is. The rest comes from the real run, or is assumed.

    `loads` is what each load of the real run returned, in order, and fits the `vm` snapshot alone.
    Evaluating that snapshot turns it into `answers`, one for each distinct value that could not be
    worked out, which fit the other snapshots too.
    """

    def __init__(self, answers: Sequence[int] = (), loads: Sequence[int] = ()) -> None:
        self._answers = answers
        self._loads = iter(loads)
        self._known: dict[int, int] = {}
        self._visits: Counter[Op] = Counter()
        self._last: tuple[Source, int] | None = None

    def read(self, trace: Trace, op: Op, contents: Contents, type_: Type) -> Value:
        observed = next(self._loads, None)
        if trace.blind:
            return Unknown(trace.blind)
        value = contents.value()
        if value is None:
            for run in contents.runs:
                if isinstance(run.source, Opaque):
                    return Unknown(run.source.reason)
            if contents.digest not in self._known:
                self._known[contents.digest] = self._answer(trace, op, contents, type_, observed)
            value = self._known[contents.digest]
        return wrap(value, type_.width)

    def _answer(
        self, trace: Trace, op: Op, contents: Contents, type_: Type, observed: int | None
    ) -> int:
        if self._is_upper_half(op, contents):
            if observed is not None:
                trace.answers[-1] |= unsigned(observed, 32) << 32
            return trace.answers[-1] >> 32
        if observed is not None:
            value = observed
        elif len(trace.answers) < len(self._answers):
            value = self._answers[len(trace.answers)]
        else:
            value = assumed(self._visits[op])
            # The VM loads floats as integers, so the source has to say what they are.
            element = next((run.source.element for run in contents.runs), None) or type_
            value = from_float(value, element) if element.is_float else value
            self._visits[op] += 1
            trace.assumed.append(op)
        trace.answers.append(value if observed is None else unsigned(value, contents.length))
        return value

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
