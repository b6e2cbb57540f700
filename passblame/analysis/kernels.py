"""Whether a kernel's tiles or its count go wrong, and in which of its executable's own passes."""

from dataclasses import dataclass, replace

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.checker import Checker
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM, Criterion, aborted, criterion_for
from passblame.analysis.divergence import first_bad_phase
from passblame.analysis.facts import Facts
from passblame.analysis.oracles import ChecksOracle
from passblame.analysis.timelines import Passes
from passblame.compiler.phases import KernelStage
from passblame.compiler.snapshots import PassList, Step
from passblame.compiler.snapshots.forms import DISTRIBUTION, TILING
from passblame.model.checked import Checked, Weighed, Weight
from passblame.model.findings import Kind
from passblame.model.judgements import Bad
from passblame.model.questions import CheckKernel, Lowering
from passblame.model.scenario import KernelName, Snapshot
from passblame.progress import Progress, Stage
from passblame.search.blame import Doubt, Suspects, blame


@dataclass(frozen=True)
class Translation:
    """A list of passes that takes kernels through their forms."""

    checker: Checker
    launches: Snapshot
    passes: PassList
    name: KernelName | None = None
    """None for all kernels."""

    def last_of(self, *names: str) -> int | None:
        steps = enumerate(self.passes.steps)
        own = (i for i, s in steps if s.pass_name in names and not s.failed and self._sees(s))
        return max(own, default=None)

    def _sees(self, step: Step) -> bool:
        if self.name is None:
            return True
        symbols = dict(step.scope.chain)
        wanted = {"hal.executable.variant": self.name.variant, "func.func": self.name.export}
        return all(symbols.get(op, symbol) == symbol for op, symbol in wanted.items())

    def check(self, snapshot: Snapshot) -> Checked:
        index, earlier = snapshot.step, self.passes.snapshot
        tiling, distribution = self.last_of(*TILING), self.last_of(DISTRIBUTION)
        form = Lowering.TILED if index <= (-1 if tiling is None else tiling) else Lowering.LOWERED
        question = CheckKernel(self.launches, self.checker.scenario, self.name, snapshot.path, form)
        if distribution is not None and index >= distribution:
            question = replace(
                question,
                form=Lowering.DISTRIBUTED,
                body=earlier(distribution) if index > distribution else None,
                tiled=earlier(distribution - 1),
            )
        return self.checker.reader.check(question)


def does_a_kernel_go_wrong_first(facts: Facts) -> Conclusion | None:
    """Blames a kernel's pass, unless the host program goes wrong before kernels are translated."""
    criterion = criterion_for(facts.run)
    phase, seen = first_bad_phase(facts, criterion)
    related = not aborted(facts.run) or any(w.finding.kind is Kind.WORKGROUP_COUNT for w in seen)
    first = phase is None or phase.kernels is KernelStage.LAUNCHED
    return blame_kernel(facts, criterion) if related and first else None


def does_a_kernel_go_wrong(facts: Facts) -> Conclusion | None:
    return None if facts.run.matched else blame_kernel(facts, FIRM)


def blame_kernel(
    facts: Facts, criterion: Criterion, executable: str | None = None
) -> Conclusion | None:
    """None if no kernel has a finding that counts. `executable` narrows the search to one."""
    for found in criterion.counted(facts.kernels):
        if found.kernel and executable in (None, found.kernel.executable):
            conclusion = _blame(facts, found.kernel, found, criterion)
            # What is only suspect, and cannot be pinned on a pass, says nothing.
            if conclusion.culprit or found.weight is Weight.FIRM:
                return conclusion
    return None


def _blame(facts: Facts, name: KernelName, seen: Weighed, criterion: Criterion) -> Conclusion:
    assert facts.checker.kernels
    facts.job.report(Progress(Stage.SEARCH, f"bisecting the passes of @{name.executable}"))
    timeline = Passes(facts.dumps.executable(name.executable))
    translation = Translation(facts.checker, facts.checker.kernels.launches, timeline.dumped, name)
    oracle = ChecksOracle(lambda s: _about(seen.finding.kind, translation.check(s)), criterion)
    # Tiles are plain to see only until the kernel is vectorised.
    tiling = translation.last_of(*TILING)
    if tiling is not None and isinstance(oracle.judge(timeline.snapshot(tiling)), Bad):
        timeline = timeline.until(tiling)
    vanished = Suspects(timeline, range(0), Bad((seen.finding,)), {}, Doubt.VANISHED)
    return conclusion_of(facts.reader, blame(timeline, oracle) or vanished)


def _about(kind: Kind, checked: Checked) -> Checked:
    """Keeps only the findings and unknowns that bear on the fault that is sought."""
    findings = tuple(found for found in checked.findings if found.finding.kind is kind)
    # A kernel whose count cannot be read has had no other check either.
    unknown = {k: n for k, n in checked.unknown.items() if k in (kind, Kind.WORKGROUP_COUNT)}
    return replace(checked, findings=findings, unknown=unknown)
