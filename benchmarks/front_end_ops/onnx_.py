"""ONNX nodes, as `iree-import-onnx` writes them. Operands of one axis or none are constants."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from front_end_ops import (
    Make,
    brief,
    floats,
    grid,
    longs,
    positive,
    torch_function,
    torch_literal,
    vtensor,
    whole,
)

OPSET = 21
X, IMAGE, CUBE = floats(3, 5), floats(1, 2, 5, 6), floats(2, 3, 4)


def one(number: float, dtype: str = "float32") -> np.ndarray:
    return np.array(number, dtype)


def model(kind: str, operands: tuple, outputs: int, attributes: dict) -> tuple[object, dict]:
    names = ["" if value is None else f"in{n}" for n, value in enumerate(operands)]
    feeds = {name: value for name, value in zip(names, operands, strict=True) if name}
    helper, results = onnx.helper, [f"out{n}" for n in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(kind, names, results, **attributes)],
        kind,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for name, a in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=10
    ), feeds


def _attribute(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_attribute, value))}]"
    if isinstance(value, str):
        return f'"{value}"'
    return f"{value:e} : f32" if isinstance(value, float) else f"{value} : si64"


def _make(
    kind: str, operands: tuple, outputs: int, attributes: dict
) -> tuple[str, tuple[str, ...]]:
    graph, feeds = model(kind, operands, outputs, attributes)
    with np.errstate(all="ignore"):
        copies = {name: array.copy() for name, array in feeds.items()}
        results = [np.asarray(one) for one in ReferenceEvaluator(graph).run(None, copies)]
    inputs, lines, names = [], [], []
    for number, value in enumerate(operands):
        if value is not None and (number == 0 or value.ndim > 1):
            names.append(f"%in{len(inputs)}")
            inputs.append(value)
        else:
            names.append(f"%c{number}")
            lines.append(
                f"%c{number} = {'torch.constant.none' if value is None else torch_literal(value)}"
            )
    said = ", ".join(f"torch.onnx.{name} = {_attribute(v)}" for name, v in attributes.items())
    types = ", ".join("!torch.none" if value is None else vtensor(value) for value in operands)
    op = f'torch.operator "onnx.{kind}"({", ".join(names)}) {{{said}}} : ({types})'
    meta = f"torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = {OPSET} : si64"
    return torch_function(inputs, lines, op, results, f"attributes {{{meta}}} ")


def node(
    kind: str, *operands: object, outputs: int = 1, **choices: list
) -> Iterator[tuple[str, Make]]:
    for chosen in grid(**choices):
        attributes = {name: value for name, value in chosen.items() if value is not None}
        said = [*map(brief, operands), *(f"{name}={v}" for name, v in attributes.items())]
        yield f"onnx.{kind}({', '.join(said)})", partial(_make, kind, operands, outputs, attributes)


def _elementwise() -> Iterator[tuple[str, Make]]:
    for kind in (
        "Round",
        "Sign",
        "Softplus",
        "Softsign",
        "HardSwish",
        "Mish",
        "Erf",
        "Asinh",
        "Sinh",
    ):
        yield from node(kind, X)
    for kind in ("Elu", "Celu", "Selu", "LeakyRelu", "ThresholdedRelu", "HardSigmoid"):
        yield from node(kind, X, alpha=[None, 0.5])
    yield from node("Gelu", X, approximate=["none", "tanh"])
    yield from node("Shrink", X, bias=[0.5], lambd=[1.0])
    yield from node("PRelu", CUBE, floats(3, 1))
    yield from node("Clip", X, one(1), one(-1))
    yield from node("Clip", X, None, one(1))
    yield from node("Mod", X, positive(3, 5), fmod=[1])
    yield from node("Pow", X, one(3))
    for dtype in ("int32", "uint8"):
        left, right = whole(dtype, 3, 5), whole(dtype, 3, 5, seed=1)
        for kind in ("Div", "Max", "Less", "GreaterOrEqual"):
            yield from node(kind, left, right)
        yield from node("Mod", left, right, fmod=[0, 1])
        yield from node("Abs", left)
        yield from node("Sign", left)
        yield from node("Cast", left, to=[1, 7, 9, 3])
        yield from node("ReduceMax", left, longs(1))
        yield from node("ArgMax", left, axis=[1])
    yield from node("Cast", X, to=[6, 9, 10])
    yield from node("Cast", X > 0, to=[1, 6])
    yield from node("BitShift", whole("uint8", 3, 5), one(3, "uint8"), direction=["LEFT", "RIGHT"])
    for dtype, zero in (("uint8", 130), ("int8", -3)):
        yield from node("QuantizeLinear", X, one(0.5), one(zero, dtype))
        yield from node("DequantizeLinear", whole(dtype, 3, 5), one(0.5), one(zero, dtype))
        yield from node(
            "MatMulInteger", whole(dtype, 3, 5), whole(dtype, 5, 2), one(zero, dtype), one(2, dtype)
        )


def _windows() -> Iterator[tuple[str, Make]]:
    pads, same = [None, [1, 0, 0, 1], [1, 1, 1, 1]], ["SAME_UPPER", "SAME_LOWER"]
    kernel, strides = {"kernel_shape": [[2, 3]]}, [[1, 1], [2, 2]]
    yield from node("MaxPool", IMAGE, **kernel, pads=pads, strides=[[2, 2]], ceil_mode=[0, 1])
    yield from node("MaxPool", IMAGE, **kernel, auto_pad=same, strides=strides)
    yield from node("MaxPool", IMAGE, **kernel, dilations=[[2, 1]])
    yield from node("MaxPool", IMAGE, outputs=2, **kernel, storage_order=[0])
    yield from node(
        "AveragePool",
        IMAGE,
        **kernel,
        pads=pads,
        strides=[[2, 2]],
        ceil_mode=[0, 1],
        count_include_pad=[0, 1],
    )
    yield from node("AveragePool", IMAGE, **kernel, auto_pad=same, count_include_pad=[0, 1])
    yield from node("AveragePool", IMAGE, **kernel, dilations=[[2, 1]])
    yield from node("LpPool", IMAGE, **kernel, p=[1, 2, 3])
    for kind in ("GlobalAveragePool", "GlobalMaxPool"):
        yield from node(kind, IMAGE)
    weights = floats(2, 2, 2, 3)
    yield from node("Conv", IMAGE, weights, pads=pads, strides=[[2, 1]], dilations=[None, [1, 2]])
    yield from node("Conv", IMAGE, weights, floats(2), auto_pad=same, strides=strides)
    yield from node("Conv", IMAGE, floats(4, 1, 2, 3), group=[2])
    yield from node(
        "ConvTranspose", IMAGE, weights, pads=pads, strides=[[2, 2]], output_padding=[None, [1, 0]]
    )
    yield from node("ConvTranspose", IMAGE, weights, auto_pad=same, strides=[[2, 2]])
    yield from node("ConvTranspose", IMAGE, weights, dilations=[[2, 1]])
    yield from node("LRN", floats(1, 5, 2, 2), size=[3], alpha=[0.5])


def _resizes() -> Iterator[tuple[str, Make]]:
    ways = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    rounds = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    image, scales = floats(1, 1, 4, 5), np.array([1, 1, 1.5, 0.7], np.float32)
    for size in ((None, scales), (None, None, longs(1, 1, 8, 3))):
        yield from node(
            "Resize",
            image,
            *size,
            mode=["nearest"],
            nearest_mode=rounds,
            coordinate_transformation_mode=ways[:3],
        )
        yield from node(
            "Resize", image, *size, mode=["linear", "cubic"], coordinate_transformation_mode=ways
        )
    places = floats(1, 3, 4, 2) / np.float32(2.5)
    yield from node(
        "GridSample",
        image,
        places,
        mode=["linear", "nearest"],
        align_corners=[0, 1],
        padding_mode=["zeros", "border"],
    )


def _reductions() -> Iterator[tuple[str, Make]]:
    for kind in ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSumExp", "SumSquare"):
        yield from node(f"Reduce{kind}", CUBE, longs(-1, 0), keepdims=[0])
        yield from node(f"Reduce{kind}", CUBE, noop_with_empty_axes=[0, 1])
    for kind in ("ArgMax", "ArgMin"):
        yield from node(kind, np.sign(CUBE), axis=[0, -1], select_last_index=[0, 1])
    for kind in ("Softmax", "LogSoftmax", "Hardmax"):
        yield from node(kind, CUBE, axis=[None, 1])
    yield from node("CumSum", CUBE, one(-2, "int64"), exclusive=[0, 1], reverse=[0, 1])
    yield from node("TopK", np.sign(X), longs(3), outputs=2, largest=[0, 1], axis=[0, -1])
    yield from node(
        "LayerNormalization", CUBE, floats(3, 4), positive(3, 4), axis=[1], epsilon=[0.5]
    )
    yield from node("InstanceNormalization", CUBE, floats(3), positive(3), epsilon=[0.5])
    yield from node(
        "BatchNormalization", CUBE, floats(3), positive(3), floats(3), positive(3), epsilon=[0.5]
    )
    yield from node("LpNormalization", CUBE, p=[1, 2], axis=[1])
    yield from node("MeanVarianceNormalization", IMAGE)
    yield from node(
        "Gemm",
        floats(3, 3),
        positive(3, 3),
        floats(3),
        transA=[0, 1],
        transB=[1],
        alpha=[0.5],
        beta=[2.0],
    )
    yield from node("Einsum", CUBE, floats(4, 3), equation=["bij,ji->b", "...j,jk"])


def _moves() -> Iterator[tuple[str, Make]]:
    for pads in (longs(1, 0, 0, 2), longs(0, 2, 1, -1)):
        yield from node("Pad", X, pads, mode=["constant", "reflect", "edge", "wrap"])
    yield from node("Pad", X, longs(1, 2), one(7), longs(-1))
    for start, end, step in ((-1, -9, -1), (4, 0, -2), (-9, 9, 2), (9, -9, -3), (1, -1, 1)):
        yield from node("Slice", X, longs(start), longs(end), longs(1), longs(step))
    yield from node("Gather", X, longs([0, -1], [-3, 2]), axis=[0, -1])
    yield from node("Gather", X, one(-1, "int64"), axis=[1])
    places = longs([0, -1], [-3, 2], [1, 0])
    yield from node("GatherElements", X, places, axis=[0, 1])
    yield from node("GatherND", CUBE, longs([1], [-1]), batch_dims=[0, 1])
    yield from node("ScatterElements", X, places, floats(3, 2), axis=[1])
    yield from node(
        "ScatterElements",
        X,
        np.abs(places) % 2,
        floats(3, 2),
        reduction=["add", "mul", "max", "min"],
    )
    yield from node(
        "ScatterND", X, longs([2], [-3]), floats(2, 5), reduction=["none", "add", "max"]
    )
    yield from node(
        "OneHot",
        longs([0, -1], [3, 7]),
        one(4, "int64"),
        np.array([2, 5], np.float32),
        axis=[0, -1],
    )
    yield from node("Trilu", X, one(1, "int64"), upper=[0, 1])
    yield from node("Trilu", X, one(-1, "int64"), upper=[0, 1])
    yield from node("DepthToSpace", floats(1, 8, 2, 3), blocksize=[2], mode=["DCR", "CRD"])
    yield from node("SpaceToDepth", floats(1, 2, 4, 6), blocksize=[2])
    yield from node("Split", X, outputs=3, axis=[1], num_outputs=[3])
    yield from node("Tile", X, longs(2, 2))
    yield from node("Expand", floats(3, 1), longs(2, 1, 4))
    yield from node("Reshape", CUBE, longs(0, -1))
    yield from node("Flatten", CUBE, axis=[0, -1])
    yield from node("Unsqueeze", X, longs(-1, 0))
    yield from node("Transpose", CUBE, perm=[None, [1, 2, 0]])
    yield from node("EyeLike", X, k=[1, -1])
    yield from node("ReverseSequence", CUBE, longs(1, 2, 2))
    yield from node("CenterCropPad", X, longs(6, 2))
    yield from node("Shape", CUBE, start=[-2], end=[None, -1])


def cases() -> Iterator[tuple[str, Make]]:
    for group in (_elementwise, _windows, _resizes, _reductions, _moves):
        yield from group()
