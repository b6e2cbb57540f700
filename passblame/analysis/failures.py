"""A compile that crashed, hung or reported an error."""

import re
from dataclasses import replace

from passblame.analysis import evidence
from passblame.analysis.accusing import conclusion_of, pass_statuses
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.divergence import blame_host, first_bad_phase
from passblame.analysis.facts import Facts
from passblame.analysis.headline import as_clause, first_that_fits
from passblame.analysis.kernels import blame_kernel
from passblame.analysis.oracles import ChecksOracle
from passblame.analysis.origins import (
    Account,
    Inquiry,
    Moment,
    Past,
    account_of,
    account_of_the_end,
)
from passblame.analysis.origins.inquiry import at
from passblame.analysis.timelines import Passes
from passblame.compiler.phases import CONVERSION, KERNEL_SOURCES, LAST
from passblame.compiler.snapshots import Dumps, FailingPass, Undecided
from passblame.compiler.snapshots.diagnostics import first_error
from passblame.compiler.snapshots.printed import read_printed
from passblame.model.judgements import Bad
from passblame.progress import Progress, Stage
from passblame.sandbox import Ending
from passblame.sandbox.reader import Reader
from passblame.search.blame import blame
from passblame.verdict import LONGEST_SUMMARY, Culprit, Failure, Outcome, PassStatus, Trigger

_VERBS = {"crash": "crashes", "hang": "never finishes", "error": "reports an error"}
_PLACES = re.compile(r"(?<!\S)\S+:\d+: ")
_EXITS_WITH_0 = (
    "iree-compile prints the error and still exits with status 0. "
    "The module that it writes holds the kernel that LLVM refused."
)

Statuses = dict[str, tuple[PassStatus, ...]]


def does_a_pass_fail(facts: Facts) -> Conclusion | None:
    if facts.compilation.finished.ending is Ending.OK:
        return None
    facts.job.report(Progress(Stage.SEARCH, "looking for the pass that fails"))
    failing = facts.dumps.failing_pass()
    if isinstance(failing, Undecided):
        if failing.failure and LAST in facts.compilation.phases and facts.plan.is_empty:
            summary = "The module has no public function, so there is nothing to compile."
            remedy = "Make the function that you want to call public."
            return Conclusion(Outcome.INPUT_AT_FAULT, summary, remedy, failure=failing.failure)
        if failing.failure and LAST in facts.compilation.phases:
            return _after_the_last_pass(facts, undecided(failing), failing.failure)
        return undecided(failing)
    # Where the compiler objects to an op, an earlier pass may have broken it.
    earlier = _earlier_divergence(facts, failing) if failing.op else None
    if earlier and earlier.culprit:
        return caught_by(earlier, failing)
    return failed_pass(facts.reader, failing, facts.dumps)


def undecided(failing: Undecided) -> Conclusion:
    outcome = Outcome.UNEXPLAINED if failing.failure else Outcome.INCONCLUSIVE
    return Conclusion(
        outcome,
        f"No pass can be named: {failing.reason}.",
        failure=failing.failure,
        explanation=tuple(f"The tools printed: {line}" for line in failing.words),
    )


def _after_the_last_pass(facts: Facts, conclusion: Conclusion, failure: Failure) -> Conclusion:
    last = facts.compilation.phases[LAST]
    account = account_of_the_end(facts.reader, facts.dumps)
    shown = evidence.of_the_end(facts.reader, last, account)
    cause = _PLACES.sub("", failure.message)
    return replace(
        conclusion,
        summary=_sentence(f"The compiler fails after its last pass, so no pass is named: {cause}"),
        failure=_traced(failure, account),
        explanation=account.explanation,
        evidence=shown,
        files={"before.mlir": evidence.readable(facts.reader, last)} if shown else {},
    )


def _traced(failure: Failure, account: Account) -> Failure:
    written = account.written
    return failure.model_copy(
        update={
            "output": failure.output or account.frames,
            "op": written and written.title,
            "location": written and written.key.location,
        }
    )


def _earlier_error(failing: FailingPass, dumps: Dumps | None) -> str | None:
    """The first error of the compile, if another pass printed it. It may be the real cause."""
    own = {error.text for error in failing.printed.errors}
    if dumps is None or not own:
        return None
    finished = dumps.compilation.finished
    if all(error.text in own for error in read_printed(finished.stderr).errors[:1]):
        return None
    return first_error(finished)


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
    seen = FIRM.counted(checker.check(timeline.snapshot(len(timeline.steps) - 1)))
    found = blame(timeline, ChecksOracle(checker.check, FIRM, seen[0])) if seen else None
    return conclusion_of(facts.reader, found) if found else None


def failed_pass(reader: Reader, failing: FailingPass, dumps: Dumps | None = None) -> Conclusion:
    """`dumps` has the passes before those of `failing`, if any ran."""
    passes, index = failing.passes, failing.index
    step = passes.steps[index]
    replayed, run = Passes(passes).replayed(index)
    culprit = Culprit(
        name=step.pass_name,
        phase=step.phase,
        run=run,
        confirmed=replayed.faithful,
        scope=str(step.scope),
    )
    passes.job.report(Progress(Stage.SEARCH, "looking for what the failure is about"))
    inquiry = Inquiry(failing, replayed, Past(reader, Moment(passes, index - 1), dumps))
    account = account_of(inquiry)
    shown, files = evidence.of_failure(inquiry, account)
    trigger, statuses = None, pass_statuses(passes, {index: Bad()}, {index: "culprit"})
    if maker := account.maker:
        name, phase, run = maker.step.pass_name, maker.step.phase, maker.passes.run_of(maker.index)
        trigger = Trigger(name=name, phase=phase, run=run, introduced=account.made)
        statuses = _with_the_maker(statuses, failing, maker)
    summary = _headline(failing, culprit, trigger, account)
    besides: tuple[str, ...] = ()
    if earlier := _earlier_error(failing, dumps):
        besides = (_sentence(f"iree-compile first prints another error: {earlier}"),)
        if not (trigger or account.lead):
            cause = _PLACES.sub("", earlier)
            summary = f"The pass {culprit.name} fails after an earlier error: {cause}"
    if trigger and account.lead not in summary:
        besides += (f"The pass {trigger.name} {account.lead}.",)
    if dumps and dumps.compilation.finished.status == 0:
        besides += (_EXITS_WITH_0,)
    return Conclusion(
        Outcome.PASS_FAILED,
        summary,
        remedy=account.remedy,
        culprit=culprit,
        trigger=trigger,
        findings=account.findings,
        failure=_traced(failing.failure, account),
        explanation=(*besides, *account.explanation),
        evidence=shown,
        files=files,
        passes=statuses,
    )


def _with_the_maker(statuses: Statuses, failing: FailingPass, maker: Moment) -> Statuses:
    marks = {maker.index: "trigger"}
    if maker.passes is failing.passes:
        marks[failing.index] = "culprit"
        return pass_statuses(maker.passes, {failing.index: Bad()}, marks)
    earlier = pass_statuses(maker.passes, {}, marks)
    return {maker.step.phase: earlier[maker.step.phase], **statuses}


def _headline(
    failing: FailingPass, culprit: Culprit, trigger: Trigger | None, account: Account
) -> str:
    failure = failing.failure
    sometimes = failure.failed < failure.attempts
    rate = f" in {failure.failed} of {failure.attempts} compiles" if sometimes else ""
    verb, cause = account.ending or _VERBS[failure.kind], ""
    if failure.kind == "error" and not failing.printed.errors:
        verb = "fails without a message"
    elif failure.kind == "error" and not account.says_why:
        cause = failure.message
    if trigger:
        said = f"The pass {trigger.name} {account.lead}, and {culprit.name} {verb}"
        if len(said + rate) >= LONGEST_SUMMARY:
            brief = f"The pass {trigger.name} {account.brief}, and {culprit.name} {verb}{rate}."
            return first_that_fits(
                brief, f"The pass {culprit.name} fails on what {trigger.name} made."
            )
    elif account.lead:
        said = f"{account.lead}, and the pass {culprit.name} {verb}"
        if len(said + rate) >= LONGEST_SUMMARY:
            return f"The pass {culprit.name} fails{rate}: {as_clause(account.lead)}."
    elif account.ending:
        said = f"The pass {culprit.name} {verb}"
    else:
        place = "the module" if culprit.scope == "builtin.module" else str(culprit.scope)
        if account.written and not (account.ops or account.new_op):
            place = f"the kernel of your {at(account.written)}"
        elif account.written and not cause:
            place = f"your {at(account.written)}"
        said = f"The pass {culprit.name} {verb} on {place}"
    # The whole message is shown below the summary, with its places in the module and in IREE.
    cause = _PLACES.sub("", cause)
    if account.lead and len(f"{said}{rate}: {cause}") >= LONGEST_SUMMARY:
        cause = ""
    return _sentence(f"{said}{rate}: {cause}" if cause else f"{said}{rate}")


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."
