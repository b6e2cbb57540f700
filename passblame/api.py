"""The way in, for the command line, the worker and Python programs."""

import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from passblame.analysis.candidates import analyse_candidates, analyse_report
from passblame.analysis.extras import extras_for, with_extra
from passblame.intake import candidates_of, prepare
from passblame.progress import Reporter, silent
from passblame.render import prepare_out, write_bundle
from passblame.request import Request
from passblame.verdict import Verdict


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
    """As `bisect`. `on_verdict` gets the verdict before each extra joins it.

    Unless `out` stays on this machine, its replay script names none of this machine's paths.
    """
    if out:
        prepare_out(out)
    with tempfile.TemporaryDirectory(prefix="passblame-", ignore_cleanup_errors=True) as folder:
        take = partial(prepare, trusted=trusted, cancel=cancel, report=progress, iree_env=iree_env)
        if iree_env is None and (candidates := candidates_of(request)):
            job, analysis = analyse_candidates(
                candidates,
                lambda iree: take(replace(request, iree=iree, candidates=()), Path(folder, iree)),
            )
        else:
            job = take(request, Path(folder))
            analysis = analyse_report(job)
        tools = job.tools.toolchain.tool("iree-opt").parent if stays_here else None
        files = {**analysis.files, f"input{job.source.suffix}": job.source}

        verdict = analysis.verdict
        for extra in extras_for(request, job):
            # The verdict is out before each, so that it outlives a time limit that ends one.
            if out:
                write_bundle(out, verdict, files, tools=tools)
            if on_verdict:
                on_verdict(verdict)
            verdict = with_extra(verdict, extra, analysis)
        if out:
            write_bundle(out, verdict, files, tools=tools)
    return verdict
