"""What the reader should do next: the line under the summary."""

import shlex

from passblame.render.document import Code, Line
from passblame.render.wording import back_in, is_flawed
from passblame.verdict import Outcome, PassRun, Verdict

_REPORT = "Report this to IREE."
_UNDECIDED = "No pass is blamed, and none is cleared."
_USUAL = {
    Outcome.RUNTIME_DIVERGED: "Report this against IREE's runtime. No pass needs to change.",
    Outcome.INPUT_AT_FAULT: "Mend the module or its inputs, or the tool that exported them.",
    Outcome.NO_DIVERGENCE: (
        "If it fails for you, try again with your own release, flags, inputs and expected outputs."
    ),
    Outcome.INCONCLUSIVE: (
        f"Try again with a smaller module, or with its inputs and expected outputs. {_UNDECIDED}"
    ),
}
_FLAW = "Tell IREE's maintainers of the flaw: it may do harm on another device, or in another run."
_SUSPECTS = "Start with the passes in doubt, named below. None of them is proved to be at fault."
_NOT_RUN = (
    "The reported failure needs a run. Try again with one, on a CPU target if it fails there too. "
    f"{_UNDECIDED}"
)
_ANOTHER_FAULT = (
    "Check that the release, flags and inputs are those that fail, "
    "and give this other fault a report of its own."
)
_TWO_FAULTS = "Treat these as two faults: the one named here does not explain the reported one."
_MAY_BE_ANOTHER = "The reported failure did not show, so this may be another fault. "
_ONLY_A_LEAD = "Take this pass as a lead only: it did not do the same when it ran alone."
# MLIR's own transforms know no op. They do what each op's patterns and side effects allow.
_GENERIC = "mlir/lib/Transforms/"


def advice(verdict: Verdict, *, filed: bool = False) -> Line:
    """`filed` if it is read in a bug report, whose readers need not be told to write one."""
    reported, releases = verdict.reported, verdict.releases
    if verdict.side_finding and reported:
        return (_TWO_FAULTS if reported.seen else _ANOTHER_FAULT,)
    is_irees = verdict.culprit or verdict.outcome is Outcome.RUNTIME_DIVERGED
    doubt = (_MAY_BE_ANOTHER,) if is_irees and reported and reported.seen is False else ()
    if releases and releases.fixed_in:
        if back := back_in(releases):
            return (*doubt, f"Use IREE {releases.fixed_in} for now. The fault is back in {back}.")
        return (*doubt, f"Upgrade to IREE {releases.fixed_in}, where this fault no longer shows.")
    step = (verdict.remedy,) if verdict.remedy else _by_the_outcome(verdict, filed)
    for workaround in (verdict.workarounds or ())[:1]:
        flags = shlex.join(workaround.flags)
        if flags not in (verdict.remedy or ""):
            step = (f"For now, give {workaround.tool} ", Code(flags), ". ", *step)
    return (*doubt, *step)


def _by_the_outcome(verdict: Verdict, filed: bool) -> Line:
    culprit, trigger = verdict.culprit, verdict.trigger
    report = "" if filed else f"{_REPORT} "
    if culprit and not culprit.confirmed:
        return (report + _ONLY_A_LEAD,)
    if culprit and trigger:
        start = f"{report}To mend it, start in "
        return (
            start,
            _file(trigger),
            ", which makes the IR, and ",
            _file(culprit),
            ", which refuses it.",
        )
    if culprit and verdict.outcome is Outcome.PASS_FAILED and _is_an_error(verdict):
        # A pass that reports an error is often only the one that notices the mistake.
        then = "it is for IREE to mend" if filed else "report this to IREE"
        start = f"If the error names no mistake of yours, {then}. The pass that stops is in "
        return (start, _file(culprit), ".")
    if culprit and culprit.source and _GENERIC in culprit.source.path:
        return (
            f"{report}To mend it, start with how the ops that the pass changed are defined: ",
            _file(culprit),
            " only acts on their patterns and side effects.",
        )
    if culprit:
        return (f"{report}To mend it, start in ", _file(culprit), ".")
    return (_without_a_culprit(verdict, filed),)


def _without_a_culprit(verdict: Verdict, filed: bool) -> str:
    outcome, reported = verdict.outcome, verdict.reported
    if is_flawed(verdict):
        return _FLAW
    if verdict.suspects:
        return _SUSPECTS
    if outcome is Outcome.UNEXPLAINED or (outcome is Outcome.INCONCLUSIVE and verdict.deciding):
        ask = "" if filed else ", and report this to IREE unless the mistake is yours"
        return f"Start from what is known below{ask}. {_UNDECIDED}"
    needs_a_run = reported and reported.seen is None and reported.stage == "run"
    if outcome is Outcome.INCONCLUSIVE and needs_a_run and verdict.reproduced is None:
        return _NOT_RUN
    return _USUAL.get(outcome, _REPORT)


def _is_an_error(verdict: Verdict) -> bool:
    return verdict.failure is not None and verdict.failure.kind == "error"


def _file(run: PassRun) -> Code:
    return Code(run.source.path.rpartition("/")[2] if run.source else run.name)
