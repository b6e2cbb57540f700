"""One call of a compiled function through `iree-run-module`, to be made any number of times."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from passblame.compiler.job import Job
from passblame.model.data import IGNORED, Datum, parse_type
from passblame.model.elements import runtime_element
from passblame.sandbox import Finished

TASK = "local-task"
SYNC = "local-sync"

# The default is one worker for each core, and a machine with one core would never show a race.
_WORKERS = 4
_SPLATS = {"i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "f16", "bf16", "f32", "f64"}
_RESULT = re.compile(r"^result\[(\d+)\]: (?:hal\.buffer_view\n([^=\n]+)=|([^=\n]+))", re.MULTILINE)
_DECLARED_RESULTS = re.compile(r"func @.*\) -> \((.*)\)`")


@dataclass(frozen=True)
class Runner:
    job: Job
    flagfile: Path
    """A model's inputs can be longer than a command line."""
    log: Path | None = None
    """Receives all the standard error of the latest run."""
    keep: bool = False

    def run(self, device: str, *options: str) -> Finished:
        workers = [f"--task_topology_group_count={_WORKERS}"] if device == TASK else []
        arguments = [
            f"--flagfile={self._local(self.flagfile)}",
            f"--device={device}",
            *workers,
            *options,
        ]
        return self.job.tools.run(
            "iree-run-module", arguments, stderr_to=self.log, may_deadlock=True
        )

    def write_results(self, device: str, types: Sequence[str]) -> tuple[Finished, list[Path]]:
        """Runs again, since the tool must be told how many results there are."""
        folder = Path(tempfile.mkdtemp(prefix="results-", dir=self.flagfile.parent))
        paths = [folder / f"{index}.bin" for index in range(len(types))]
        options = [
            f"--output={'@' + self._local(path) if _has_data(type_) else ''}"
            for type_, path in zip(types, paths, strict=True)
        ]
        return self.run(device, *options), paths

    def spelled(self, types: Sequence[str], paths: Sequence[Path]) -> tuple[str, ...]:
        return tuple(
            f"{type_}=@{self._local(path)}"
            if (value := as_value(type_)).element
            and path.is_file()
            and path.stat().st_size == value.size
            else IGNORED
            for type_, path in zip(types, paths, strict=True)
        )

    def _local(self, path: Path) -> str:
        return os.path.relpath(path, self.job.tools.folder)

    def result_types(self, device: str, stdout: str) -> tuple[str, ...]:
        """`6xf32` for a tensor, `i32` for a scalar, or a name such as `vm.list`."""
        printed = {
            int(i): _spelled(tensor or other) for i, tensor, other in _RESULT.findall(stdout)
        }
        if " bytes left out " not in stdout:
            return tuple(printed.values())
        # Every row of a large result prints its brackets, and the middle of that was dropped.
        # Asked for one output, the tool tells how many there are.
        stderr = self.run(device, "--output=").stderr
        count = re.search(r"variant list only has (\d{1,5}) elements", stderr)
        declared = dict(enumerate(declared_results(stderr)))
        indices = range(int(count[1]) if count else 1)
        return tuple(printed.get(index) or declared.get(index, "?") for index in indices)


def invocation(
    job: Job, vmfb: Path, function: str | None, inputs: Sequence[Datum], scratch: Path
) -> Runner:
    folder = job.tools.folder
    lines = [f"--parameters={entry}" for entry in job.parameters]
    lines.append(f"--module={os.path.relpath(folder / vmfb, folder)}")
    lines += [f"--function={function}"] if function else []
    for index, value in enumerate(inputs):
        lines.append(f"--input={_argument(value, folder, scratch / f'input-{index}.bin')}")
    flagfile = scratch / "flags"
    flagfile.write_text("".join(" ".join(line.splitlines()) + "\n" for line in lines), "utf-8")
    return Runner(job, flagfile)


def declared_results(stderr: str) -> tuple[str, ...]:
    """The result types in the declaration that the runtime appends to its errors."""
    found = _DECLARED_RESULTS.search(stderr)
    types = re.findall(
        r"%[\w.]+: (?:tensor<(\S+?)>(?=[,\s]|$)|([^,\s]+))", found[1] if found else ""
    )
    return tuple(tensor or other for tensor, other in types)


def as_value(result_type: str) -> Datum:
    """A value that has only the type; null for a type that is not a static tensor's."""
    try:
        shape, element = parse_type(result_type)
    except ValueError:
        return Datum()
    return Datum(shape, element.name)


def is_packed(result_type: str) -> bool:
    element = runtime_element(result_type.rpartition("x")[2])
    return element is not None and element.bits < 8


def _has_data(result_type: str) -> bool:
    """A result whose print was cut has only its declared type, or none."""
    if result_type in ("?", "!hal.buffer_view"):
        return True
    return bool(as_value(result_type.replace("?", "1")).element)


def _spelled(result_type: str) -> str:
    value = as_value(result_type)
    return value.type if value.element else result_type


def _argument(value: Datum, folder: Path, path: Path) -> str:
    """Spells a value so that every release reads the very bytes that we did."""
    if value.shape is None:
        return "(null)" if value.scalar is None else repr(value.scalar)
    element = value.element_type
    head = "&" * value.storage + "x".join([*map(str, value.shape), element.runtime_name])
    if value.size == 0 or (value.splat is not None and not any(value.splat)):
        return f"{head}="
    if value.splat is not None and value.data is None and element.name in _SPLATS:
        import numpy as np

        return f"{head}={np.frombuffer(value.splat, element.dtype)[0].item()!r}"
    with path.open("wb") as out:
        out.writelines(value.chunks())
    return f"{head}=@{os.path.relpath(path, folder)}"
