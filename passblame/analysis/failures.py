"""A compile that crashed, hung or reported an error."""

from dataclasses import replace

from passblame.analysis import evidence
from passblame.analysis.blame import pass_statuses, where_is
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import FIRM
from passblame.analysis.divergence import bisection, blame_phase, first_bad_phase
from passblame.analysis.examiner import KERNEL_PHASES
from passblame.analysis.kernels import faulty_kernel
from passblame.analysis.study import Study
from passblame.progress import Progress, Stage
from passblame.reader.client import Reader
from passblame.snapshots import FailingPass, Undecided, find_failing_pass, replay
from passblame.snapshots.irtext import EXECUTABLE
from passblame.verdict import Culprit, Outcome, Status

_VERBS = {"crash": "crashes", "hang": "never finishes", "error": "reports an error"}


def failed_compile(study: Study) -> Conclusion:
    study.job.report(Progress(Stage.SEARCH, "looking for the pass that fails"))
    failing = find_failing_pass(study.compilation)
    if isinstance(failing, Undecided):
        if failing.failure and "vm" in study.compilation.phases and study.plan.is_empty:
            summary = "The module has no public function, so there is nothing to compile."
            return Conclusion(Outcome.INPUT_AT_FAULT, summary, failure=failing.failure)
        return undecided(failing)
    if is_verification(failing) and (earlier := _earlier_divergence(study, failing)):
        return caught_by(earlier, failing)
    return failed_pass(study.examiner.reader, failing)


def undecided(failing: Undecided) -> Conclusion:
    outcome = Outcome.UNEXPLAINED if failing.failure else Outcome.INCONCLUSIVE
    return Conclusion(outcome, f"No pass can be named: {failing.reason}.", failure=failing.failure)


def is_verification(failing: FailingPass) -> bool:
    """Whether the compiler objected to the IR, which an earlier pass may have broken."""
    name, failure = failing.passes.steps[failing.index].pass_name, failing.failure
    return failure.kind == "error" and ("verif" in name or "' op " in failure.message)


def caught_by(earlier: Conclusion, failing: FailingPass) -> Conclusion:
    name = failing.passes.steps[failing.index].pass_name
    caught = f"The compile goes on until {name} refuses the IR: {failing.failure.message}"
    return replace(earlier, failure=failing.failure, explanation=(*earlier.explanation, caught))


def _earlier_divergence(study: Study, failing: FailingPass) -> Conclusion | None:
    phase = failing.passes.steps[failing.index].phase
    if not study.phases or phase == "input":
        return None
    bad = first_bad_phase(study, FIRM)
    if bad == study.examiner.first_phase:
        return None
    # A fault of the host program does not explain an error in a kernel's translation.
    if phase in KERNEL_PHASES:
        executable = dict(failing.passes.steps[failing.index].scope.chain).get(EXECUTABLE)
        conclusion = faulty_kernel(study, FIRM, executable) if executable else None
        return conclusion if conclusion and conclusion.culprit else None
    if bad:
        conclusion = blame_phase(study, bad, FIRM)
        return conclusion if conclusion.culprit else None
    search = bisection(study, failing.passes, phase, FIRM)
    boundary = search.boundary()
    return search.accuse(boundary.first_bad) if boundary and boundary.exact else None


def failed_pass(reader: Reader, failing: FailingPass) -> Conclusion:
    passes, index, failure = failing.passes, failing.index, failing.failure
    step = passes.steps[index]
    passes.job.report(Progress(Stage.CONFIRM, f"replaying {step.pass_name} alone"))
    replayed = replay(passes, index)
    shown, files = evidence.of_failure(reader, passes, index, replayed, failure.message)
    culprit = Culprit(
        name=step.pass_name,
        phase=step.phase,
        run=passes.run_of(index),
        confirmed=replayed.faithful,
        scope=str(step.scope),
    )
    sometimes = failure.failed < failure.attempts
    rate = f" in {failure.failed} of {failure.attempts} compiles" if sometimes else ""
    cause = f": {failure.message.rstrip('.')}" if failure.kind == "error" else ""
    return Conclusion(
        Outcome.PASS_FAILED,
        f"{where_is(culprit)} {_VERBS[failure.kind]} on {step.scope}{rate}{cause}.",
        culprit=culprit,
        failure=failure,
        evidence=shown,
        files=files,
        passes=pass_statuses(passes, {index: Status.BAD}, {index: "culprit"}),
    )
