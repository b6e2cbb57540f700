"""Traces a wrong element back: to what leaves it undefined, its first NaN, or what it reads."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from passblame.model.data import parse_values
from passblame.model.values import Explain, Program, Why
from passblame.semantics.ir import Module
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import StopError
from passblame.semantics.values.computing import Way
from passblame.semantics.values.judging import way_for
from passblame.semantics.values.marks import Cause
from passblame.semantics.values.recording import inputs_of, whole_of
from passblame.semantics.values.trials import Trial
from passblame.semantics.values.witness import element_of, place_of

# Following each input takes four executions, so it is done for few inputs and for small programs.
_MOST_INPUTS, _MOST_STEPS, _MOST_ELEMENTS = 4, 150_000, 1 << 22


def explain(trial: Trial, question: Explain) -> Why:
    first, sentences = trial.miss(question.observed).first, []
    if first:
        pair, position = first[0], int(np.argmax(first[1]))
        way = replace(way_for(trial, question.observed), races=False)
        tracer = _Follower(trial, way, pair.number, position)
        name = "the dispatch's result" if trial.group else f"result {pair.number}"
        element = element_of(name, position, pair.shaped.shape)
        with suppress(StopError):
            for clause in tracer.clauses(
                question.before, question.after, not np.isfinite(pair.got.flat[position])
            ):
                sentences.append(f"For {element}: {clause}.")
    return Why(tuple(sentences), _changed_location(trial, question.before, question.after))


class _Follower:
    def __init__(self, trial: Trial, way: Way, number: int, position: int) -> None:
        self._trial, self._way, self._number, self._position = trial, way, number, position
        self._steps = 0

    def clauses(self, before: Program, after: Program, non_finite: bool) -> Iterator[str]:
        cause = self._cause(after, "non-finite" if non_finite else "undefined")
        if cause:
            place = f" at {cause.op.location}" if cause.op and cause.op.location else ""
            yield (
                f"it comes from {cause.op.name}{place}, which {cause.why}"
                if cause.op
                else cause.why
            )
        for number, (name, shape) in enumerate(self._inputs()[:_MOST_INPUTS]):
            if self._steps > _MOST_STEPS or not 0 < math.prod(shape) <= _MOST_ELEMENTS:
                continue
            was, now = (self._read(program, number, shape) for program in (before, after))
            if was != now:
                reads = f"it reads {name} {now}" if now else f"it does not read {name}"
                yield f"{reads}; before the pass it {f'read it {was}' if was else 'did not'}"
                return

    def _mark(self, program: Program, way: Way) -> tuple[int, list[Cause]]:
        computation = self._trial.compute(program, way, marked=True)
        result, machine = computation.results[self._number], computation.machine
        self._steps = max(self._steps, machine.steps)
        marks = result.data.marks if result else None
        mark = 0 if marks is None else int(marks.flat[self._position])
        return mark, [machine.causes.of(mark)] if mark and not way.tags else []

    def _cause(self, program: Program, follows: str) -> Cause | None:
        return next(iter(self._mark(program, replace(self._way, follows=follows))[1]), None)

    def _inputs(self) -> list[tuple[str, Shape]]:
        trial, number = self._trial, self._trial.reference.dispatch
        if number is None:
            data = parse_values(trial.reference.call.inputs, Path.cwd())
            return [(f"input {n}", datum.shape or ()) for n, datum in enumerate(data)]
        named = []
        for window in inputs_of(trial.recorded, number):
            region, shape = whole_of(window)
            own = region.buffer.shape is shape
            named.append(
                (region.buffer.name if own else f"the dispatch's binding {window.binding}", shape)
            )
        return named

    def _read(self, program: Program, number: int, shape: Shape) -> str:
        """The first and the last element of an input that the wrong one depends on."""
        last, first = (
            self._mark(program, replace(self._way, follows="inputs", tags=(number, backwards)))[0]
            for backwards in (False, True)
        )
        if not (first and last):
            return ""
        start, end = place_of(math.prod(shape) - first, shape), place_of(last - 1, shape)
        return f"at {start}" if start == end else f"from {start} to {end}"


def _changed_location(trial: Trial, before: Program, after: Program) -> str | None:
    """The place in the source at which the pass changed the most ops."""

    def ops(program: Program) -> Counter[tuple[str | None, ...]]:
        path = (program.snapshot.path, *program.kernels)[-1]
        module: Module = trial.session.module(path, trial.reference.setting.packed_booleans)
        return Counter(
            (op.location, op.name, *(type_.text for type_ in op.result_types))
            for op in module.top.walk()
            if op.results and not op.name.endswith(("constant", "empty"))
        )

    old, new = ops(before), ops(after)
    places = Counter(key[0] for key in ((old - new) + (new - old)).elements() if key[0])
    return next((place for place, _ in places.most_common(1)), None)
