"""Puts what a search of passes found into a conclusion, with its evidence."""

from collections.abc import Mapping

from passblame.analysis import evidence
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.headline import breaks
from passblame.analysis.timelines import Passes
from passblame.compiler.snapshots import PassList
from passblame.model.judgements import Bad, Good, Judgement
from passblame.sandbox.reader import Reader
from passblame.search.blame import Blamed, Doubt, Suspects
from passblame.verdict import Culprit, Outcome, PassStatus, Status

_DOUBTS = {
    Doubt.VANISHED: "The fault did not show again when the passes were dumped one by one",
    Doubt.FROM_THE_START: "The IR is already wrong when these passes start",
    Doubt.HIDDEN: "The IR just before the fault shows could not be checked",
    Doubt.UNCONFIRMED: "It first shows after one pass, but a replay of that pass does not show it",
    Doubt.UNSEEN: "The kernel's IR is right up to the last pass after which it can be checked",
    Doubt.UNPROVEN: (
        "It first shows after one pass. But there is no real run to agree with, and that pass "
        "brings in ops whose execution passblame has not tested against one"
    ),
    Doubt.UNDISTRIBUTED: (
        "No pass spreads the kernel's work over its threads, so each of them does all of it. "
        "Look at the pass that chose the workgroup's size, and at the one that should distribute it"
    ),
}
_OR_EARLIER = (
    "The IR that the first of the passes in doubt gets could not be checked either, "
    "so the fault may also be older than they are."
)


def status_of(judgement: Judgement | None) -> Status:
    if judgement is None:
        return Status.NOT_EXAMINED
    return {Good: Status.GOOD, Bad: Status.BAD}.get(type(judgement), Status.UNKNOWN)


def pass_statuses(
    passes: PassList, judgements: Mapping[int, Judgement], marks: Mapping[int, str]
) -> dict[str, tuple[PassStatus, ...]]:
    phases: dict[str, tuple[PassStatus, ...]] = {}
    for index, step in enumerate(passes.steps):
        status = status_of(judgements.get(index))
        entry = PassStatus.model_validate(
            {"pass": step.pass_name, "status": status, "mark": marks.get(index)}
        )
        phases[step.phase] = (*phases.get(step.phase, ()), entry)
    return phases


def conclusion_of(reader: Reader, found: Blamed | Suspects) -> Conclusion:
    return _accusation(reader, found) if isinstance(found, Blamed) else _doubt(reader, found)


def _accusation(reader: Reader, found: Blamed) -> Conclusion:
    timeline, index, findings = found.timeline, found.index, found.bad.findings
    assert isinstance(timeline, Passes), "only a pass has no finer steps"
    passes, step = timeline.dumped, timeline.steps[index]
    replayed, run = timeline.replayed(index)
    shown, files, change = evidence.of_change(reader, passes, index, replayed, findings)
    culprit = Culprit(
        name=step.pass_name,
        phase=step.phase,
        run=run,
        confirmed=True,
        scope=str(step.scope),
        change=change,
    )
    return Conclusion(
        Outcome.PASS_DIVERGED,
        breaks(culprit.name, findings[0]),
        culprit=culprit,
        findings=findings,
        explanation=("The IR is right before this pass, and wrong after it.",),
        evidence=shown,
        files=files,
        passes=pass_statuses(passes, found.judgements, {index: "culprit"}),
    )


def _doubt(reader: Reader, found: Suspects) -> Conclusion:
    timeline, findings = found.timeline, found.bad.findings
    suspects, statuses, shown, files = [], {}, None, dict[str, evidence.File]()
    if isinstance(timeline, Passes):
        passes = timeline.dumped
        suspects = [passes.steps[index].pass_name for index in found.indices]
        statuses = pass_statuses(passes, found.judgements, dict.fromkeys(found.indices, "suspect"))
        if found.doubt in (Doubt.UNCONFIRMED, Doubt.UNPROVEN):
            (index,) = found.indices
            replayed, _ = timeline.replayed(index)
            shown, files, _ = evidence.of_change(reader, passes, index, replayed, findings)
    explanation = [": ".join(filter(None, (_DOUBTS[found.doubt], found.reason))) + "."]
    if found.doubt is Doubt.HIDDEN and not any(
        isinstance(j, Good) for j in found.judgements.values()
    ):
        explanation.append(_OR_EARLIER)
    return Conclusion(
        Outcome.INCONCLUSIVE,
        f"The IR goes wrong, but no single pass can be named: {findings[0].message}.",
        findings=findings,
        explanation=tuple(explanation),
        suspects=tuple(dict.fromkeys(suspects)),
        evidence=shown,
        files=files,
        passes=statuses,
    )
