"""Says what it takes to see the fault, from the variations that were tried and no others."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from passblame.analysis import Analysis
from passblame.progress import Progress, Stage
from passblame.reduction.sameness import has_new_troubles
from passblame.reduction.trials import OutOfTimeError, Tested, Trials
from passblame.reduction.variations import Variation, variations
from passblame.verdict import Outcome, Swept, Tally, Verdict

_WORDS = {
    "bad": "the same fault",
    "good": "no fault",
    "different": "another fault",
    "unknown": "no answer",
}


def sweep(trials: Trials, reduced: Tested) -> tuple[tuple[Swept, ...], str]:
    """Each variation's result, and all of them in words."""
    planned = variations(reduced.case, reduced.analysis.verdict)
    if reduced.request.pass_pipeline:
        planned = [one for one in planned if not one.subject.startswith("target")]
    tasks = (partial(_try, trials, reduced, one) for one in planned)
    deadline = time.monotonic() + trials.original.reduce_seconds
    results: list[Swept] = []
    with suppress(OutOfTimeError), closing(trials.in_order(tasks, deadline)) as done:
        for result in done:
            results.append(result)
    sentences = list(summed_up(planned, results))
    if left := len(planned) - len(results):
        sentences.append(f"The time ran out before {left} of {len(planned)} variations.")
    if reduced.case.expected:
        sentences.append("Sizes and types were not varied, since it takes your expected outputs.")
    return tuple(results), " ".join(sentences) or "There was nothing to vary."


def summed_up(planned: Sequence[Variation], results: Sequence[Swept]) -> Iterator[str]:
    tried = list(zip(planned, results, strict=False))
    for subject in dict.fromkeys(one.subject for one, _ in tried):
        clauses = []
        for result, words in _WORDS.items():
            values = [
                one.value for one, got in tried if (one.subject, got.result) == (subject, result)
            ]
            if values:
                word = "at" if isinstance(values[0], int) else "with"
                clauses.append(f"{words} {word} {_listed(values)}")
        yield f"In place of {subject}: {'; '.join(clauses)}."


def _listed(values: Sequence[int | str]) -> str:
    *first, last = sorted(map(str, values), key=lambda text: (len(text), text))
    return f"{', '.join(first)} and {last}" if first else last


def _try(trials: Trials, reduced: Tested, variation: Variation, stop: threading.Event) -> Swept:
    swept = partial(Swept, change=variation.change)
    case = variation.case
    request = trials.request_for(case) if case else None
    if case is None or request is None:
        return swept(result="unknown", detail="The module is not valid with that change.")
    trials.job.report(Progress(Stage.REDUCE, f"sweeping: {variation.change}"))
    if (trial := trials.analyse(case, request, stop)) is None:
        return swept(result="unknown", detail="The request is refused with that change.")
    trial.discard()
    wanted, got = reduced.analysis.verdict, trial.analysis.verdict
    swept = partial(swept, detail=got.summary)
    if has_new_troubles(reduced.analysis, trial.analysis):
        return swept(result="unknown", detail="The program is undefined or overflows with that.")
    if got.outcome is Outcome.NO_DIVERGENCE:
        return swept(result="good" if _could_have_seen(wanted, trial.analysis) else "unknown")
    if got.outcome is wanted.outcome and wanted.fault.matches(got.fault):
        return swept(result="bad")
    if got.outcome in (Outcome.INCONCLUSIVE, Outcome.INPUT_AT_FAULT):
        return swept(result="unknown")
    # Where no pass is named, the same finding may well be the same fault.
    is_alike = replace(got.fault, culprit=None).matches(wanted.fault)
    return swept(result="unknown" if is_alike and not got.fault.culprit else "different")


def _could_have_seen(wanted: Verdict, clean: Analysis) -> bool:
    """Whether a clean analysis made every check of the kind that found the fault."""
    got = clean.verdict
    for finding in wanted.findings[:1]:
        if got.coverage.by_kind.get(finding.kind, Tally()).unknown or clean.passes_over(finding):
            return False
    return wanted.outcome is not Outcome.RUNTIME_DIVERGED or got.reproduced is not None
