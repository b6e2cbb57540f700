"""What a check is given, and where it reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from passblame.checks.counts import Counts
from passblame.evaluator.trace import Trace
from passblame.execution.values import Value
from passblame.findings import Finding, Kind
from passblame.ir import Op
from passblame.reader.questions import Assessment, Weighed, Weight

# One fault in a loop or a shared kernel shows many times, and the first few say it all.
_MAX_FINDINGS = 4
MAX_REASONS = 8


@dataclass
class Results:
    findings: list[Weighed] = field(default_factory=list)
    checked: Counter[Kind] = field(default_factory=Counter)
    unknown: Counter[Kind] = field(default_factory=Counter)
    reasons: dict[str, None] = field(default_factory=dict)

    def passed(self, kind: Kind, count: int = 1) -> None:
        self.checked[kind] += count

    def unsure(self, kind: Kind, reason: str) -> None:
        self.unknown[kind] += 1
        self.reasons[reason] = None

    def found(self, weighed: Weighed) -> None:
        finding = weighed.finding
        self.checked[finding.kind] += 1
        alike = [
            other.finding.where
            for other in self.findings
            if (other.finding.kind, other.weight) == (finding.kind, weighed.weight)
        ]
        if finding.where not in alike and len(alike) < _MAX_FINDINGS:
            self.findings.append(weighed)

    def summary(self) -> Assessment:
        findings = tuple(sorted(self.findings, key=lambda weighed: -weighed.weight))
        return Assessment(findings, self.checked, self.unknown, tuple(self.reasons)[:MAX_REASONS])


@dataclass(frozen=True)
class Context:
    trace: Trace
    results: Results
    source: Trace | None = None
    baseline: Trace | None = None
    kernels_fixed: bool = True
    expected_outputs: Sequence[Value] = ()
    """These four are described at `Assess`."""
    counts: Counts | None = None

    def report(self, op: Op, finding: Finding, weight: Weight = Weight.FIRM) -> None:
        # A value that was only assumed may be one that the program never sees.
        if self.trace.assumed and not self._assumes_alike():
            weight = min(weight, Weight.SUSPECT)
        placed = replace(finding, op=op.title, location=op.location, function=self.trace.function)
        self.results.found(Weighed(placed, weight))

    def _assumes_alike(self) -> bool:
        return any(t and t.answers == self.trace.answers for t in (self.source, self.baseline))

    def comparable(self, reference: Trace | None, kind: Kind) -> Trace | None:
        """The reference, if it took the same path to the end as this trace."""
        if reference is None or self.trace.stopped:
            return None
        if reference.stopped:
            self.results.unsure(kind, reference.stopped)
        elif reference.answers != self.trace.answers:
            self.results.unsure(kind, "tensor data decides the path, and passes move its readbacks")
        else:
            return reference
        return None
