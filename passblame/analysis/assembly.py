"""Puts the facts and the conclusion together as a verdict."""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Observed
from passblame.analysis.headline import headed
from passblame.analysis.reproduction import Reproduction
from passblame.analysis.statuses import phase_statuses
from passblame.analysis.values import reporting
from passblame.compiler.phases import CONVERSION
from passblame.compiler.sources import source_of
from passblame.model.checked import Checked, Weight
from passblame.model.findings import DispatchRow, Finding, Kind
from passblame.model.scenario import ASSUMPTION
from passblame.verdict import Coverage, Outcome, PassRun, Tally, Verdict

_RULED_OUT = {
    Kind.BINDING_SIZE: "every binding has room for its tensor, and results keep their shapes",
    Kind.BINDING_RANGE: "slices, copies and tiles lie inside their tensors and buffers",
    Kind.BINDING_CONTENTS: "each result is made from the right tensors and kernels",
    Kind.WORKGROUP_COUNT: "the workgroups cover each kernel's work, and fit the target",
    Kind.LIFETIME: "nothing is used after it is freed",
    Kind.RACE: "no result depends on the order of workgroups",
    Kind.WRONG_VALUE: "the elements that were compared agree with the program, rounding aside",
}
_MAX_LISTED = 8

P = TypeVar("P", bound=PassRun)


def assemble(observed: Observed, conclusion: Conclusion) -> Verdict:
    job, plan, reproduction = observed.job, observed.plan, observed.reproduction
    everything = observed.everything
    failure = conclusion.failure or reproduction.run.failure
    findings = (
        *conclusion.findings,
        *_of_values(observed, conclusion),
        *_others(conclusion, everything),
    )
    as_written = conclusion.outcome is Outcome.INPUT_AT_FAULT and bool(conclusion.findings)
    of_values = list(reporting.notes(observed.evaluations, as_written))
    if conclusion.outcome in (Outcome.PASS_DIVERGED, Outcome.RUNTIME_DIVERGED):
        in_conversion = conclusion.culprit is not None and conclusion.culprit.phase == CONVERSION
        of_values += reporting.missed_besides(observed.evaluations, in_conversion)
    coverage = coverage_of(observed)
    explanation = conclusion.explanation
    if conclusion.outcome is Outcome.PASS_DIVERGED and not conclusion.failure:
        explanation += _how_it_shows(reproduction, conclusion)
    verdict = Verdict(
        outcome=conclusion.outcome,
        summary=conclusion.summary,
        remedy=conclusion.remedy,
        reproduced=True if conclusion.failure else reproduction.reproduced,
        culprit=_with_source(conclusion.culprit, job.tools.toolchain.version),
        trigger=_with_source(conclusion.trigger, job.tools.toolchain.version),
        findings=findings,
        coverage=coverage,
        iree=job.tools.toolchain.version,
        flags=job.flags,
        functions=tuple(call.function for call in plan.calls),
        failure=failure,
        explanation=explanation,
        ruled_out=() if conclusion.culprit else _ruled_out(observed, coverage, findings),
        suspects=conclusion.suspects,
        assumptions=(*job.assumptions, *plan.assumptions, *_assumed(everything)),
        notes=(*job.notes, *plan.notes, *reproduction.notes, *of_values, *conclusion.notes),
        evidence=conclusion.evidence,
        pipeline=phase_statuses(conclusion, observed),
        dispatches=_dispatches(everything),
    )
    return headed(verdict, conclusion.summary)


def _with_source(run: P | None, release: str) -> P | None:
    return run.model_copy(update={"source": source_of(run.name, release)}) if run else None


def _how_it_shows(reproduction: Reproduction, conclusion: Conclusion) -> tuple[str, ...]:
    """Says how a fault was seen, where no failed run shows it."""
    if reproduction.run.failure:
        return ()
    if reproduction.call and any(finding.kind is Kind.RACE for finding in conclusion.findings):
        return ("The run came out right here. A race shows only when the order happens to be bad.",)
    if reproduction.call:
        return ("The run gave no error, so it is the IR that shows the fault.",)
    if any(finding.is_of_values for finding in conclusion.findings[:1]):
        return ("The fault was found by executing the IR on the CPU; the module was not run.",)
    return ("The fault was found in the IR; the module was not run.",)


def _of_values(observed: Observed, conclusion: Conclusion) -> list[Finding]:
    """The first wrong element, where another finding decided. It shows that finding's effect."""
    if any(finding.kind is Kind.WRONG_VALUE for finding in conclusion.findings):
        return []
    return [one.compared.finding for one in observed.evaluations if one.compared.finding][:1]


def _others(conclusion: Conclusion, everything: list[Checked]) -> list[Finding]:
    """Findings that decided nothing. One fault shows in many phases, and the first is listed."""
    listed: list[Finding] = []
    seen: set[tuple[Kind, Weight]] = set()
    for checked in everything:
        groups = set()
        for weighed in checked.findings:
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


def coverage_of(observed: Observed) -> Coverage:
    checked: Counter[Kind] = Counter()
    unknown: Counter[Kind] = Counter()
    # A phase that changed nothing was not checked again.
    for one in {id(one): one for one in observed.everything}.values():
        checked.update(one.checked)
        unknown.update(one.unknown)
        unknown.update(one.beyond)
    reasons = list(dict.fromkeys(reason for one in observed.everything for reason in one.reasons))
    of_values = list(dict.fromkeys(reporting.reasons(observed.evaluations)))[: _MAX_LISTED // 2]
    values = reporting.tallies(observed.evaluations)
    races = values.get(Kind.RACE, Tally())
    return Coverage(
        checked=checked.total() + races.checked,
        unknown=unknown.total() + races.unknown,
        by_kind={
            kind: Tally(checked=checked[kind], unknown=unknown[kind])
            for kind in Kind
            if checked[kind] or unknown[kind]
        }
        | values,
        reasons=(*reasons[: _MAX_LISTED - len(of_values)], *of_values),
    )


def _ruled_out(
    observed: Observed, coverage: Coverage, findings: tuple[Finding, ...]
) -> tuple[str, ...]:
    found = {finding.kind for finding in findings}
    whole = all(one.complete and not one.out_of_steps for one in observed.everything)

    def said(kind: Kind, tally: Tally) -> str:
        noun = "element" if kind is Kind.WRONG_VALUE else "check"
        checks = f"{tally.checked:,} {noun}{'s' * (tally.checked != 1)}"
        if whole and not tally.unknown:
            return f"{_RULED_OUT[kind]} ({checks})"
        verb = "compared" if kind is Kind.WRONG_VALUE else "made"
        left = f"; {tally.unknown:,} more could not be {verb}" if tally.unknown else ""
        return f"{_RULED_OUT[kind]}, as far as it could be checked ({checks}{left})"

    return tuple(
        said(kind, tally)
        for kind, tally in coverage.by_kind.items()
        if kind in _RULED_OUT and kind not in found and tally.checked
    )


def _assumed(everything: list[Checked]) -> tuple[str, ...]:
    places = dict.fromkeys(place for a in everything for place in a.assumed)
    if not places:
        return ()
    where = ", ".join(list(places)[:4])
    return (f"The host reads tensor data at {where}. It was taken to be {ASSUMPTION}.",)


def _dispatches(everything: list[Checked]) -> tuple[DispatchRow, ...]:
    """The dispatches of the last snapshot that could be followed to its end."""
    tables = [a for a in everything if a.dispatches]
    followed = [a for a in tables if a.complete] or tables
    return followed[-1].dispatches if followed else ()
