"""What the reader should do next: the line under the summary."""

import shlex

from passblame.render.document import Code, Line
from passblame.render.wording import is_flawed
from passblame.verdict import Outcome, PassRun, Verdict

_USUAL = {
    Outcome.RUNTIME_DIVERGED: "Report this against IREE's runtime. No pass needs to change.",
    Outcome.INPUT_AT_FAULT: "Mend the module or its inputs, or the tool that exported them.",
    Outcome.UNEXPLAINED: (
        "Report it to IREE with what is known below. No pass is blamed, and none is cleared."
    ),
    Outcome.NO_DIVERGENCE: (
        "If it fails for you, try again with your own release, flags, inputs and expected outputs."
    ),
    Outcome.INCONCLUSIVE: (
        "Try again with a smaller module, or with its inputs and expected outputs. "
        "No pass is blamed, and none is cleared."
    ),
}
_FLAW = "Tell IREE's maintainers of the flaw: it may do harm on another device, or in another run."
_SUSPECTS = "Start with the passes in doubt, named below. None of them is proved to be at fault."
_ANOTHER_FAULT = (
    "Check that the release, flags and inputs are those that fail, "
    "and give this other fault a report of its own."
)


def advice(verdict: Verdict) -> Line:
    if verdict.side_finding and verdict.reported:
        return (_ANOTHER_FAULT,)
    if verdict.releases and verdict.releases.fixed_in:
        return (f"Upgrade to IREE {verdict.releases.fixed_in}, where this fault no longer shows.",)
    step = (verdict.remedy,) if verdict.remedy else _by_the_outcome(verdict)
    for workaround in (verdict.workarounds or ())[:1]:
        flags = Code(shlex.join(workaround.flags))
        return (f"For now, give {workaround.tool} ", flags, ". ", *step)
    return step


def _by_the_outcome(verdict: Verdict) -> Line:
    culprit, trigger = verdict.culprit, verdict.trigger
    if culprit and trigger:
        return (
            "Report this to IREE. To mend it, start in ",
            _file(trigger),
            ", which makes the IR, and ",
            _file(culprit),
            ", which refuses it.",
        )
    if culprit and verdict.outcome is Outcome.PASS_FAILED:
        own = verdict.failure and verdict.failure.kind == "error"
        start = "If the error names no mistake of yours, report" if own else "Report"
        return (f"{start} this to IREE. To mend it, start in ", _file(culprit), ".")
    if culprit:
        return ("Report this to IREE. To mend it, start in ", _file(culprit), ".")
    if is_flawed(verdict):
        return (_FLAW,)
    if verdict.suspects:
        return (_SUSPECTS,)
    return (_USUAL.get(verdict.outcome, "Report this to IREE."),)


def _file(run: PassRun) -> Code:
    return Code(run.source.path.rpartition("/")[2] if run.source else run.name)
