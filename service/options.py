"""The part of a `Request` that is not files, as JSON: for the wire, and for the job's row."""

from typing import Any

from passblame.request import Request


def options_of(request: Request) -> dict[str, Any]:
    return {
        "iree": request.iree,
        "flags": list(request.flags),
        "function": request.function,
        "inputs": list(request.inputs),
        "expected_outputs": list(request.expected_outputs),
        "parameters": list(request.parameters),
        "run": request.run,
        "timeout": float(request.timeout),
        "releases": request.releases,
        "workarounds": request.workarounds,
        "pass_pipeline": request.pass_pipeline,
        "also_targets": list(request.also_targets),
    }
