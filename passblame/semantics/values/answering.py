"""Answers the questions about values."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from passblame.model import values as asked
from passblame.semantics.machine import OutOfStepsError, StopError, UnsupportedError
from passblame.semantics.session import Session
from passblame.semantics.values import explaining, harness, judging, saving, troubles
from passblame.semantics.values.computing import Way, executor
from passblame.semantics.values.data import Array
from passblame.semantics.values.machine import UndefinedError
from passblame.semantics.values.trials import Miss, Trial, recording, trial
from passblame.semantics.values.witness import other_shape, race_in

# With no real run, the kernels' last snapshots may take this many steps in all.
_STAND_IN_STEPS = 2_000_000


def has_constants(session: Session, question: asked.HasConstants) -> bool:
    machine = executor(session, question.program, asked.Setting(), Way())
    return machine.constants.are_all_there(machine.module)


def execute(session: Session, question: asked.Execute) -> asked.Executed:
    own = trial(session, question.reference)
    try:
        right = own.yardstick.right
        undefined, non_finite = troubles.undefined(own), troubles.non_finite(own)
    except UndefinedError as error:
        return asked.Executed(str(error), undefined=troubles.of_the_way(own, error.cause))
    except StopError as error:
        return asked.Executed(str(error), isinstance(error, UnsupportedError))
    return asked.Executed(
        elements=sum(result.data.array.size for result in right.results if result),
        undefined=undefined,
        non_finite=non_finite,
        repeats_indices=right.machine.repeats_indices,
        steps=right.machine.steps,
    )


def compare(session: Session, question: asked.CompareValues) -> asked.Compared:
    own = trial(session, question.reference)
    try:
        miss = own.miss(question.observed)
    except StopError as error:
        return asked.Compared(reasons=(str(error),))
    counted = _counted(own, miss)
    for number, (right, other) in enumerate(
        zip(own.yardstick.right.results, miss.results, strict=False)
    ):
        if right and other and right.shape != other.shape:
            finding = other_shape(number, right, other, question.reference.call.function)
            return replace(counted, finding=finding, result=number)
    if miss.first is None:
        return counted
    found = replace(counted, finding=own.finding(*miss.first), result=miss.first[0].number)
    if question.to is None:
        return found
    values, slack = saving.as_expected_outputs(own.yardstick, miss.pairs, question.to)
    return replace(found, values=values, slack=slack)


def _counted(own: Trial, miss: Miss) -> asked.Compared:
    right, reasons, compared = own.yardstick.right, [], 0
    paired = {pair.number: pair for pair in miss.pairs}
    for number, result in enumerate(right.results):
        if result is None or number not in paired:
            reasons.append(f"result {number} is not of a shape or a type that can be compared")
            continue
        unsteady, marks = own.yardstick.unsteady(paired[number]), result.data.marks
        undefined: Array = np.False_ if marks is None else marks != 0
        compared += result.data.array.size - int((unsteady | undefined).sum())
        if unsteady.any():
            reasons.append(
                f"rounding could flip {int(unsteady.sum()):,} of the elements of result {number}"
            )
        if undefined.any():
            trouble = troubles.named(right.machine.causes.of(marks.max()))
            some = f"{int(undefined.sum()):,} of the elements of result {number}"
            reasons.append(f"there is no one right value for {some}, since {trouble.clause}")
    total = sum(result.data.array.size for result in right.results if result)
    return asked.Compared(compared, total - compared, tuple(reasons))


def judge(session: Session, question: asked.JudgeValues) -> asked.Seen:
    try:
        return judging.judge(
            trial(session, question.reference), question.observed, question.program
        )
    except StopError as error:
        return asked.Seen(reason=str(error))


def find_race(session: Session, question: asked.FindRace) -> asked.Seen:
    try:
        computation = trial(session, question.reference).compute(question.program, Way(races=True))
    except StopError as error:
        return asked.Seen(reason=str(error))
    return race_in(computation, question.reference.call.function)


def explain(session: Session, question: asked.Explain) -> asked.Why:
    return explaining.explain(trial(session, question.reference), question)


def write_harness(session: Session, question: asked.WriteHarness) -> asked.Harness:
    own = trial(session, question.reference)
    return harness.write_harness(own.group or own.recorded, question.to)


def compare_dispatches(session: Session, question: asked.CompareDispatches) -> asked.Dispatches:
    recorder, observed = recording(session, question.reference), question.observed
    reasons = [f"dispatch {name}: {why}" for name, why in recorder.skipped.items()]
    real = harness.read_harness(recorder.recorded, observed) if isinstance(observed, Path) else None
    compared, steps, sampled, unsupported, wrong = 0, 0, [], [], None
    doubts: list[str] = []
    suspicions: list[str] = []
    kernels, left_out = set(recorder.skipped), set(recorder.skipped)
    for number, one in enumerate(recorder.recorded):
        own, name = Trial(session, replace(question.reference, dispatch=number)), one.call.place[1]
        results = next(real) if real else []
        if not one.outputs or question.executable not in (None, one.call.place[0]):
            continue
        kernels.add(name)
        try:
            if steps > _STAND_IN_STEPS:
                raise OutOfStepsError("the kernels before it used up passblame's budget")
            miss = own.held(results) if real else own.miss(observed)
        except StopError as error:
            reasons.append(f"dispatch {name}: {error}")
            left_out.add(name)
            if own.overran:
                suspicions.append(f"the last IR of {name} did not end within passblame's budget")
            elif isinstance(error, UndefinedError):
                suspicions.append(f"in the last IR of {name}, {error}")
            if isinstance(error, UnsupportedError) and not one.feeds:
                unsupported.append(one.call.place[0])
            continue
        finally:
            steps += 0 if real else own.steps
        compared += 1
        if miss.doubt:
            doubt = f"in the last IR of {name}, {miss.doubt}"
            (suspicions if miss.strays_as_written else doubts).append(doubt)
        if miss.sampled:
            some, total = miss.sampled
            sampled.append(f"{len(some)} of the {total:,} workgroups of {name}")
        in_values = miss.first and own.finding(*miss.first)
        if finding := miss.halt or miss.race or in_values or miss.stray:
            executables = tuple(dict.fromkeys(each.call.place[0] for each in own.group))
            wrong = asked.WrongDispatch(number, executables, finding)
            break
    why, some_of, beyond, unsure = (
        tuple(dict.fromkeys(each)) for each in (reasons, sampled, unsupported, suspicions + doubts)
    )
    counts = len(kernels), len(left_out)
    return asked.Dispatches(
        wrong, compared, why, some_of, *counts, beyond, unsure, bool(suspicions)
    )
