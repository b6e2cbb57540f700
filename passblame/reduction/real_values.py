"""What the ops of a function really give, from an execution of the program as it is written."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passblame.analysis import Analysis
from passblame.analysis.values.programs import setting_of
from passblame.compiler.job import Job
from passblame.compiler.phases import CONVERSION
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.model.data import Datum
from passblame.model.scenario import Call, Snapshot
from passblame.model.values import Program, Reference, SaveArrays
from passblame.reduction import data
from passblame.reduction.case import Case
from passblame.reduction.ir.shapes import shape_of
from passblame.reduction.ir.tree import Value
from passblame.sandbox import Ending
from passblame.sandbox.reader import Reader, ReaderError

# Up to this many values are asked for at once, since later steps will want them.
_AT_ONCE = 40


class RealValues:
    """Executes a case for the values of its ops, and keeps the first value that each op gave."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._known: dict[tuple[int, Value], NDArray[Any] | None] = {}
        self._turn = threading.Lock()

    def __call__(self, case: Case, values: Sequence[Value]) -> list[Datum | None]:
        """Gives those values as arguments. They are made up if the program cannot run."""
        keys = {v: (op.number, v) for op in case.body for v in op.results if shape_of(v.type)}
        with self._turn:
            if missing := [value for value in values if keys[value] not in self._known]:
                asked = list(keys) if len(keys) <= _AT_ONCE else missing
                arrays = zip(asked, self._execute(case, asked), strict=True)
                self._known = {keys[value]: array for value, array in arrays} | self._known
            return [data.for_type(value.type, self._known[keys[value]]) for value in values]

    def _execute(self, case: Case, values: Sequence[Value]) -> list[NDArray[Any] | None]:
        job, folder = self._job, fresh_folder(self._job, "values")
        local = Path(os.path.relpath(folder, job.tools.folder))
        probe = replace(case, expected=()).returning(values)
        (folder / "probe.mlir").write_text(probe.tree.text)
        flags = [flag for flag in case.flags if not flag.startswith("--compile-")]
        arguments = [*flags, f"--compile-to={CONVERSION}", "-o", f"{local}/converted.mlir"]
        finished = job.tools.run("iree-compile", [f"{local}/probe.mlir", *arguments])
        if finished.ending is Ending.OK and probe.entry:
            inputs, files = data.spelled(probe.inputs or (), f"{local}/given")
            for name, contents in files.items():
                (job.tools.folder / name).write_bytes(contents)
            program = Program(Snapshot(folder / "converted.mlir", phase=CONVERSION))
            call = Call(probe.entry.symbol or "", inputs)
            reference = Reference(program, call, setting_of(job, False))
            with Reader(job.tools) as reader, suppress(ReaderError):
                reader.ask(SaveArrays(reference, (), folder))
        return [_loaded(folder / f"reference-{number}.npy") for number in range(len(values))]


def saved_results(analysis: Analysis, whose: str, count: int) -> list[NDArray[Any] | None]:
    """The results that an analysis saved: those of the `reference`, or of the `real` run."""
    paths = (analysis.files.get(f"{whose}-{number}.npy") for number in range(count))
    return [_loaded(path) if isinstance(path, Path) else None for path in paths]


def reference_outputs(case: Case, analysis: Analysis) -> list[Datum | None]:
    """What the program gives as it is written. None for a result that is not known."""
    arrays = saved_results(analysis, "reference", len(case.results))
    return [
        None if array is None else data.for_type(value.type, array)
        for value, array in zip(case.results, arrays, strict=True)
    ]


def _loaded(path: Path) -> NDArray[Any] | None:
    try:
        return None if path.is_symlink() else np.asarray(np.load(path))
    except (OSError, ValueError, EOFError):
        return None
