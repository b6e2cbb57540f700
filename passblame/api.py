"""The way in, for the command line, the worker and Python programs."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from passblame.analysis import Analysis, analyse_job
from passblame.analysis.comparisons import judge_of, on_target
from passblame.analysis.control import compare_with_control
from passblame.history import find_releases, find_workarounds
from passblame.intake import control_job, prepare
from passblame.job import Job
from passblame.progress import Reporter, silent
from passblame.render import prepare_out, write_bundle
from passblame.request import Request
from passblame.verdict import Outcome, Releases, Verdict

_NO_FAULT = (Outcome.NO_DIVERGENCE, Outcome.INPUT_AT_FAULT, Outcome.INCONCLUSIVE)


def bisect(
    request: Request,
    *,
    out: Path | str | None = None,
    progress: Reporter | None = None,
    trusted: bool = False,
    iree_env: Path | str | None = None,
) -> Verdict:
    """Finds the pass that broke the request's module.

    `out` is a folder for the verdict, the snapshots and the replay command. `trusted` lifts the
    confinement and the flag policy. Raises `RequestError` for a request that cannot be taken.
    """
    return analyse(
        request,
        out=None if out is None else Path(out),
        progress=progress or silent,
        trusted=trusted,
        iree_env=None if iree_env is None else Path(iree_env),
        stays_here=True,
    )


def analyse(
    request: Request,
    *,
    out: Path | None = None,
    progress: Reporter = silent,
    on_verdict: Callable[[Verdict], None] | None = None,
    cancel: threading.Event | None = None,
    trusted: bool = False,
    iree_env: Path | None = None,
    stays_here: bool = False,
) -> Verdict:
    """As `bisect`. `on_verdict` gets the verdict before releases and workarounds join it.

    Unless `out` stays on this machine, its replay script names none of this machine's paths.
    """
    if out:
        prepare_out(out)
    with tempfile.TemporaryDirectory(prefix="passblame-", ignore_cleanup_errors=True) as folder:
        job = prepare(
            request,
            Path(folder),
            trusted=trusted,
            cancel=cancel,
            report=progress,
            iree_env=iree_env,
        )
        analysis = analyse_job(job)
        tools = job.tools.toolchain.tool("iree-opt").parent if stays_here else None
        files = {**analysis.files, f"input{job.source.suffix}": job.source}

        def write(verdict: Verdict) -> None:
            if out:
                write_bundle(out, verdict, files, tools=tools)

        verdict = _with_comparisons(request, job, analysis)
        if request.releases or request.workarounds:
            write(verdict)
            if on_verdict:
                on_verdict(verdict)
            verdict = _with_history(request, analysis.job, verdict)
        write(verdict)
    return verdict


def _with_comparisons(request: Request, job: Job, analysis: Analysis) -> Verdict:
    targets = tuple(on_target(job, target) for target in request.also_targets)
    control = None
    if request.control is not None:
        control = compare_with_control(analysis, control_job(job, request))
    return analysis.verdict.model_copy(update={"targets": targets, "control": control})


def _with_history(request: Request, job: Job, verdict: Verdict) -> Verdict:
    deciding = any(not finding.latent for finding in verdict.findings)
    fault = verdict.outcome not in _NO_FAULT or (
        verdict.outcome is Outcome.INCONCLUSIVE and deciding
    )
    judge = judge_of(verdict)
    update: dict[str, object] = {}
    if request.workarounds:
        update["workarounds"] = find_workarounds(job, verdict, judge) if fault else ()
    if request.releases:
        nothing = Releases(note="There is no fault of IREE's to look for in other releases.")
        update["releases"] = find_releases(job, judge) if fault else nothing
    return verdict.model_copy(update=update)
