"""The ops that can be executed. A new op is one function in its dialect's file."""

from passblame.semantics.machine import Handler
from passblame.semantics.values.dialects import (
    affine,
    arith,
    attention,
    complex_,
    control,
    flow,
    forall,
    host,
    interface,
    linalg,
    linalg_ext,
    llvm,
    llvm_memory,
    math_,
    memref,
    ordering,
    packing,
    stream,
    stream_tensor,
    tensor,
    transfer,
    ukernels,
    vector,
    windows,
)
from passblame.semantics.values.gpu import (
    amd,
    cooperative,
    matrices,
    spirv,
    spirv_memory,
    subgroups,
    transfers,
)
from passblame.semantics.values.machine import Executor

HANDLERS: dict[str, Handler[Executor]] = {
    name: handler
    for module in (
        *(arith, math_, complex_, affine, control, forall, tensor, memref, vector, transfer),
        *(linalg, linalg_ext, packing, ordering, attention, windows, ukernels),
        *(interface, llvm, llvm_memory, host, flow, stream, stream_tensor),
        *(subgroups, matrices, cooperative, transfers, amd, spirv, spirv_memory),
    )
    for name, handler in module.dialect.items()
}
