"""Which findings count, given what the real run did."""

from collections.abc import Callable
from dataclasses import dataclass

from passblame.compiler.runs import Run
from passblame.compiler.runs.statuses import is_a_kernels
from passblame.model.checked import Checked, Weighed, Weight
from passblame.model.findings import Finding, Kind
from passblame.model.judgements import Bad, Good, Judgement, Unknown


@dataclass(frozen=True)
class Criterion:
    """The findings that a search is after."""

    counts: Callable[[Weighed], bool]

    def counted(self, checked: Checked) -> list[Weighed]:
        return [weighed for weighed in checked.findings if self.counts(weighed)]

    def findings(self, checked: Checked) -> tuple[Finding, ...]:
        return tuple(weighed.finding for weighed in self.counted(checked))

    def judge(self, checked: Checked, sought: Weighed | None = None) -> Judgement:
        """Good only if the checks that would show the `sought` finding were made."""
        if findings := self.findings(checked):
            return Bad(findings)
        if sought and sought.comparison in checked.uncompared:
            return Unknown("it computes the data in question, where the others only move it")
        if checked.out_of_steps:
            made = sought is not None and sought.early and checked.past_early_trips
        else:
            made = not any(checked.unknown.values())
        if made and checked.complete:
            return Good()
        return Unknown(next(iter(checked.reasons), "some of its checks could not be made"))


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
    """Whether the runtime refused a command of the host. No value in a kernel can cause that."""
    return bool(run.failure and run.failure.kind == "error" and not is_a_kernels(run.failure))


def can_explain(finding: Finding, run: Run) -> bool:
    """Whether the finding can cause the run's failure. Wrong contents cannot abort a run."""
    return not (aborted(run) and finding.kind is Kind.BINDING_CONTENTS)
