"""Runs the reporter's own list of passes under `iree-opt`."""

import re
from dataclasses import dataclass
from functools import partial

from passblame.compiler.flags import name_of, steers_passes
from passblame.compiler.job import Job
from passblame.compiler.phases import Phase
from passblame.compiler.snapshots.compilation import fresh_folder, local, print_source
from passblame.compiler.snapshots.diagnostics import (
    as_failed,
    compile_failure,
    first_error,
    raise_for_flags,
    rejected_flags,
)
from passblame.compiler.snapshots.failing import FailingPass, failing_step
from passblame.compiler.snapshots.irtext import MODULE
from passblame.compiler.snapshots.passes import PassList, record
from passblame.compiler.snapshots.segment import Segment
from passblame.compiler.snapshots.site import FailureSite, Undecided, find_site
from passblame.errors import RequestError
from passblame.sandbox import Ending

_REFUSED_PIPELINE = re.compile(
    r"MLIR Textual PassPipeline Parser|does not refer to a registered pass|failed to add `"
    r"|<Pass-Options-Parser>|Can't add pass|expected pass pipeline to be wrapped"
)
_AFTER_COPY_ON_WRITE = re.compile(r'"stream\.(cmd\.\w+|async\.(execute|concurrent))"')


@dataclass(frozen=True)
class PipelineRun:
    passes: PassList
    """Without steps if the module could not be read."""
    failing: FailingPass | Undecided | None
    input_error: str | None


def run_pipeline(job: Job) -> PipelineRun:
    """Raises `RequestError` if `iree-opt` refuses the pipeline or a flag."""
    flags = _accepted_flags(job)
    folder = fresh_folder(job, Phase.PIPELINE)
    start, printed = print_source(job, folder)
    if printed.ending is Ending.ERROR:
        return PipelineRun(PassList(job, job.source), None, first_error(printed))
    if printed.ending is not Ending.OK:
        failure = compile_failure(printed) if printed.ending is Ending.CRASH else None
        undecided = Undecided("iree-opt does not get through reading the module", failure)
        return PipelineRun(PassList(job, job.source), undecided, None)
    segment = Segment(job, Phase.PIPELINE, "iree-opt", job.source, flags, start)
    output = local(job, folder / "output.mlirbc")
    arguments = [local(job, job.source), *flags, "--emit-bytecode", "-o", output]
    run = partial(job.tools.run, "iree-opt", arguments)
    finished = as_failed(run())
    site = None if finished.ending is Ending.OK else find_site(finished, [segment], run)
    in_place = _AFTER_COPY_ON_WRITE.search(start.read_text(errors="replace")) is not None
    if isinstance(site, FailureSite):
        passes = PassList.of(record(site.segment, in_place=in_place))
        return PipelineRun(passes, failing_step(passes, site), None)
    if finished.ending in (Ending.TIMEOUT, Ending.LIMIT):
        return PipelineRun(PassList(job, start, in_place=in_place), site, None)
    return PipelineRun(PassList.of(record(segment, in_place=in_place)), site, None)


def _accepted_flags(job: Job) -> tuple[str, ...]:
    """The pipeline, and the job's flags but for those that only `iree-compile` has."""
    if not job.pass_pipeline:
        raise ValueError("the job has no pass pipeline")
    pipeline = job.pass_pipeline.strip()
    if not re.match(rf"({re.escape(MODULE)}|any)\s*\(", pipeline):
        pipeline = f"{MODULE}({pipeline})"
    flags = [flag for flag in job.flags if steers_passes(flag)]
    folder = fresh_folder(job, "arguments")
    (folder / "empty.mlir").write_text("module {}\n")
    while True:
        arguments = [f"--pass-pipeline={pipeline}", *flags, local(job, folder / "empty.mlir")]
        finished = job.tools.run("iree-opt", arguments)
        refused = rejected_flags(finished)
        if not any(f"--{name_of(flag)}" in refused for flag in flags):
            break
        checked = job.tools.run(
            "iree-compile", [*flags, "--compile-to=input", local(job, folder / "empty.mlir")]
        )
        raise_for_flags(checked, flags, job.tools.toolchain.version)
        flags = [flag for flag in flags if f"--{name_of(flag)}" not in refused]
    if _REFUSED_PIPELINE.search(finished.stderr):
        reason = compile_failure(finished).message.rpartition("error: ")[2]
        raise RequestError(f"iree-opt refuses the pass pipeline: {reason}", field="pass_pipeline")
    return (f"--pass-pipeline={pipeline}", *flags)
