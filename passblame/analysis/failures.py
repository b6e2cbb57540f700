"""A compile that crashed, hung or reported an error."""

from dataclasses import replace

from passblame.analysis import evidence
from passblame.analysis.accusing import conclusion_of, pass_statuses, where_is
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.divergence import blame_host, first_bad_phase
from passblame.analysis.facts import Facts
from passblame.analysis.kernels import blame_kernel
from passblame.analysis.oracles import ChecksOracle
from passblame.analysis.timelines import Passes
from passblame.compiler.phases import CONVERSION, KERNEL_SOURCES, LAST
from passblame.compiler.snapshots import FailingPass, Undecided
from passblame.model.judgements import Bad
from passblame.progress import Progress, Stage
from passblame.sandbox import Ending
from passblame.sandbox.reader import Reader
from passblame.search.blame import blame
from passblame.verdict import Culprit, Outcome

_VERBS = {"crash": "crashes", "hang": "never finishes", "error": "reports an error"}


def does_a_pass_fail(facts: Facts) -> Conclusion | None:
    if facts.compilation.finished.ending is Ending.OK:
        return None
    facts.job.report(Progress(Stage.SEARCH, "looking for the pass that fails"))
    failing = facts.dumps.failing_pass()
    if isinstance(failing, Undecided):
        if failing.failure and LAST in facts.compilation.phases and facts.plan.is_empty:
            summary = "The module has no public function, so there is nothing to compile."
            return Conclusion(Outcome.INPUT_AT_FAULT, summary, failure=failing.failure)
        return undecided(failing)
    # Where the compiler objects to an op, an earlier pass may have broken it.
    earlier = _earlier_divergence(facts, failing) if failing.op else None
    if earlier and earlier.culprit:
        return caught_by(earlier, failing)
    return failed_pass(facts.reader, failing)


def undecided(failing: Undecided) -> Conclusion:
    outcome = Outcome.UNEXPLAINED if failing.failure else Outcome.INCONCLUSIVE
    return Conclusion(outcome, f"No pass can be named: {failing.reason}.", failure=failing.failure)


def caught_by(earlier: Conclusion, failing: FailingPass) -> Conclusion:
    name = failing.passes.steps[failing.index].pass_name
    caught = f"The compile goes on until {name} refuses the IR: {failing.failure.message}"
    return replace(earlier, failure=failing.failure, explanation=(*earlier.explanation, caught))


def _earlier_divergence(facts: Facts, failing: FailingPass) -> Conclusion | None:
    step, checker = failing.passes.steps[failing.index], facts.checker
    if not facts.phases or step.phase is CONVERSION:
        return None
    bad, _ = first_bad_phase(facts, FIRM)
    if bad == checker.first_phase:
        return None
    # A fault of the host program does not explain an error in a kernel's translation.
    if step.phase.translates:
        executable = step.scope.executable
        return blame_kernel(facts, FIRM, executable) if executable else None
    if bad:
        return blame_host(facts, FIRM)
    sources = checker.phases.get(KERNEL_SOURCES) if step.phase.comes_after(KERNEL_SOURCES) else None
    timeline = Passes(failing.passes, facts.timeline.ends[-1], sources)
    found = blame(timeline, ChecksOracle(checker.check, FIRM))
    return conclusion_of(facts.reader, found) if found else None


def failed_pass(reader: Reader, failing: FailingPass) -> Conclusion:
    passes, index, failure = failing.passes, failing.index, failing.failure
    step = passes.steps[index]
    replayed, run = Passes(passes).replayed(index)
    shown, files = evidence.of_failure(reader, passes, index, replayed, failure.message)
    culprit = Culprit(
        name=step.pass_name,
        phase=step.phase,
        run=run,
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
        passes=pass_statuses(passes, {index: Bad()}, {index: "culprit"}),
    )
