"""Which phases the verdict shows as good and as bad."""

from passblame.analysis.accusing import status_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Observed
from passblame.compiler.phases import KERNEL_SOURCES, PHASES, TRANSLATION, KernelStage, Phase
from passblame.model.checked import Checked
from passblame.verdict import Outcome, PhaseStatus, Status


def phase_statuses(conclusion: Conclusion, observed: Observed) -> tuple[PhaseStatus, ...]:
    """No phase is good once a fault that lasts has begun, even if its own checks miss that one."""
    phases = dict(observed.phases)
    if KERNEL_SOURCES in phases and observed.kernels != Checked():
        phases[TRANSLATION[-1]] = observed.kernels
    names = (Phase.PIPELINE,) if Phase.PIPELINE in phases else PHASES
    begins = _where_the_fault_begins(conclusion, names, phases)
    of_values = any(finding.is_of_values for finding in conclusion.findings[:1])
    # Wrong values that the search could not place may have begun in any phase.
    unplaced = of_values and begins is None and conclusion.outcome is Outcome.INCONCLUSIVE
    rules = {finding.rule for finding in conclusion.findings}
    # What the verdict holds against nobody, such as a refusal of made-up inputs, is not a fault.
    accuses = conclusion.culprit or rules or conclusion.outcome is Outcome.INPUT_AT_FAULT

    def status(phase: Phase) -> Status:
        if conclusion.culprit and phase == conclusion.culprit.phase:
            return Status.BAD
        is_after = begins is not None and phase.comes_after(begins)
        # The checks of shapes have nothing to say of the phases after values went wrong.
        if phase not in phases or (of_values and is_after):
            return Status.NOT_EXAMINED
        own = _by_its_checks(phase, phases, observed.kernels)
        if (unplaced and own is Status.GOOD) or (own is Status.BAD and not accuses):
            return Status.UNKNOWN
        if not is_after and phase != begins:
            return own
        if any(weighed.finding.rule in rules for weighed in phases[phase].findings):
            return Status.BAD
        if own is Status.GOOD:
            return Status.NOT_EXAMINED if is_after else Status.UNKNOWN
        return own

    return tuple(
        PhaseStatus(phase=name, status=status(name), passes=conclusion.passes.get(name, ()))
        for name in names
    )


def _where_the_fault_begins(
    conclusion: Conclusion, names: tuple[Phase, ...], phases: dict[Phase, Checked]
) -> Phase | None:
    """The culprit's phase; or else the first that shows the input's fault, or has a suspect."""
    if conclusion.culprit:
        return Phase(conclusion.culprit.phase)
    if conclusion.outcome is Outcome.INPUT_AT_FAULT:
        return next((name for name, checked in phases.items() if _is_bad(checked)), None)
    if conclusion.outcome is not Outcome.INCONCLUSIVE or not conclusion.findings:
        return None
    opened = (name for name in names if any(one.mark for one in conclusion.passes.get(name, ())))
    return next(opened, None)


def _by_its_checks(phase: Phase, phases: dict[Phase, Checked], kernels: Checked) -> Status:
    # The kernels and the host program are checked apart, and a phase holds both.
    own, other = phases[phase], phases.get(KERNEL_SOURCES) if phase.translates else kernels
    if own.sure_refusals or (other and phase.kernels > KernelStage.SOURCES and _is_bad(other)):
        return Status.BAD
    return status_of(FIRM.judge(own))


def _is_bad(checked: Checked) -> bool:
    return bool(checked.sure_refusals or FIRM.findings(checked))
