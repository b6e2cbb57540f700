"""Which findings count, given what the real run did."""

from collections.abc import Callable
from dataclasses import dataclass

from passblame.execution import Run
from passblame.findings import Finding, Kind
from passblame.reader.questions import Assessment, Weighed, Weight
from passblame.verdict import Status


@dataclass(frozen=True)
class Criterion:
    """The findings that a search is after."""

    counts: Callable[[Weighed], bool]

    def findings(self, assessment: Assessment) -> tuple[Finding, ...]:
        return tuple(weighed.finding for weighed in assessment.findings if self.counts(weighed))

    def status(self, assessment: Assessment) -> Status:
        if self.findings(assessment):
            return Status.BAD
        unknown = sum(assessment.unknown.values()) - assessment.out_of_steps
        return Status.GOOD if assessment.complete and unknown <= 0 else Status.UNKNOWN


FIRM = Criterion(lambda weighed: weighed.weight is Weight.FIRM)
NOTHING = Criterion(lambda weighed: False)


def criterion_for(run: Run) -> Criterion:
    if run.matched:
        return NOTHING
    if run.failure is None:
        return Criterion(lambda weighed: weighed.weight in (Weight.FIRM, Weight.SILENT))
    wrong_values = run.failure.kind == "wrong_output"

    def counts(weighed: Weighed) -> bool:
        if weighed.weight is not Weight.SUSPECT:
            return weighed.weight is Weight.FIRM
        # Wrong contents return wrong values, and a null reference aborts.
        kind = weighed.finding.kind
        return (
            wrong_values
            if kind is Kind.BINDING_CONTENTS
            else kind is not Kind.LIFETIME or not wrong_values
        )

    return Criterion(counts)


def aborted(run: Run) -> bool:
    """The runtime refused something, which it cannot do over what happens inside a kernel."""
    return run.failure is not None and run.failure.kind == "error"


def can_explain(finding: Finding, run: Run) -> bool:
    """Wrong contents cannot abort a run by themselves."""
    return not (aborted(run) and finding.kind is Kind.BINDING_CONTENTS)
