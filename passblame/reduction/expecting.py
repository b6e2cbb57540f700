"""States what a reduced module should give, so that IREE's own tools can see it go wrong."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from passblame.model.data import IGNORED, parse_values
from passblame.model.elements import Family
from passblame.reduction import data
from passblame.reduction.real_values import loaded
from passblame.reduction.trials import Tested
from passblame.request import COMPARISON, Request

_USUAL_THRESHOLD = 1e-4


def with_right_outputs(trial: Tested) -> Request | None:
    """With the reference's results, and thresholds that leave room for rounding."""
    job = trial.analysis.job
    if trial.request.expected_outputs or trial.case.inputs is None:
        return None
    if not job.slack:
        return _with_right_shapes(trial)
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


def _with_right_shapes(trial: Tested) -> Request | None:
    """Where a result has another shape, no elements were compared, and no slack is known."""
    failure, texts = trial.analysis.verdict.failure, []
    if failure is None or failure.kind != "wrong_output":
        return None
    for number, value in enumerate(trial.case.results):
        path = trial.analysis.files.get(f"reference-{number}.npy")
        array = loaded(path) if isinstance(path, Path) else None
        datum = None if array is None else data.for_type(value.type, array)
        texts.append((datum and datum.element and data.inline(datum)) or IGNORED)
    return replace(trial.request, expected_outputs=tuple(texts)) if set(texts) - {IGNORED} else None
