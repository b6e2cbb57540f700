"""From a verdict towards the fix: a minimal request with the same fault."""

from collections.abc import Callable, Mapping

from passblame.analysis import Analysis
from passblame.analysis.extras import Extra, Fields, shows_a_fault
from passblame.reduction.reducing import NotReducedError, Reduction
from passblame.reduction.trials import Trial, Trials
from passblame.render.bundle import Content
from passblame.render.reduced import MODULE
from passblame.verdict import Outcome, Reduced, Verdict

__all__ = ["Reducer", "Trials"]

Files = Mapping[str, Content]
Publish = Callable[[Fields, Files], None]
"""Takes what has been found so far, so that it outlives whatever stops the work."""


class Reducer:
    def __init__(self, trials: Trials, publish: Publish) -> None:
        self._trials, self._publish = trials, publish
        self._result: Trial | None = None

    def extras(self) -> list[Extra]:
        return [Extra("The reduction", self._reduce)]

    def _reduce(self, analysis: Analysis, verdict: Verdict) -> Fields:
        def on_step(trial: Trial) -> None:
            self._publish({"reduced": _reduced(trial, reduction)}, _inputs(trial))

        try:
            if not shows_a_fault(verdict) and verdict.outcome is not Outcome.INPUT_AT_FAULT:
                raise NotReducedError("the verdict shows no fault to keep")
            reduction = Reduction(self._trials, analysis, on_step)
            self._result = trial = reduction.run()
        except NotReducedError as error:
            fields: Fields = {
                "reduced": None,
                "notes": (*verdict.notes, f"Nothing was reduced: {error}."),
            }
            self._publish(fields, {})
            return fields
        reduced = _reduced(trial, reduction).model_copy(update={"checked": True})
        self._publish({"reduced": reduced}, _inputs(trial))
        return {"reduced": reduced}


def _reduced(trial: Trial, reduction: Reduction) -> Reduced:
    request, verdict = trial.request, trial.analysis.verdict
    names = Reduced.model_fields.keys() & vars(request).keys()
    return Reduced.model_validate(
        {name: getattr(request, name) for name in names}
        | {
            "iree": verdict.iree,
            "function": request.function or next(iter(verdict.functions), None),
            "files": tuple(request.files),
            "ops_before": reduction.start.tree.size,
            "ops_after": trial.case.tree.size,
            "summary": verdict.summary,
            "finished": reduction.finished,
        }
    )


def _inputs(trial: Trial) -> Files:
    """The reporter has the files of parameters already."""
    data = {name: v for name, v in trial.request.files.items() if name.startswith("reduced-")}
    return {MODULE: trial.request.module, **data}
