"""Analyses on the release that shows the reported failure, where it is not known which that is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from passblame.analysis import Analysis, analyse_job
from passblame.analysis.assembly import assemble
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.extras import shows_a_fault
from passblame.analysis.facts import Observed
from passblame.analysis.headline import as_clause, first_that_fits, headed
from passblame.analysis.symptom import answered, is_unreadable, opened, opening_for
from passblame.compiler.job import Job
from passblame.compiler.toolchain import version_key
from passblame.compiler.toolchain.versions import BUILDS
from passblame.errors import KilledError, RequestError, SetupError
from passblame.model.findings import Kind
from passblame.verdict import Outcome, ReleaseChoice, ReleaseResult, Verdict

_STEPS_BACK = (1, 3, 7, len(BUILDS))
"""Where else to look for a release that takes the module. Each may cost a download."""


class _Fit(IntEnum):
    """How well a release's verdict answers the report."""

    REFUSES = 0
    BLAMES_THE_INPUT = 1
    NOTHING = 2
    UNSURE = 3
    ANOTHER_FAULT = 4
    ANOTHER_SYMPTOM = 5
    SHOWS = 6


_RESULTS = {
    _Fit.REFUSES: "unknown",
    _Fit.NOTHING: "good",
    _Fit.UNSURE: "unknown",
    _Fit.SHOWS: "bad",
}


@dataclass(frozen=True)
class _Trial:
    job: Job
    analysis: Analysis
    fit: _Fit

    @property
    def release(self) -> str:
        return self.job.tools.toolchain.version

    @property
    def result(self) -> ReleaseResult:
        said = {"release": self.release, "detail": self.analysis.verdict.summary}
        return ReleaseResult.model_validate(said | {"result": _RESULTS.get(self.fit, "different")})


def analyse_report(job: Job) -> Analysis:
    """The job's analysis, put as an answer to what the reporter saw."""
    analysis = analyse_job(job)
    facts = analysis.facts
    matched = bool(facts and facts.run.matched)
    compiler = facts.compilation.finished if facts else None
    verdict = answered(analysis.verdict, job.symptom, matched=matched, compiler=compiler)
    return replace(analysis, verdict=verdict)


def analyse_candidates(
    candidates: Sequence[str], job_on: Callable[[str], Job]
) -> tuple[Job, Analysis]:
    """Raises `SetupError` if none of them can be installed."""
    trials: list[_Trial] = []
    missing: dict[str, SetupError] = {}
    for release in (*candidates, *_further(candidates)):
        best = max((trial.fit for trial in trials), default=None)
        if best is _Fit.SHOWS or (
            release not in candidates and (best is not _Fit.REFUSES or missing)
        ):
            break
        try:
            job = job_on(release)
        except KilledError:
            raise
        except SetupError as error:
            missing[release] = error
        else:
            trials.append(_try(job))
    if not trials:
        raise next(iter(missing.values()))
    chosen = max(trials, key=lambda trial: trial.fit)
    return chosen.job, replace(chosen.analysis, verdict=_explained(chosen, trials, missing))


def _further(candidates: Sequence[str]) -> list[str]:
    releases, oldest = list(BUILDS), min(map(version_key, candidates))
    older = [release for release in releases if version_key(release) < oldest]
    back = [older[-min(step, len(older))] for step in _STEPS_BACK] if older else []
    return [r for r in dict.fromkeys([*back, releases[-1]]) if r not in candidates]


def _try(job: Job) -> _Trial:
    try:
        analysis = analyse_report(job)
    except RequestError as error:
        if error.field not in ("flags", "pass_pipeline"):
            raise
        verdict = assemble(Observed(job=job), Conclusion(Outcome.INCONCLUSIVE, str(error)))
        return _Trial(job, Analysis(verdict, {}, job), _Fit.REFUSES)
    return _Trial(job, analysis, _fit(analysis.verdict))


def _fit(verdict: Verdict) -> _Fit:
    seen = verdict.reported.seen if verdict.reported else None
    if seen:
        return _Fit.SHOWS
    if is_unreadable(verdict):
        return _Fit.REFUSES
    if verdict.outcome is Outcome.INPUT_AT_FAULT:
        return _Fit.BLAMES_THE_INPUT
    if verdict.side_finding:
        return _Fit.ANOTHER_FAULT
    if not shows_a_fault(verdict):
        return _Fit.NOTHING if verdict.outcome is Outcome.NO_DIVERGENCE else _Fit.UNSURE
    # A race is the reported fault even where this machine's run had the luck to come out right.
    races = any(finding.kind is Kind.RACE and not finding.latent for finding in verdict.findings)
    return _Fit.SHOWS if seen is None or races else _Fit.ANOTHER_SYMPTOM


def _explained(chosen: _Trial, trials: list[_Trial], missing: dict[str, SetupError]) -> Verdict:
    verdict, release = chosen.analysis.verdict, chosen.release
    ran = [trial.release for trial in trials if trial.fit is not _Fit.REFUSES]
    refusing = [trial.release for trial in trials if trial.fit is _Fit.REFUSES]
    outcome = verdict.outcome
    if chosen.fit is _Fit.SHOWS:
        what = "the reported failure" if verdict.reported and verdict.reported.seen else "a fault"
        others = _either([other for other in ran if other != release])
        reason = f"{release} was analysed because {what} shows there"
        reason += f", and not on {others}" if others else ""
    elif chosen.fit is _Fit.REFUSES:
        reason = "None of those tried takes the module with these flags"
        outcome = Outcome.INCONCLUSIVE
        summary = (
            f"The module could not be tried on IREE {_either(refusing)}, and the reporter's own "
            "build may differ from them."
        )
        verdict = headed(verdict, summary, f"On {release}, {as_clause(verdict.summary)}.")
        verdict = verdict.model_copy(update={"remedy": "Name the release that takes the module."})
    elif chosen.fit is _Fit.BLAMES_THE_INPUT:
        reason = f"The input is at fault on each that takes it: {', '.join(ran)}"
    else:
        reason = f"The failure was not reproduced on {_either(ran)}, and this is about {release}"
        reason += ", where a fault shows" if chosen.fit > _Fit.UNSURE else ""
        verdict = _not_reproduced(verdict, ran)
    sentences = [f"The release was not known. {reason}."]
    if refusing and chosen.fit is not _Fit.REFUSES:
        sentences.append(f"The module or its flags are not taken by {_either(refusing)}.")
    if missing:
        sentences.append(f"IREE {' and '.join(missing)} could not be installed.")
        if outcome in (Outcome.NO_DIVERGENCE, Outcome.INPUT_AT_FAULT):
            outcome, verdict = Outcome.INCONCLUSIVE, opened(verdict, sentences[-1].rstrip("."))
            remedy = f"Try again once IREE {' and '.join(missing)} can be installed."
            verdict = verdict.model_copy(update={"remedy": remedy})
    absent = (ReleaseResult(release=r, result="unknown", detail=str(e)) for r, e in missing.items())
    tried = (*(trial.result for trial in trials), *absent)
    choice = ReleaseChoice(tried=tried, reason=" ".join(sentences))
    return verdict.model_copy(update={"outcome": outcome, "choice": choice})


def _not_reproduced(verdict: Verdict, releases: Sequence[str]) -> Verdict:
    opening, reported = f"Not reproduced on IREE {_either(releases)}", verdict.reported
    if reported and reported.seen is False and verdict.summary.startswith(opening_for(reported)):
        whole = opening + verdict.summary.removeprefix(opening_for(reported))
        # A cut could drop the clause that says what was not checked.
        return headed(verdict, first_that_fits(whole, f"{opening}."), whole)
    return opened(verdict, opening)


def _either(releases: Sequence[str]) -> str:
    *first, last = sorted(releases, key=version_key) or [""]
    return f"{', '.join(first)} or {last}" if first else last
