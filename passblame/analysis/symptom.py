"""Holds what we saw and found against what the reporter saw."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.headline import as_clause, first_that_fits, headed
from passblame.compiler.runs.statuses import read_status
from passblame.compiler.snapshots.printed import read_printed
from passblame.model.findings import OVERWRITTEN, Finding, Kind
from passblame.model.symptom import Symptom
from passblame.sandbox import Ending, Finished
from passblame.verdict import Failure, Outcome, Reported, Verdict

# These change values and nothing else. A wrong size, range or count can show in any way.
_VALUES_ONLY = (Kind.BINDING_CONTENTS, "wrong_value", "race", "precision")
# The compiler adds one of these to any error in a kernel, so they tell no two errors apart.
_WRAPPER = re.compile(r"failed to (?:run (?:translation|configuration)|serialize|translate)")
_SHARED_WORDS = 0.7
_NO_CAUSE = (Outcome.NO_DIVERGENCE, Outcome.INCONCLUSIVE, Outcome.UNEXPLAINED)
_ENDINGS = {
    True: " showed",
    False: " did not show",
    None: " could not be looked for",
}
_NOUNS = {"error": "error", "crash": "crash", "hang": "hang", "wrong_output": "wrong values"}


def headline(
    answers: Iterable[Conclusion], symptom: Symptom | None, run: Failure | None
) -> Conclusion | None:
    """The first answer that can explain the symptom, with those before it as side findings."""
    aside: list[Conclusion] = []
    for answer in answers:
        if symptom is None or can_explain(symptom, answer.failure or run, answer.findings):
            return _with_side_findings(answer, aside)
        aside.append(answer)
    return aside[0] if aside else None


def can_explain(symptom: Symptom, failure: Failure | None, findings: Sequence[Finding]) -> bool:
    """Whether the fault with these findings, and this real failure, may be the reported one."""
    if failure and failure.stage == "compile":
        if symptom.stage == "run":
            return False
        # A build with other assertions crashes where ours reports an error, or the reverse.
        differ = {symptom.kind, failure.kind} == {"error", "crash"}
        return differ or is_same(symptom, failure)
    deciding = next((finding for finding in findings if not finding.latent), None)
    if symptom.stage == "compile" or (deciding and deciding.rule == OVERWRITTEN):
        return False
    if deciding and deciding.kind is Kind.HALT:
        return symptom.kind in ("error", "hang")
    return not (deciding and deciding.kind in _VALUES_ONLY) or symptom.kind == "wrong_output"


def is_same(symptom: Symptom, failure: Failure) -> bool:
    if symptom.kind != failure.kind or symptom.stage not in (None, failure.stage):
        return False
    theirs, ours = read_status(symptom.text), read_status(failure.message)
    if theirs and ours:
        if theirs.code != ours.code:  # Up to 3.11, local-task says ABORTED of any error.
            return "ABORTED" in (theirs.code, ours.code) and not (theirs.cause and ours.cause)
        if theirs.signature == ours.signature or not (theirs.cause and ours.cause):
            return True
        return _reads_alike(theirs.cause, ours.cause)
    is_vague = not symptom.text or bool(_WRAPPER.search(symptom.text))
    return is_vague or _reads_alike(symptom.text, failure.message)


def answered(
    verdict: Verdict, symptom: Symptom | None, *, matched: bool, compiler: Finished | None = None
) -> Verdict:
    """Says whether the symptom showed, and marks a fault that is beside the question.

    `matched` is whether the run returned the expected outputs. `compiler` is the whole compile.
    """
    values = verdict.coverage.by_kind.get("wrong_value")  # type: ignore[call-overload]
    compared = matched or bool(values and values.checked)
    if verdict.culprit and verdict.fault.rule == OVERWRITTEN:
        verdict = _only_overwritten(verdict, right=compared and not (values and values.unknown))
    if symptom is None:
        return verdict
    seen = _seen(symptom, verdict, compared)
    echoed = compiler is not None and _prints(compiler, symptom)
    if echoed:
        seen = True
    elif compiler and compiler.ending is not Ending.OK and not verdict.failure:
        seen = None  # This machine could not finish the compile, so the failure may lie ahead.
    reported = Reported(kind=symptom.kind, stage=symptom.stage, text=symptom.text, seen=seen)
    accuses = verdict.outcome not in _NO_CAUSE and verdict.outcome is not Outcome.INPUT_AT_FAULT
    explains = can_explain(symptom, verdict.failure, verdict.findings)
    aside = accuses and not (explains or (echoed and verdict.outcome is Outcome.PASS_FAILED))
    update: dict[str, object] = {"reported": reported, "side_finding": aside}
    if aside or (not seen and verdict.outcome in _NO_CAUSE):
        verdict = opened(verdict, opening_for(reported), aside=aside)
    untested = seen is None and not (symptom.kind == "wrong_output" and compared)
    if untested and verdict.outcome is Outcome.NO_DIVERGENCE:
        update["outcome"] = Outcome.INCONCLUSIVE
    return verdict.model_copy(update=update)


def _prints(compiler: Finished, symptom: Symptom) -> bool:
    """Whether the compiler printed the reported error anywhere. One failure prints several."""
    if symptom.kind != "error" or symptom.stage == "run" or not symptom.text:
        return False
    errors = read_printed(compiler.stderr).errors
    return any(_reads_alike(symptom.text, error.text) for error in errors)


def opening_for(reported: Reported) -> str:
    """The start of a summary whose finding is not what was reported."""
    unexplained = " and is unexplained" * bool(reported.seen)
    return f"The reported {_NOUNS[reported.kind]}{_ENDINGS[reported.seen]}{unexplained}"


def opened(verdict: Verdict, opening: str, *, aside: bool = False) -> Verdict:
    """Puts a clause before the summary. `aside` if the summary is about another fault."""
    said, blamed = as_clause(verdict.summary), verdict.culprit or verdict.trigger
    if aside:
        where = f", at the pass {blamed.name}" if blamed else ""
        options = (
            f"{opening}; as a side finding, {said}.",
            f"{opening}, but another fault was found{where}.",
        )
    else:
        options = f"{opening}; {said}.", f"{opening}."
    return headed(verdict, first_that_fits(*options), verdict.summary)


def _seen(symptom: Symptom, verdict: Verdict, compared: bool) -> bool | None:
    """Whether the symptom showed here, or None if nothing was done that would have shown it."""
    if failure := verdict.failure:
        never_ran = symptom.stage == "run" and failure.stage == "compile"
        return None if never_ran else is_same(symptom, failure)
    if is_unreadable(verdict):
        error = " ".join((verdict.summary, *verdict.explanation))
        return (bool(symptom.text) and _reads_alike(symptom.text, error)) or None
    if symptom.stage == "compile":
        return False
    if verdict.reproduced is None or (symptom.kind == "wrong_output" and not compared):
        return None
    return False


def is_unreadable(verdict: Verdict) -> bool:
    """Whether the module did not parse or verify, so that no phase was reached."""
    reached = verdict.functions or verdict.findings or verdict.failure
    return verdict.outcome is Outcome.INPUT_AT_FAULT and not reached


def _only_overwritten(verdict: Verdict, *, right: bool) -> Verdict:
    assert verdict.culprit
    which = verdict.findings[0].tensor
    results = "The results are right" if right else "No result was seen to be wrong"
    summary = (
        f"{results}, but your {which} is overwritten because of the pass {verdict.culprit.name}."
    )
    return headed(verdict, summary).model_copy(update={"side_finding": True})


def _with_side_findings(answer: Conclusion, aside: Sequence[Conclusion]) -> Conclusion:
    findings = [replace(finding, latent=True) for other in aside for finding in other.findings]
    notes = [f"A side finding, which does not explain the report: {o.summary}" for o in aside]
    return replace(
        answer,
        findings=(*answer.findings, *dict.fromkeys(findings)),
        notes=(*answer.notes, *dict.fromkeys(notes)),
    )


def _reads_alike(theirs: str, ours: str) -> bool:
    """Whether two errors share most of their words, apart from numbers, paths and names."""
    one, other = (
        set(re.findall(r"[a-z_.]{2,}[a-z]", re.sub(r"\S*+/\S++|[%@]\S++|error:", " ", t.lower())))
        for t in (theirs, ours)
    )
    # "Failed to legalize operation" is another error for each op.
    ops = [{w for w in words if "." in w and ".mlir" not in w} for words in (one, other)]
    if all(ops) and not ops[0] & ops[1]:
        return False
    return len(one & other) >= _SHARED_WORDS * max(min(len(one), len(other)), 1)
