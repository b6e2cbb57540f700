"""What a check is given, and where it reports."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

from passblame.model.checked import Checked, Weighed, Weight
from passblame.model.findings import Finding, Kind
from passblame.semantics.ir import Op
from passblame.semantics.trace.checks.counts import Counts
from passblame.semantics.trace.events import SOME_RESULT, Output, Trace
from passblame.semantics.trace.words import fitted

# One fault in a loop or a shared kernel shows many times, and the first few say it all.
_MAX_FINDINGS = 4
MAX_REASONS = 8


@dataclass
class Results:
    findings: list[Weighed] = field(default_factory=list)
    checked: Counter[Kind] = field(default_factory=Counter)
    unknown: Counter[Kind] = field(default_factory=Counter)
    beyond: Counter[Kind] = field(default_factory=Counter)
    reasons: dict[str, None] = field(default_factory=dict)
    uncompared: set[str] = field(default_factory=set)

    def passed(self, kind: Kind, count: int = 1) -> None:
        self.checked[kind] += count

    def unsure(self, kind: Kind, reason: str) -> None:
        self.unknown[kind] += 1
        self.reasons[reason] = None

    def cannot(self, kind: Kind, reason: str) -> None:
        """For a check that no snapshot of this program allows."""
        self.beyond[kind] += 1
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
            shortened = replace(finding, message=fitted(finding.message))
            self.findings.append(replace(weighed, finding=shortened))

    def summary(self) -> Checked:
        findings = tuple(sorted(self.findings, key=lambda weighed: -weighed.weight))
        reasons, uncompared = tuple(self.reasons)[:MAX_REASONS], tuple(sorted(self.uncompared))
        return Checked(findings, self.checked, self.unknown, self.beyond, reasons, uncompared)


@dataclass(frozen=True)
class Context:
    trace: Trace
    results: Results
    source: Trace | None = None
    baseline: Trace | None = None
    kernels_fixed: bool = True
    """These three are described at `Check`."""
    counts: Counts | None = None

    def report(
        self, op: Op, finding: Finding, weight: Weight = Weight.FIRM, comparison: str | None = None
    ) -> None:
        # A value that was only assumed may be one that the program never sees.
        if self.trace.assumed and not self._assumes_alike():
            weight = min(weight, Weight.SUSPECT)
        placed = replace(
            finding,
            op=op.title,
            location=op.location,
            function=self.trace.function,
            dispatch=self._kernels.get(op),
        )
        self.results.found(Weighed(placed, weight, comparison=comparison))

    def named(self, op: Op, what: str) -> str:
        """Says which result an export is of, where the op exports only one."""
        outputs = (o for o in self.trace.outputs.values() if isinstance(o, Output))
        names = [output.what for output in outputs if output.export is op]
        return f"the buffer of {names[0]}" if what == SOME_RESULT and len(names) == 1 else what

    @cached_property
    def _kernels(self) -> dict[Op, str]:
        return {launch.op: launch.kernel for launch in self.trace.launches}

    def _assumes_alike(self) -> bool:
        return any(t and t.answers == self.trace.answers for t in (self.source, self.baseline))

    def comparable(self, reference: Trace | None, kind: Kind) -> Trace | None:
        """The reference, if it took the same path to the end as this trace."""
        if reference is None:
            return None
        if stopped := self.trace.stopped or reference.stopped:
            self.results.unsure(kind, stopped)
        elif reference.answers != self.trace.answers:
            self.results.unsure(
                kind, "tensor data decides a branch, and a pass moved the op that reads it"
            )
        else:
            return reference
        return None
