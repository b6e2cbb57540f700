"""What a request may ask for besides its verdict. None of it can take the verdict away."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from passblame.analysis import Analysis
from passblame.analysis.control import compare_with_control
from passblame.analysis.history import find_releases, find_workarounds
from passblame.analysis.history.variants import judge_of, on_target
from passblame.compiler.job import Job
from passblame.compiler.sources import history_of
from passblame.errors import CancelledError, InternalError, RequestError, SetupError
from passblame.request import Request
from passblame.verdict import Outcome, Releases, Verdict, Workaround

_NO_FAULT = (Outcome.NO_DIVERGENCE, Outcome.INPUT_AT_FAULT, Outcome.INCONCLUSIVE)

Fields = dict[str, object]


@dataclass(frozen=True)
class Extra:
    title: str
    fields: Callable[[Analysis, Verdict], Fields]
    """What it adds to the verdict so far."""


def extras_for(request: Request, job: Job) -> Iterator[Extra]:
    for target in request.also_targets:
        yield Extra(f"The analysis for {target}", partial(_target, job, target))
    if job.control:
        yield Extra("The analysis of the control", partial(_control, job.control))
    if request.workarounds:
        yield Extra("The search for workarounds", _workarounds)
    if request.releases:
        yield Extra("The search of other releases", _releases)


def with_extra(verdict: Verdict, extra: Extra, analysis: Analysis) -> Verdict:
    try:
        return verdict.model_copy(update=extra.fields(analysis, verdict))
    except (CancelledError, InternalError):
        raise
    except (RequestError, SetupError) as error:
        cause = str(error)
    except Exception as error:
        if os.environ.get("PASSBLAME_STRICT"):
            raise
        logging.getLogger("passblame").exception("%s failed", extra.title)
        cause = f"passblame has a bug there ({type(error).__name__})"
    note = f"{extra.title} could not be done: {cause}{'.' * (cause[-1:] not in '.?')}"
    return verdict.model_copy(update={"notes": (*verdict.notes, note)})


def shows_a_fault(verdict: Verdict) -> bool:
    """Whether the verdict shows a fault of IREE's, as opposed to the reporter's."""
    undecided = verdict.outcome is Outcome.INCONCLUSIVE and verdict.fault.rule is not None
    return undecided or verdict.outcome not in _NO_FAULT


def _target(job: Job, target: str, analysis: Analysis, verdict: Verdict) -> Fields:
    return {"targets": (*verdict.targets, on_target(analysis, job, target))}


def _control(control: Job, analysis: Analysis, verdict: Verdict) -> Fields:
    return {"control": compare_with_control(analysis, control)}


def _workarounds(analysis: Analysis, verdict: Verdict) -> Fields:
    if not shows_a_fault(verdict):
        return {"workarounds": ()}
    found = find_workarounds(analysis.job, verdict, judge_of(verdict))
    if analysis.facts and (other := analysis.facts.run.on_sync):
        flags = (f"--device={other.device}",)
        found = (Workaround(flags=flags, observed=other.success, tool="iree-run-module"), *found)
    return {"workarounds": found}


def _releases(analysis: Analysis, verdict: Verdict) -> Fields:
    if not shows_a_fault(verdict):
        note = "There is no fault of IREE's to look for in other releases."
        return {"releases": Releases(note=note)}
    found = find_releases(analysis.job, judge_of(verdict), verdict.failure)
    if (name := verdict.fault.culprit) and found.last_good and found.first_bad:
        link = history_of(name, found.last_good, found.first_bad)
        found = found.model_copy(update={"file_history": link})
    return {"releases": found}
