"""Calls of PyTorch's operators, as the FX importer writes them."""

import itertools
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
import torch

from front_end_ops import Make, brief, floats, longs, positive, torch_function, vtensor, whole

X, IMAGE, CUBE = floats(3, 5), floats(1, 2, 5, 6), floats(2, 3, 4)
DIVISOR = np.where(X[::-1] == 0, np.float32(1.5), X[::-1])
BOTH = (False, True)
_DTYPES = {torch.int32: 3, torch.int64: 4, torch.float32: 6, torch.bool: 11}


def _argument(value: object) -> object:
    if isinstance(value, list):
        return [_argument(item) for item in value]
    return torch.from_numpy(value.copy()) if isinstance(value, np.ndarray) else value


def _make(name: str, values: tuple) -> tuple[str, tuple[str, ...]]:
    operator = reduce(getattr, f"{name}.default".split(".")[:2], torch.ops.aten)
    parameters = operator._schema.arguments
    values = (*values, *(parameter.default_value for parameter in parameters[len(values) :]))
    returned = operator(**{p.name: _argument(v) for p, v in zip(parameters, values, strict=True)})
    results = [one.numpy() for one in (returned if isinstance(returned, tuple) else [returned])]
    inputs, lines = [], []

    def operand(value: object) -> tuple[str, str]:
        if isinstance(value, np.ndarray):
            inputs.append(value)
            return f"%in{len(inputs) - 1}", vtensor(value)
        if isinstance(value, list):
            names, types = zip(*map(operand, value), strict=True) if value else ((), ())
            item = types[0].removeprefix("!torch.").partition("<")[0] if types else "int"
            type_ = f"!torch.list<{'optional<vtensor>' if '!torch.none' in types else item}>"
            text = f"torch.prim.ListConstruct {', '.join(names)} : ({', '.join(types)}) -> {type_}"
        else:
            value = _DTYPES.get(value, value)
            kind = "none" if value is None else type(value).__name__
            said = {"none": "", "str": f'"{value}"'}.get(kind, str(value).lower())
            type_, text = (
                f"!torch.{kind}",
                f"torch.constant.{kind} {f'{value:e}' if kind == 'float' else said}",
            )
        lines.append(f"%c{len(lines)} = {text}")
        return f"%c{len(lines) - 1}", type_

    names, types = zip(*map(operand, values), strict=True)
    op = f'"torch.aten.{name}"({", ".join(names)}) : ({", ".join(types)})'
    return torch_function(inputs, lines, op, results)


def call(name: str, *values: object) -> Iterator[tuple[str, Make]]:
    """A tuple holds the choices for one operand."""
    for chosen in itertools.product(*(v if isinstance(v, tuple) else (v,) for v in values)):
        yield f"aten.{name}({', '.join(map(brief, chosen))})", partial(_make, name, chosen)


def _elementwise() -> Iterator[tuple[str, Make]]:
    for name in (
        "round",
        "trunc",
        "frac",
        "sign",
        "mish",
        "hardswish",
        "hardsigmoid",
        "selu",
        "expm1",
        "log_sigmoid",
        "asinh",
    ):
        yield from call(name, X)
    yield from call("gelu", X, ("none", "tanh"))
    yield from call("softplus", X, (1, 2), (20, 1))
    yield from call("elu", X, 0.5, 2.0, (1.0, 0.5))
    yield from call("hardtanh", X, -0.5, 1.0)
    yield from call("softshrink", X, 0.5)
    yield from call("hardshrink", X, 0.5)
    yield from call("threshold", X, 0.5, 7.0)
    yield from call("clamp", X, (None, 1.0), -1.0)
    yield from call("logit", positive(3, 5) / np.float32(4), (None, 0.25))
    yield from call("pow.Tensor_Scalar", X, (2, 3, 0.0))
    yield from call("pow.Scalar", -2.0, np.round(X))
    yield from call("round.decimals", X, 1)
    for name in ("atan2", "copysign.Tensor", "logaddexp", "fmax"):
        yield from call(name, X, DIVISOR)
    for left, right in (
        (X, DIVISOR),
        *((whole(t, 3, 5), whole(t, 3, 5, seed=1)) for t in ("int32", "uint8")),
    ):
        for name in ("remainder.Tensor", "fmod.Tensor", "floor_divide", "maximum", "lt.Tensor"):
            yield from call(name, left, right)
        yield from call("div.Tensor_mode", left, right, (None, "floor", "trunc"))
        yield from call("remainder.Scalar", left, 3)
        yield from call("sub.Tensor", left, right, 2)
        yield from call("gt.Scalar", left, 1.5)
        yield from call("abs", left)
        yield from call("clamp", left, 2, 100)
        yield from call("to.dtype", left, (torch.int64, torch.float32, torch.bool))
        yield from call("max.dim", left, 1)
        yield from call("sum.dim_IntList", left, [1])
        yield from call("cumsum", left, 1)
        yield from call("sort", left, -1, BOTH)
    for dtype in ("int32", "uint8"):
        yield from call("bitwise_right_shift.Tensor", whole(dtype, 3, 5), np.full((3, 5), 2, dtype))
    yield from call("add.Tensor", whole("uint8", 3, 5), (X, whole("int32", 3, 5)))
    yield from call("add.Tensor", X > 0, DIVISOR > 0)
    yield from call("lt.Tensor", X > 0, DIVISOR > 0)


def _windows() -> Iterator[tuple[str, Make]]:
    pads = ([0, 0], [1, 1])
    yield from call("max_pool2d", IMAGE, [2, 3], [2, 2], pads, ([1, 1], [2, 1]), BOTH)
    yield from call("max_pool2d_with_indices", IMAGE, [2, 3], [2, 2], pads, [1, 1], BOTH)
    yield from call("avg_pool2d", IMAGE, [2, 3], [2, 2], (*pads, [0, 1]), BOTH, BOTH)
    yield from call("avg_pool2d", IMAGE, [2, 3], [2, 2], [1, 1], False, BOTH, 5)
    yield from call("avg_pool1d", CUBE, [3], [2], ([0], [1]), BOTH, BOTH)
    yield from call("adaptive_avg_pool2d", IMAGE, ([2, 4], [5, 3], [7, 7]))
    yield from call("adaptive_max_pool2d", IMAGE, [2, 4])
    weights = floats(2, 2, 2, 3)
    yield from call(
        "convolution",
        IMAGE,
        weights,
        floats(2),
        [2, 1],
        ([0, 0], [1, 2]),
        ([1, 1], [1, 2]),
        BOTH,
        [0, 0],
        1,
    )
    yield from call(
        "convolution", IMAGE, weights, None, [2, 2], ([0, 0], [2, 1]), [1, 1], True, [1, 0], (1, 2)
    )
    yield from call(
        "convolution", IMAGE, floats(4, 1, 2, 3), None, [1, 1], [1, 0], [1, 1], False, [0, 0], 2
    )
    yield from call("upsample_nearest2d", IMAGE, ([10, 12], [7, 4]))
    yield from call("upsample_bilinear2d.vec", IMAGE, ([10, 12], [7, 4], [1, 1]), BOTH, None)
    yield from call("upsample_bilinear2d.vec", IMAGE, None, BOTH, [1.5, 0.7])
    yield from call(
        "grid_sampler", IMAGE, floats(1, 3, 4, 2) / np.float32(2.5), (0, 1), (0, 1), BOTH
    )
    for name in ("reflection_pad2d", "replication_pad2d"):
        yield from call(name, IMAGE, ([1, 2, 0, 3], [2, 0, 1, 0]))
    yield from call("constant_pad_nd", X, ([1, 2], [-1, 2, 1, -1]), 7.0)
    yield from call("pixel_shuffle", floats(1, 8, 2, 3), 2)
    yield from call("pixel_unshuffle", floats(1, 2, 4, 6), 2)
    yield from call("unfold", X, (0, -1), 2, (1, 2))


def _reductions() -> Iterator[tuple[str, Make]]:
    for name in ("amax", "amin", "mean.dim", "logsumexp"):
        yield from call(name, CUBE, ([-1, 0], [1]), True)
    for name in ("argmax", "argmin"):
        yield from call(name, np.sign(CUBE), (None, 1), BOTH)
    yield from call("var.correction", CUBE, ([1], None), (0, 1, 2))
    yield from call("linalg_vector_norm", CUBE, (1, 2, 3, 0), [1])
    yield from call("prod.dim_int", CUBE, -1)
    yield from call("cumprod", CUBE, 1)
    yield from call("logcumsumexp", CUBE, 1)
    yield from call("any.dim", X > 1, 0)
    yield from call("all.dim", X > -2, 1)
    yield from call("topk", X, 2, (0, -1), BOTH)
    yield from call("kthvalue", X, 2, 1)
    yield from call("_log_softmax", CUBE, 1, False)
    yield from call("layer_norm", CUBE, [3, 4], floats(3, 4), None, 0.5)
    yield from call("group_norm", floats(2, 4, 3), 2, floats(4), positive(4), 0.5)
    yield from call("addmm", floats(3), X, floats(5, 3), 2, 3)
    yield from call("baddbmm", floats(2, 3, 2), CUBE, floats(2, 4, 2), 2, 3)
    yield from call("nll_loss_forward", X, longs(1, 4, 2), (None, positive(5)), (0, 1, 2), 2)
    query, key = floats(1, 2, 3, 4), positive(1, 2, 5, 4)
    yield from call(
        "scaled_dot_product_attention",
        query,
        key,
        floats(1, 2, 5, 4),
        None,
        0.0,
        BOTH,
        (None, 0.25),
    )


def _moves() -> Iterator[tuple[str, Make]]:
    yield from call("slice.Tensor", X, 1, (-9, -2, 1), (-1, 9), 2)
    yield from call("slice_scatter", X, floats(3, 2), 1, (1, -4), (4, 9), 2)
    yield from call("select.int", X, (0, -1), -2)
    yield from call("roll", X, ([1], [-7], [12]), ([1], [-2]))
    yield from call("flip", CUBE, ([0, -1], [1]))
    for name in ("tril", "triu"):
        yield from call(name, X, (-1, 2))
    yield from call("diagonal", CUBE, (-1, 1), (0, 2), 1)
    yield from call("diag_embed", X, (-1, 1), (0, -1), 1)
    yield from call("repeat", X, [2, 1, 2])
    yield from call("repeat_interleave.self_int", X, 2, (None, 0, -1))
    yield from call("rot90", X, (1, -1, 2), [0, 1])
    places = longs([0, 2], [1, 2], [1, 0])
    yield from call("gather", X, (0, -1), places)
    yield from call("scatter.src", X, 1, places, floats(3, 2))
    yield from call("scatter_add", X, 0, places, floats(3, 2))
    yield from call(
        "scatter_reduce.two",
        X,
        0,
        places,
        floats(3, 2),
        ("sum", "prod", "mean", "amax", "amin"),
        BOTH,
    )
    yield from call(
        "index.Tensor",
        CUBE,
        ([longs(-1, 0)], [None, longs(-1, 0)], [longs(-1, 0), None, longs(1, -2)]),
    )
    yield from call("index_put", X, [longs(-1, 0), longs(1, -2)], floats(2), BOTH)
    yield from call("index_select", X, 1, longs(4, 0, 0))
    yield from call("as_strided", X, [2, 3], [1, 4], (None, 2))
    yield from call("arange.start_step", (5, 0.5), -3, (-2, -3))
    yield from call("linspace", -1, 2, (1, 5))


def cases() -> Iterator[tuple[str, Make]]:
    for group in (_elementwise, _windows, _reductions, _moves):
        yield from group()
