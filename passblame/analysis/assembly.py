"""Puts the facts and the conclusion together as a verdict."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import FIRM
from passblame.analysis.examiner import KERNELS_CHECKED, is_after
from passblame.analysis.reproduction import Reproduction
from passblame.analysis.scenario import Plan
from passblame.evaluator.assumption import ASSUMPTION
from passblame.findings import DispatchRow, Finding, Kind
from passblame.job import Job
from passblame.reader.questions import Assessment, Weight
from passblame.snapshots import PHASES
from passblame.verdict import Coverage, Outcome, PhaseStatus, Status, Tally, Verdict

_RULED_OUT = {
    Kind.BINDING_SIZE: "every binding has room for its tensor, and results keep their shapes",
    Kind.BINDING_RANGE: "every access lies inside its binding, and every binding inside its buffer",
    Kind.BINDING_CONTENTS: "every dispatch reads the tensors that it read before",
    Kind.WORKGROUP_COUNT: "the workgroups cover each kernel's work, and fit the target",
    Kind.LIFETIME: "nothing is used after it is freed",
}
_MAX_LISTED = 8


def assemble(
    job: Job,
    conclusion: Conclusion,
    plan: Plan,
    phases: Mapping[str, Assessment],
    reproduction: Reproduction,
) -> Verdict:
    failure = conclusion.failure or reproduction.run.failure
    findings = (*conclusion.findings, *_others(conclusion, phases))
    coverage = _coverage(phases)
    explanation = conclusion.explanation
    if conclusion.outcome is Outcome.PASS_DIVERGED and not conclusion.failure:
        explanation += (_symptom(reproduction),)
    return Verdict(
        outcome=conclusion.outcome,
        summary=conclusion.summary,
        reproduced=True if conclusion.failure else reproduction.reproduced,
        culprit=conclusion.culprit,
        trigger=conclusion.trigger,
        findings=findings,
        coverage=coverage,
        iree=job.tools.toolchain.version,
        flags=job.flags,
        functions=tuple(call.function for call in plan.calls),
        failure=failure,
        explanation=explanation,
        ruled_out=() if conclusion.culprit else _ruled_out(coverage, findings),
        suspects=conclusion.suspects,
        assumptions=(*job.assumptions, *plan.assumptions, *_assumed(phases)),
        notes=(*job.notes, *plan.notes, *reproduction.notes, *conclusion.notes),
        evidence=conclusion.evidence,
        pipeline=_pipeline(conclusion, phases),
        dispatches=_dispatches(phases),
    )


def _symptom(reproduction: Reproduction) -> str:
    if failure := reproduction.run.failure:
        return f"In the real run it shows as: {failure.message.rstrip('.')}."
    if reproduction.call:
        return "The real run ends without an error, so the fault is silent."
    return "The fault was found in the IR; the module was not run."


def _others(conclusion: Conclusion, phases: Mapping[str, Assessment]) -> list[Finding]:
    """Findings that decided nothing. One fault shows in many phases, and the first is listed."""
    listed: list[Finding] = []
    seen: set[tuple[Kind, Weight]] = set()
    for assessment in phases.values():
        groups = set()
        for weighed in assessment.findings:
            # Once a pass is blamed, later firm findings are most likely its consequences.
            if conclusion.findings and FIRM.counts(weighed):
                continue
            group = (weighed.finding.kind, weighed.weight)
            known = any(f.message == weighed.finding.message for f in conclusion.findings)
            if group not in seen and not known:
                groups.add(group)
                listed.append(replace(weighed.finding, latent=True))
        seen |= groups
    return listed[:_MAX_LISTED]


def _coverage(phases: Mapping[str, Assessment]) -> Coverage:
    checked: Counter[Kind] = Counter()
    unknown: Counter[Kind] = Counter()
    for assessment in phases.values():
        checked.update(assessment.checked)
        unknown.update(assessment.unknown)
    reasons = dict.fromkeys(reason for a in phases.values() for reason in a.reasons)
    return Coverage(
        checked=checked.total(),
        unknown=unknown.total(),
        by_kind={
            kind: Tally(checked=checked[kind], unknown=unknown[kind])
            for kind in Kind
            if checked[kind] or unknown[kind]
        },
        reasons=tuple(reasons)[:_MAX_LISTED],
    )


def _ruled_out(coverage: Coverage, findings: tuple[Finding, ...]) -> tuple[str, ...]:
    found = {finding.kind for finding in findings}
    return tuple(
        f"{_RULED_OUT[kind]} ({_checks(tally)})"
        for kind, tally in coverage.by_kind.items()
        if kind in _RULED_OUT and kind not in found and not coverage.unknown
    ) or tuple(
        f"{_RULED_OUT[kind]}, as far as it could be checked ({_checks(tally)})"
        for kind, tally in coverage.by_kind.items()
        if kind in _RULED_OUT and kind not in found and tally.checked
    )


def _checks(tally: Tally) -> str:
    return f"{tally.checked:,} check{'s' * (tally.checked != 1)}"


def _assumed(phases: Mapping[str, Assessment]) -> tuple[str, ...]:
    places = dict.fromkeys(place for a in phases.values() for place in a.assumed)
    if not places:
        return ()
    where = ", ".join(list(places)[:4])
    return (f"The host reads tensor data at {where}. It was taken to be {ASSUMPTION}.",)


def _pipeline(conclusion: Conclusion, phases: Mapping[str, Assessment]) -> tuple[PhaseStatus, ...]:
    blamed = conclusion.culprit.phase if conclusion.culprit else None

    def status(phase: str) -> Status:
        if phase == blamed:
            return Status.BAD
        if phase not in phases:
            return Status.NOT_EXAMINED
        # The kernels and the host program are judged apart, and a phase holds both.
        other = "executable-sources" if phase == KERNELS_CHECKED else KERNELS_CHECKED
        both = is_after(phase, "executable-sources") and other in phases
        if both and FIRM.findings(phases[other]):
            return Status.BAD
        status = FIRM.status(phases[phase])
        return Status.BAD if phases[phase].refusals and not phases[phase].assumed else status

    names = PHASES if set(phases) | set(conclusion.passes) <= set(PHASES) else tuple(phases)
    return tuple(
        PhaseStatus(phase=name, status=status(name), passes=conclusion.passes.get(name, ()))
        for name in names
    )


def _dispatches(phases: Mapping[str, Assessment]) -> tuple[DispatchRow, ...]:
    """As the last snapshot that could be followed to its end has them."""
    tables = [a for a in phases.values() if a.dispatches]
    followed = [a for a in tables if a.complete] or tables
    return followed[-1].dispatches if followed else ()
