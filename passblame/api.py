"""The way in, for the command line, the worker and Python programs."""

import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from passblame.analysis.candidates import analyse_candidates, analyse_report
from passblame.analysis.extras import Fields, extras_for, with_extra
from passblame.intake import candidates_of, prepare
from passblame.intake.naming import with_own_name
from passblame.progress import Reporter, silent
from passblame.render import prepare_out, write_bundle
from passblame.render.bundle import Content
from passblame.request import Request
from passblame.verdict import Verdict


def bisect(
    request: Request,
    *,
    out: Path | str | None = None,
    progress: Reporter | None = None,
    trusted: bool = False,
    iree_env: Path | str | None = None,
    on_verdict: Callable[[Verdict], None] | None = None,
) -> Verdict:
    """Finds the pass that broke the request's module.

    `out` is a folder for the verdict, the snapshots and the replay command. `trusted` lifts the
    confinement and the flag policy. `on_verdict` gets the verdict so far, before each extra joins
    it and at each step of a reduction. Raises `RequestError` for a request that cannot be taken.
    """
    return analyse(
        request,
        out=None if out is None else Path(out),
        progress=progress or silent,
        on_verdict=on_verdict,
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
    """As `bisect`.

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
        added: Mapping[str, Content] = {}
        own = request.module.name if isinstance(request.module, Path) else job.source.name
        named = partial(with_own_name, plain=job.source.name, own=own)

        def publish(fields: Fields, new_files: Mapping[str, Content] | None = None) -> None:
            """The verdict is out early, so that it outlives a time limit that ends an extra."""
            nonlocal added
            added = added if new_files is None else new_files
            so_far = named(verdict.model_copy(update=fields))
            if out:
                write_bundle(out, so_far, {**files, **added}, tools=tools)
            if on_verdict:
                on_verdict(so_far)

        extras = list(extras_for(request, job))
        if request.reduce or request.sweep:
            from passblame.reduction import Reducer, Trials  # It loads NumPy.

            release = None if iree_env else job.tools.toolchain.version
            extras += Reducer(Trials(request, job, take, Path(folder), release), publish).extras()
        for extra in extras:
            publish({})
            verdict = with_extra(verdict, extra, analysis)
        verdict = named(verdict)
        if out:
            write_bundle(out, verdict, {**files, **added}, tools=tools)
    return verdict
