"""Takes a request or refuses it, and lays it out in its job folder."""

import math
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.compiler import flags, snapshots, toolchain
from passblame.compiler.job import Job
from passblame.compiler.tuning import without_unknown_tuning
from passblame.errors import RequestError, SetupError
from passblame.intake import control, text
from passblame.intake.files import DataFiles, safe_name
from passblame.model.comparison import USUAL, Thresholds
from passblame.model.symptom import read_symptom
from passblame.progress import Reporter, silent
from passblame.request import DEFAULT_REDUCE_SECONDS, DEFAULT_RELEASE, LISTS, THRESHOLDS, Request
from passblame.sandbox import Tools

__all__ = ["candidates_of", "check", "prepare"]

_MOST_VALUES = 10_000
_MOST_TARGETS = 12
_MOST_SAID = 20_000


@dataclass(frozen=True)
class _Taken:
    """What checking a request found out."""

    release: str | None
    flags: flags.VettedFlags
    pipeline: str | None
    files: DataFiles
    control: control.Changes


def check(request: Request, *, trusted: bool = False) -> None:
    """Raises `RequestError` for a request that cannot be taken. It starts no process."""
    _take(request, trusted)


def candidates_of(request: Request) -> tuple[str, ...]:
    """The releases to try, in order. There are none where `iree` names another than they do."""
    try:
        listed = [toolchain.check_version(text) for text in request.candidates if text.strip()]
    except RequestError as error:
        raise RequestError(str(error), "candidates") from None
    named = [toolchain.check_version(text) for text in [request.iree or ""] if text.strip()]
    return tuple(dict.fromkeys([*named, *listed])) if set(named) <= set(listed) else ()


def prepare(
    request: Request,
    folder: Path,
    *,
    trusted: bool = False,
    cancel: threading.Event | None = None,
    report: Reporter = silent,
    iree_env: Path | None = None,
) -> Job:
    """Checks the request, gets its release, and writes its module and files into `folder`."""
    taken = _take(request, trusted)
    assumptions, notes = list(taken.flags.assumptions), list(taken.flags.notes)
    if iree_env is not None:
        chain = toolchain.from_environment(iree_env)
        if taken.release and taken.release != chain.version:
            notes.append(f"Used the environment's IREE {chain.version}, not {taken.release}.")
    else:
        chain = toolchain.release(taken.release or DEFAULT_RELEASE, report, cancel)
        if taken.release is None:
            assumptions.insert(0, f"No release was given, so it is IREE {DEFAULT_RELEASE}.")
    if request.candidates:
        notes.append(f"Used IREE {chain.version}, as asked, and tried none of the candidates.")

    spelled = flags.for_release(taken.flags.flags, chain.version)
    notes += [
        f"Used --{flags.name_of(new)}, which is IREE {chain.version}'s --{flags.name_of(old)}."
        for old, new in zip(taken.flags.flags, spelled, strict=True)
        if old != new
    ]
    if taken.pipeline and not (request.pass_pipeline or "").strip():
        notes.append("The module is a crash reproducer, so its own pass pipeline was run.")
    values = [*request.inputs, *request.expected_outputs]
    notes += [
        f"No input, expected output or parameter names the file {name[:80]!r}."
        for name in taken.files.unused(values, request.parameters)
    ]
    thresholds = _thresholds(request)
    if thresholds != USUAL and not request.expected_outputs:
        notes.append("The thresholds were not used, since there are no expected outputs.")

    if request.reduce_seconds != DEFAULT_REDUCE_SECONDS and not (request.reduce or request.sweep):
        notes.append("The time for reducing was not used, since no reduction was asked for.")

    folder = folder.absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        source = _place(request.module, folder, "input")
        twin = None if request.control is None else _place(request.control, folder, "control")
        inputs = taken.files.place_values(request.inputs, folder)
        expected_outputs = taken.files.place_values(request.expected_outputs, folder)
        parameters = taken.files.place_parameters(request.parameters, folder)
    except OSError as error:
        raise SetupError(f"The job's files cannot be written: {error.strerror}.") from error
    job = Job(
        tools=Tools(
            chain,
            folder,
            timeout=request.timeout,
            confined=not trusted,
            cancel=cancel or threading.Event(),
        ),
        source=source,
        flags=spelled,
        function=_function(request),
        inputs=inputs,
        expected_outputs=expected_outputs,
        parameters=parameters,
        thresholds=thresholds,
        run=request.run,
        pass_pipeline=taken.pipeline,
        symptom=read_symptom(symptom) if (symptom := (request.symptom or "").strip()) else None,
        assumptions=tuple(assumptions),
        notes=tuple(notes),
        report=report,
        withheld=flags.for_release(taken.flags.withheld, chain.version),
    )
    return control.with_control(without_unknown_tuning(job), taken.control, twin)


def _take(request: Request, trusted: bool) -> _Taken:
    _check_form(request)
    skim = text.skim(request.module, "module")
    if request.control is not None:
        text.skim(request.control, "control")
    release = (request.iree or "").strip() or None
    if release:
        release = toolchain.check_version(release)
    candidates_of(request)
    vetted = flags.vet(request.flags, trusted=trusted)
    if skim.has_targets:
        vetted = _without_default_target(vetted, request.flags)
    for target in request.also_targets:
        flags.check_target(target)
    pipeline = (request.pass_pipeline or "").strip() or None
    if pipeline is None and skim.reproducer:
        pipeline = snapshots.embedded_pipeline(skim.reproducer)
    if pipeline:
        _check_pipeline(pipeline, trusted)
    _function(request)
    files = DataFiles(request.files)
    files.check_values(request.inputs, "inputs")
    files.check_values(request.expected_outputs, "expected_outputs")
    files.check_parameters(request.parameters)
    return _Taken(release, vetted, pipeline, files, control.changes_in(request, trusted=trusted))


def _check_form(request: Request) -> None:
    """The slips that are easy to make from Python."""
    for name in LISTS:
        entries = getattr(request, name)
        if isinstance(entries, str) or not all(isinstance(entry, str) for entry in entries):
            raise RequestError(f"{name} must be a list of strings.", name)
        most = _MOST_TARGETS if name in ("also_targets", "candidates") else _MOST_VALUES
        if len(entries) > most:
            raise RequestError(
                f"{name} has {len(entries)} entries; at most {most} are taken.", name
            )
    if not isinstance(request.module, str | bytes | Path):
        raise RequestError("The module must be text, bytes or a pathlib.Path.", "module")
    if not (math.isfinite(request.timeout) and request.timeout > 0):
        raise RequestError("The timeout must be a number of seconds above zero.", "timeout")
    if not (math.isfinite(request.reduce_seconds) and request.reduce_seconds > 0):
        message = "The time for reducing must be a number of seconds above zero."
        raise RequestError(message, "reduce_seconds")
    for name in THRESHOLDS:
        value = getattr(request, name)
        if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
            raise RequestError(f"{name} must be a number from 0 up.", name)
    if not isinstance(request.symptom, str | None) or len(request.symptom or "") > _MOST_SAID:
        raise RequestError(f"The symptom must be at most {_MOST_SAID:,} characters.", "symptom")
    if request.equality_mode not in (None, "approximate", "exact"):
        raise RequestError("equality_mode must be approximate or exact.", "equality_mode")
    module = request.module
    if isinstance(module, str) and re.fullmatch(r"[\w.~-][\w./~-]{0,300}\.mlir(bc)?", module):
        message = f"The module is the name {module!r}. Give the file's contents, or a pathlib.Path."
        raise RequestError(message, "module")


def _check_pipeline(pipeline: str, trusted: bool) -> None:
    if re.search(r"[\x00\ud800-\udfff]", pipeline) or len(pipeline) > 100_000:
        raise RequestError("The pass pipeline is too long, or is not text.", "pass_pipeline")
    flags.check_pipeline(pipeline, trusted=trusted)


def _thresholds(request: Request) -> Thresholds:
    absolute = {
        "f16": request.expected_f16_threshold,
        "bf16": request.expected_bf16_threshold,
        "f32": request.expected_f32_threshold,
        "f64": request.expected_f64_threshold,
    }
    given = tuple((name, value) for name, value in absolute.items() if value is not None)
    return Thresholds(given, request.expected_rtol, request.equality_mode == "exact")


def _function(request: Request) -> str | None:
    name = (request.function or "").strip().removeprefix("@")
    if len(name) > 1000 or not name.isprintable():
        raise RequestError(f"{name[:80]!r} is not the name of a function.", "function")
    return name or None


def _without_default_target(vetted: flags.VettedFlags, given: Sequence[str]) -> flags.VettedFlags:
    """The compiler keeps the devices that a module names, so a default would be a false claim."""
    names = {flags.name_of(flag) for flag in flags.with_flags((), given)}
    own = tuple(flag for flag in vetted.flags if flags.name_of(flag) in names)
    return vetted if flags.backends(own) else replace(vetted, flags=own, assumptions=())


def _place(module: text.Module, folder: Path, fallback: str) -> Path:
    """Source locations show the file's name, so the reporter's own is kept."""
    name = module.name if isinstance(module, Path) else fallback
    # The folder is a working directory, where a name such as json.py would mean something.
    if not name.lower().endswith((".mlir", ".mlirbc", ".txt")):
        name += ".mlirbc" if text.is_bytecode(module) else ".mlir"
    path = folder / safe_name(name, {entry.name for entry in folder.iterdir()})
    text.write(module, path)
    return path
