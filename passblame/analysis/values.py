"""Wrong values that come from a pass that rewrites computations, before kernels are fixed."""

from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import criterion_for
from passblame.analysis.divergence import blame_phase, first_bad_phase
from passblame.analysis.examiner import is_after
from passblame.analysis.study import Study


def missed_outputs(study: Study) -> tuple[str, ...]:
    """The expected outputs, if the one function that was called returned other values."""
    failure = study.reproduction.run.failure
    wrong = failure and failure.kind == "wrong_output" and len(study.plan.calls) == 1
    return study.job.expected_outputs if wrong else ()


def miscomputed(study: Study) -> Conclusion | None:
    """Works out small results in each early snapshot, and holds them against the expected ones.

    Later snapshots are compared with `flow`, so what is wrong there stays wrong.
    """
    run = study.reproduction.run
    if not (missed := missed_outputs(study)):
        return None
    examiner = replace(study.examiner, missed_outputs=missed)
    early = (phase for phase in study.phases if not is_after(phase, "flow"))
    phases = {phase: examiner.assess_phase(phase) for phase in early}
    study, criterion = replace(study, examiner=examiner, phases=phases), criterion_for(run)
    phase = first_bad_phase(study, criterion)
    return blame_phase(study, phase, criterion) if phase else None
