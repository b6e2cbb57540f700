"""Runs a compiled random kernel for real, apart from any analysis, and holds it against NumPy."""

import os
import subprocess
from pathlib import Path

import numpy as np
from kernel_builder import FLOATS
from kernel_generator import Kernel

from passblame.compiler.flags import runs_on_cpu
from passblame.compiler.job import Job
from passblame.compiler.runs import run_module
from passblame.model.data import parse_values

LAVAPIPE = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
_SECONDS = 30


def gives_numpys_result(job: Job, module: Path, kernel: Kernel) -> bool:
    """A module for Vulkan runs on Mesa's lavapipe. A run that fails gives no result."""
    data = (_on_the_cpu if runs_on_cpu(job.flags) else _on_lavapipe)(job, module, kernel)
    element, right = kernel.result.element, kernel.result.data.ravel()
    real = np.frombuffer(data, FLOATS.get(element, f"int{element[1:]}"))
    if real.shape != right.shape:
        return False
    return bool((np.abs(real.astype(right.dtype) - right) <= kernel.tolerance).all())


def _on_the_cpu(job: Job, module: Path, kernel: Kernel) -> bytes:
    results = run_module(job, module, "main", kernel.inputs, keep=True).results
    return b"".join(parse_values(results, job.tools.folder)[0].chunks()) if results else b""


def _on_lavapipe(job: Job, module: Path, kernel: Kernel) -> bytes:
    folder = job.tools.folder
    command = [job.tools.toolchain.tool("iree-run-module"), "--device=vulkan", f"--module={module}"]
    for number, (text, value) in enumerate(
        zip(kernel.inputs, parse_values(kernel.inputs, folder), strict=True)
    ):
        (folder / f"argument-{number}.bin").write_bytes(b"".join(value.chunks()))
        command.append(f"--input={text.partition('=')[0]}=@argument-{number}.bin")
    command += ["--function=main", "--output=@result.bin"]
    environment = os.environ | {"VK_ICD_FILENAMES": str(LAVAPIPE)}
    try:
        subprocess.run(
            command, cwd=folder, env=environment, check=True, capture_output=True, timeout=_SECONDS
        )
    except subprocess.SubprocessError:
        return b""
    return (folder / "result.bin").read_bytes()
