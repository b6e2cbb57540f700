"""From a verdict towards the fix: a minimal request with the same fault, and what goes with it."""

from collections.abc import Callable, Mapping

from passblame.analysis import Analysis
from passblame.analysis.extras import Extra, Fields, shows_a_fault
from passblame.reduction.handing_over import all_files, as_reduced, request_files
from passblame.reduction.reducing import NotReducedError, Reduction
from passblame.reduction.sweeping import sweep
from passblame.reduction.trials import Tested, Trials
from passblame.render.bundle import Content
from passblame.verdict import Outcome, Verdict

__all__ = ["Reducer", "Trials"]

# A verdict is stored and sent whole at each step, so a module with weights goes only to a file.
_LONGEST_SO_FAR = 1 << 20

Publish = Callable[[Fields, Mapping[str, Content]], None]
"""Takes what has been found so far, so that it outlives whatever stops the work."""


class Reducer:
    def __init__(self, trials: Trials, publish: Publish) -> None:
        self._trials, self._publish = trials, publish
        self._reduced: Tested | None = None

    def extras(self) -> list[Extra]:
        sweeps = [Extra("The sweep", self._sweep)] if self._trials.original.sweep else []
        return [Extra("The reduction", self._reduce), *sweeps]

    def _sweep(self, analysis: Analysis, verdict: Verdict) -> Fields:
        if self._reduced is None:
            return {"notes": (*verdict.notes, "Nothing was swept, since nothing was reduced.")}
        results, summary = sweep(self._trials, self._reduced)
        return {"sweep": results, "sweep_summary": summary}

    def _reduce(self, analysis: Analysis, verdict: Verdict) -> Fields:
        def on_step(trial: Tested) -> None:
            so_far = as_reduced(trial, reduction.start.tree.size, finished=False, checked=False)
            is_light = len(so_far.module) <= _LONGEST_SO_FAR
            self._publish({"reduced": so_far} if is_light else {}, request_files(trial))

        try:
            if not shows_a_fault(verdict) and verdict.outcome is not Outcome.INPUT_AT_FAULT:
                raise NotReducedError("the verdict shows no fault to keep")
            reduction = Reduction(self._trials, analysis, on_step)
            trial = self._reduced = reduction.run()
        except NotReducedError as error:
            fields: Fields = {"notes": (*verdict.notes, f"Nothing was reduced: {error}.")}
            self._publish(fields, {})
            return fields
        size = reduction.start.tree.size
        reduced = as_reduced(trial, size, finished=reduction.finished, checked=True)
        self._publish({"reduced": reduced}, all_files(trial, reduced, verdict))
        return {"reduced": reduced}
