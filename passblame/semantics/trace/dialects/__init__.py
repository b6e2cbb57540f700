"""The ops that the evaluator knows. A new op is one function in its dialect's file."""

from passblame.semantics.machine import Handler
from passblame.semantics.trace.dialects import (
    abi,
    affine,
    arith,
    control,
    flow,
    hal,
    interface,
    linalg,
    stream_async,
    stream_cmd,
    stream_tensor,
    tensor,
    util,
    vm,
)
from passblame.semantics.trace.machine import Tracer

HANDLERS: dict[str, Handler[Tracer]] = {
    name: handler
    for module in (
        *(arith, affine, control, util, tensor, linalg, flow, interface, abi),
        *(stream_tensor, stream_async, stream_cmd, hal, vm),
    )
    for name, handler in module.dialect.items()
}
