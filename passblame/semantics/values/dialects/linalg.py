"""The `linalg` dialect. Its named ops carry their bodies, so they run as generics do."""

from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap, parse_maps
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import Data
from passblame.semantics.values.dialects import arith
from passblame.semantics.values.elementwise import float_result
from passblame.semantics.values.gpu.threads import acting
from passblame.semantics.values.indexing import as_tensor, deliver
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.overlaps import is_one_view, note_overlaps
from passblame.semantics.values.reductions import COMBINERS, reduce
from passblame.semantics.values.rounding import Error
from passblame.semantics.values.structured import run_structured

dialect = Dialect[Executor]()

_WINDOWS = (
    *(
        f"conv_{n}d{layout}"
        for n, layouts in (
            (1, ("", "_nwc_wcf", "_ncw_fcw")),
            (
                2,
                (
                    "",
                    "_nhwc_hwcf",
                    "_nhwc_fhwc",
                    "_nchw_fchw",
                    "_ngchw_fgchw",
                    "_ngchw_gfchw",
                    "_nhwgc_gfhwc",
                ),
            ),
            (
                2,
                (
                    "_nhwc_hwcf_q",
                    "_nhwc_fhwc_q",
                    "_nchw_fchw_q",
                    "_ngchw_gfchw_q",
                    "_nhwgc_gfhwc_q",
                ),
            ),
            (3, ("", "_ndhwc_dhwcf", "_ndhwc_dhwcf_q", "_ncdhw_fcdhw")),
        )
        for layout in layouts
    ),
    *(
        f"depthwise_conv_{layout}"
        for layout in (
            *("1d_nwc_wc", "1d_ncw_cw", "1d_nwc_wcm", "2d_nhwc_hwc", "2d_nchw_chw", "2d_nhwc_hwcm"),
            *(
                "2d_nhwc_hwc_q",
                "2d_nhwc_hwcm_q",
                "3d_ndhwc_dhwc",
                "3d_ncdhw_cdhw",
                "3d_ndhwc_dhwcm",
            ),
        )
    ),
    *(
        f"pooling_{layout}_{kind}"
        for layout in ("nwc", "ncw", "nhwc", "nchw", "ndhwc")
        for kind in ("sum", "max", "min", "max_unsigned", "min_unsigned")
    ),
)
_PRODUCTS = (
    *(
        "dot",
        "matvec",
        "vecmat",
        "batch_matvec",
        "batch_vecmat",
        "mmt4d",
        "batch_mmt4d",
        "contract",
    ),
    *(f"{b}matmul{t}" for b in ("", "batch_") for t in ("", "_transpose_a", "_transpose_b")),
    *("quantized_matmul", "quantized_batch_matmul", "batch_reduce_matmul"),
)
_ELEMENTWISE = (
    *("copy", "map", "elementwise", "elemwise_unary", "elemwise_binary", "select", "fill_rng_2d"),
    *("add", "sub", "mul", "div", "div_unsigned", "max", "min", "powf", "abs", "ceil", "floor"),
    *("exp", "log", "negf", "reciprocal", "round", "sqrt", "rsqrt", "square", "tanh", "erf"),
)


def _picking(rank: int, loops: Sequence[int]) -> AffineMap:
    return AffineMap(tuple(f"d{n}" for n in range(rank)), tuple(f"d{n}" for n in loops))


def _maps(op: Op) -> Sequence[AffineMap]:
    ranks, kind = [len(type_.dims) for type_ in op.operand_types], op.name.removeprefix("linalg.")
    rank, named = max(ranks), op.integers("dimensions")
    whole, others = (
        _picking(rank, range(rank)),
        _picking(rank, [n for n in range(rank) if n not in named]),
    )
    if kind == "transpose":
        return _picking(rank, np.argsort(op.integers("permutation")).tolist()), whole
    if kind == "broadcast":
        return others, whole
    if kind == "reduce":
        return [whole] * (len(ranks) // 2) + [others] * (len(ranks) // 2)
    if text := op.text("indexing_maps") or op.text("linalg.memoized_indexing_maps"):
        return parse_maps(text)
    if kind in _ELEMENTWISE or kind == "fill":
        return [whole if own else _picking(rank, ()) for own in ranks]
    raise UnsupportedError(f"{op.name} does not say how it indexes its operands")


@dialect.op(
    *(f"linalg.{name}" for name in ("generic", "fill", "transpose", "broadcast", "reduce")),
    *(f"linalg.{name}" for name in (*_WINDOWS, *_PRODUCTS, *_ELEMENTWISE)),
)
def structured(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not isinstance(op.for_values, list):
        op.for_values = list(_maps(op))
    block = op.regions[0][0]
    outputs = len(block.ops[-1].operands)
    copies = len(args) == 2 and tuple(block.ops[-1].operands) == tuple(block.arguments[:1])
    if copies and op.for_values[0] == op.for_values[1] and is_one_view(machine, *args):
        return ()
    with acting(machine, op):
        return _structured(machine, op, op.for_values, args, outputs)


def _structured(
    machine: Executor, op: Op, maps: Sequence[AffineMap], args: list[Value], outputs: int
) -> Value:
    operands = [
        as_tensor(machine, op, arg) if _is_read(op, n) else _blank(machine, op, n, arg)
        for n, arg in enumerate(args)
    ]
    results = run_structured(machine, op, maps, operands, outputs)
    delivered = deliver(machine, op, args[len(args) - outputs :], results)
    note_overlaps(machine, op, maps, args, operands, outputs)
    return delivered


def _is_read(op: Op, position: int) -> bool:
    """Memory that the body ignores, and that it overwrites whole, must not count as read."""
    block, map_ = op.regions[0][0], op.for_values[position]  # type: ignore[index]
    if op.operand_types[position].kind != "memref" or not all(
        isinstance(r, str) for r in map_.results
    ):
        return True
    names = block.arguments[position : position + 1]
    return any(name in inner.operands for name in names for inner in op.walk())


def _blank(machine: Executor, op: Op, position: int, memory: Value) -> Data:
    return machine.undefined(op, op.operand_types[position], memory.shape(machine), "is not read")


@dialect.op("linalg.index", "iree_linalg_ext.index")
def index_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    if op.integer("dim") >= len(machine.point):
        raise UnsupportedError(f"passblame cannot execute {op.name} here")
    return machine.point[op.integer("dim")]


@dialect.op("linalg.softmax")
def softmax(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, element = as_tensor(machine, op, args[0]), op.operand_types[1].scalar
    axes = [op.integer("dimension") - source.rank]
    largest = reduce(machine, COMBINERS["maxnumf"], element, source, axes).broadcast(source.shape)
    powers = float_result(
        machine, op, [source, largest], lambda x, m: np.exp(x - m), Error(2.0**-18), element
    )
    total = reduce(machine, COMBINERS["add"], element, powers, axes).broadcast(source.shape)
    result = float_result(machine, op, [powers, total], np.divide, arith.DIVISION, element)
    return deliver(machine, op, args[1:], [result])
