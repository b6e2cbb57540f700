"""The one ordinary compile, which leaves a snapshot after each phase."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from passblame.compiler.flags import with_flags
from passblame.compiler.job import Job
from passblame.compiler.phases import SERIALISATION, Phase, planned_phases
from passblame.compiler.snapshots.banners import read_log
from passblame.compiler.snapshots.diagnostics import (
    as_failed,
    compile_failure,
    first_error,
    raise_for_flags,
)
from passblame.compiler.snapshots.irtext import EXECUTABLE, EXPORT, VARIANT, ModuleText, OpText
from passblame.errors import SetupError
from passblame.sandbox import Ending, Finished

GENERIC = ("--mlir-print-op-generic", "--mlir-print-debuginfo")
ELIDE_RESOURCES_OVER = 65536
ELIDE = (
    "--mlir-elide-elementsattrs-if-larger=4096",
    f"--mlir-elide-resource-strings-if-larger={ELIDE_RESOURCES_OVER}",
)
ELIDE_SOURCES_OVER = 1 << 20

_RESOLVE_ORDINALS = ("iree-hal-resolve-export-ordinals", "iree-hal-loader-resolve-export-ordinals")
_HOLDERS = ("hal_executable_", "hal_executable_variant_")
_UNKNOWN_PASS = re.compile(r"--mlir-print-ir-\w+ option: Cannot find option named '([^']*)'")
_missing_passes: dict[Path, set[str]] = {}
"""For each installed release, the watched passes that it turned out not to have."""


@dataclass(frozen=True)
class Dump:
    """One op, as a watched pass left it. Nested ops are printed without aliases."""

    pass_name: str
    op_name: str
    symbol: str | None
    text: str
    executable: str | None = None
    """The `hal.executable` that holds the op, or is the op."""
    variant: str | None = None
    """Likewise its variant."""


@dataclass(frozen=True, eq=False)
class Compilation:
    job: Job
    finished: Finished
    phases: dict[Phase, Path]
    """The snapshot after each phase that was completed, in order."""
    module: Path | None
    ordinals: dict[str, dict[int, str]]
    """For each linked executable, the names of its first variant's exports."""
    elided: bool
    watched: list[Dump]
    """In order for each op, but not across ops: the compiler ran with threads."""
    flags: tuple[str, ...]
    folder: Path
    _exact: dict[tuple[str, bool], Path] = field(default_factory=dict, repr=False)
    _making: dict[tuple[str, bool], Lock] = field(default_factory=dict, repr=False)

    @property
    def failed_phase(self) -> Phase | None:
        """The phase that the compile did not complete, if there is one."""
        if self.finished.ending is Ending.OK:
            return None
        return next((name for name in planned_phases(self.flags) if name not in self.phases), None)

    def rerun(self, *more_flags: str) -> Finished:
        """Compiles again, without any dumps."""
        job = self.job
        output = local(job, self.folder / "rerun.vmfb")
        arguments = [local(job, job.source), *self.flags, *more_flags, "-o", output]
        return as_failed(job.tools.run("iree-compile", arguments))

    def exact(self, phase: Phase, *, bytecode: bool = False) -> Path:
        """A snapshot of the phase with nothing elided. With `bytecode` it may be either form."""
        if not self.elided or not is_elided(self.phases[phase]):
            return self.phases[phase]
        with self._making.setdefault((phase, bytecode), Lock()):
            return self._compiled_again(phase, bytecode)

    def _compiled_again(self, phase: Phase, bytecode: bool) -> Path:
        if (phase, bytecode) not in self._exact:
            output = self.folder / f"{phase}.exact.{'mlirbc' if bytecode else 'mlir'}"
            form = ("--emit-mlir-bytecode",) if bytecode else GENERIC
            flags = [*with_flags(self.flags, [f"--compile-to={phase}"]), *form]
            job = self.job
            arguments = [local(job, job.source), *flags, "-o", local(job, output)]
            finished = job.tools.run("iree-compile", arguments)
            if finished.ending is not Ending.OK:
                reason = compile_failure(finished).message
                raise SetupError(f"could not compile to {phase} a second time: {reason}")
            self._exact[phase, bytecode] = output
        return self._exact[phase, bytecode]


def compile_with_phases(job: Job, watch_after: Sequence[str] = ()) -> Compilation:
    """Compiles the job's module once. Raises `RequestError` if the compiler refuses a flag."""
    folder = fresh_folder(job, "compile")
    flags = job.flags
    module = folder / "module.vmfb"
    arguments = [
        local(job, job.source),
        *flags,
        *printing(job),
        f"--dump-compilation-phases-to={local(job, folder / 'phases')}",
        # Files are written through a buffer, and standard error is not.
        f"--mlir-print-ir-tree-dir={local(job, folder / 'watched')}",
        *("-o", local(job, module)),
    ]
    finished = as_failed(_run_watching(job, arguments, [*watch_after, *_RESOLVE_ORDINALS]))
    raise_for_flags(finished, flags, job.tools.toolchain.version)
    dumps = _watched_dumps(folder / "watched")
    linked = next((dump.text for dump in dumps if dump.pass_name in _RESOLVE_ORDINALS), None)
    phases = _completed_phases(folder / "phases", flags)
    if finished.ending is Ending.ERROR and finished.status == 0:
        phases = {phase: path for phase, path in phases.items() if SERIALISATION.comes_after(phase)}
    return Compilation(
        job=job,
        finished=finished,
        phases=phases,
        module=module if finished.ending is Ending.OK and module.exists() else None,
        ordinals=_ordinals(linked) if linked else {},
        elided=printing(job) != GENERIC,
        watched=[d for d in dumps if d.pass_name in watch_after],
        flags=flags,
        folder=folder,
    )


def input_error(compilation: Compilation) -> str | None:
    """The diagnostic, if the compile failed because the module does not parse or verify."""
    if compilation.finished.ending is not Ending.ERROR or compilation.phases:
        return None
    _, finished = print_source(compilation.job, compilation.folder)
    error = first_error(compilation.finished)
    return error if finished.ending is Ending.ERROR and first_error(finished) == error else None


def print_source(job: Job, folder: Path) -> tuple[Path, Finished]:
    """Parses and verifies the job's module, and writes it in generic form."""
    output = folder / "source.mlir"
    arguments = [local(job, job.source), *printing(job), "-o", local(job, output)]
    return output, job.tools.run("iree-opt", arguments)


def _run_watching(job: Job, arguments: Sequence[str], after: Sequence[str]) -> Finished:
    # The compiler refuses an unknown pass before it reads the module, which is quicker than
    # asking it for the passes that it has.
    missing = _missing_passes.setdefault(job.tools.toolchain.site, set())
    while True:
        watches = [
            f"--mlir-print-ir-after={name}" for name in dict.fromkeys(after) if name not in missing
        ]
        finished = job.tools.run("iree-compile", [*arguments, *watches])
        refused = set(_UNKNOWN_PASS.findall(finished.stderr))
        if not any(watch.partition("=")[2] in refused for watch in watches):
            return finished
        missing |= refused


def printing(job: Job) -> tuple[str, ...]:
    """The flags with which this job's snapshots are printed."""
    return GENERIC + ELIDE if job.source.stat().st_size > ELIDE_SOURCES_OVER else GENERIC


def is_elided(snapshot: Path) -> bool:
    text = snapshot.read_bytes()
    # An elided resource keeps its name and loses its data.
    named = set(re.findall(rb"dense_resource<([^>]*)>", text))
    metadata = text[text.rfind(b"\n{-#") :]
    return any(name + b": " not in metadata for name in named)


def fresh_folder(job: Job, purpose: str) -> Path:
    return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=job.tools.folder))


def local(job: Job, path: Path) -> str:
    """The path as the tools see it, which keeps the job folder out of source locations."""
    folder = job.tools.folder
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _completed_phases(folder: Path, flags: Sequence[str]) -> dict[Phase, Path]:
    files = {path.suffixes[-2][1:]: path for path in folder.rglob("*.*.mlir")}
    return {
        name: files[name]
        for name in planned_phases(flags)
        if name in files and _is_complete(files[name])
    }


def _is_complete(snapshot: Path) -> bool:
    """A compiler that is killed while it writes leaves a file that ends in mid-line."""
    with snapshot.open("rb") as file:
        file.seek(max(snapshot.stat().st_size - 1, 0))
        return file.read() == b"\n"


def _watched_dumps(tree: Path) -> list[Dump]:
    def order(path: Path) -> tuple[Path, list[int]]:
        return path.parent, [int(counter) for counter in re.findall(r"(\d+)_", path.name)]

    dumps = []
    for path in sorted(tree.rglob("*.mlir"), key=order):
        _, *enclosing = path.relative_to(tree).parts[:-1]
        outermost = enclosing[0] if enclosing else ""
        if outermost.startswith("builtin_module_"):
            continue  # Constant evaluation compiles a program of its own.
        for entry in read_log(path):
            text = entry.read()
            op = OpText(text) if enclosing else ModuleText(text).top
            holders = (
                folder.removeprefix(prefix) if folder.startswith(prefix) else None
                for folder, prefix in zip(enclosing, _HOLDERS, strict=False)
            )
            banner = entry.banner
            dumps.append(Dump(banner.pass_name, op.name, op.symbol, text, *holders))
        path.unlink()
    return dumps


def _ordinals(linked: str) -> dict[str, dict[int, str]]:
    ordinals = {}
    for executable in ModuleText(linked).top.children:
        variants = [op for op in executable.children if op.name == VARIANT]
        if executable.name == EXECUTABLE and executable.symbol and variants:
            ordinals[executable.symbol] = {
                int(ordinal[1]): op.symbol
                for op in variants[0].children
                if op.name == EXPORT and op.symbol
                if (ordinal := re.search(r"\bordinal = (\d+)", op.first_line + op.last_line))
            }
    return ordinals
