"""Whether a pass makes the result depend on the order of workgroups or threads."""

from dataclasses import replace

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion, wrong_from_the_start
from passblame.analysis.criteria import aborted
from passblame.analysis.facts import Facts
from passblame.analysis.timelines import Passes
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.miscomputing import before_the_kernels
from passblame.analysis.values.oracles import ExecutingOracle, deadline_for
from passblame.compiler.phases import KernelStage
from passblame.compiler.snapshots.forms import TILING
from passblame.model.judgements import Bad
from passblame.model.values import FindRace, Seen
from passblame.progress import Progress, Stage
from passblame.search.blame import Doubt, Suspects, blame
from passblame.verdict import Outcome


def does_the_order_matter(facts: Facts) -> Conclusion | None:
    """Blames a race even if the run came out right, unless the runtime refused a command."""
    for evaluation in () if aborted(facts.run) else facts.evaluations:
        if evaluation.race and evaluation.race.finding:
            return _blame(facts, evaluation, evaluation.race)
    return None


def _blame(facts: Facts, evaluation: Evaluation, seen: Seen) -> Conclusion | None:
    assert seen.finding
    programs, reference = facts.programs, evaluation.reference
    oracle = ExecutingOracle(
        lambda program: facts.reader.ask(FindRace(reference, program)),
        programs.of,
        deadline_for(facts.job),
    )
    facts.job.report(Progress(Stage.SEARCH, "bisecting the phases for the race"))
    found = blame(programs.until(KernelStage.SOURCES, reference), oracle)
    if (
        isinstance(found, Suspects)
        and found.doubt is Doubt.FROM_THE_START
        and not isinstance(found.timeline, Passes)
    ):
        return _promised_by_the_reporter(facts, evaluation, found.bad)
    if found is None and (earlier := before_the_kernels(facts, evaluation)):
        return replace(earlier, findings=(*earlier.findings, replace(seen.finding, latent=True)))
    if found is None and seen.executable and (sources := programs.sources):
        facts.job.report(Progress(Stage.SEARCH, f"bisecting the passes of @{seen.executable}"))
        passes = Passes(facts.dumps.executable(seen.executable))
        oracle = oracle.on(lambda snapshot: replace(sources, kernels=(snapshot.path,)))
        tiling = [index for index, step in enumerate(passes.steps) if step.pass_name in TILING]
        if tiling and isinstance(oracle.judge(passes.snapshot(tiling[-1])), Bad):
            passes = passes.until(tiling[-1])
        found = blame(passes, oracle)
    found = found or Suspects(facts.timeline, range(0), Bad((seen.finding,)), {}, Doubt.VANISHED)
    return conclusion_of(facts.reader, found)


def _promised_by_the_reporter(facts: Facts, evaluation: Evaluation, bad: Bad) -> Conclusion | None:
    message = bad.findings[0].message
    if evaluation.call.function in facts.plan.invented:
        facts.remarks.append(f"On the made-up inputs, {message}.")
        return None
    if not facts.programs.is_the_reporters(evaluation.reference):
        summary = f"The result depends on the order as soon as the front end is lowered: {message}."
        return Conclusion(Outcome.INCONCLUSIVE, summary, findings=bad.findings)
    return wrong_from_the_start(message, bad.findings)
