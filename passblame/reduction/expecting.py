"""States what a reduced module should give, so that IREE's own tools can see it go wrong."""

from dataclasses import replace
from typing import Any

import numpy as np

from passblame.model.data import IGNORED, Datum, parse_values
from passblame.model.elements import Family
from passblame.model.findings import Kind
from passblame.reduction import data
from passblame.reduction.real_values import reference_outputs
from passblame.reduction.trials import Tested
from passblame.request import COMPARISON, Request

_USUAL_THRESHOLD = 1e-4


def with_right_outputs(trial: Tested) -> Request | None:
    """The request with the reference's results, and thresholds that leave room for rounding."""
    job = trial.analysis.job
    if trial.request.expected_outputs or trial.case.inputs is None:
        return None
    if not job.slack:
        return _without_slack(trial)
    texts: list[str] = []
    thresholds: dict[str, Any] = {}
    for datum, slack in zip(
        parse_values(job.expected_outputs, job.tools.folder), job.slack, strict=True
    ):
        text = data.inline(datum) if slack else None
        most = float(np.load(job.tools.folder / slack).max(initial=0)) if text else np.inf
        name = f"expected_{datum.element}_threshold"
        if most > 0 and not (name in COMPARISON and np.isfinite(most)):
            text = None
        elif most > _USUAL_THRESHOLD and datum.element_type.family is Family.FLOAT:
            thresholds[name] = max(thresholds.get(name, 0), float(f"{1.1 * most:.2g}"))
        texts.append(text or IGNORED)
    if set(texts) == {IGNORED}:
        return None
    return replace(trial.request, expected_outputs=tuple(texts), **thresholds)


def _without_slack(trial: Tested) -> Request | None:
    """For the two faults where no run's elements were compared, so that no slack is known.

    A result of the wrong shape fails whatever its elements are. For a kernel that did not run here,
    only integer results are stated, since a right GPU may round floats in another way.
    """
    verdict = trial.analysis.verdict
    is_misshapen = verdict.failure is not None and verdict.failure.kind == "wrong_output"
    is_unrun = verdict.failure is None and verdict.reproduced is None
    of_values = any(finding.kind is Kind.WRONG_VALUE for finding in verdict.findings[:1])
    if not (is_misshapen or (is_unrun and of_values and not trial.request.pass_pipeline)):
        return None
    texts = []
    for datum in reference_outputs(trial.case, trial.analysis):
        is_stated = datum and datum.element and (is_misshapen or _is_integer(datum))
        texts.append((data.inline(datum) if datum and is_stated else None) or IGNORED)
    return replace(trial.request, expected_outputs=tuple(texts)) if set(texts) - {IGNORED} else None


def _is_integer(datum: Datum) -> bool:
    return datum.element_type.family in (Family.INTEGER, Family.UNSIGNED)
