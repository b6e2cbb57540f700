"""Executes an op of the torch dialect by the PyTorch operator of the same name."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from passblame.model.frontends import TORCH
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import UnsupportedError, Value
from passblame.semantics.values.data import Array
from passblame.semantics.values.frontends import aten_open
from passblame.semantics.values.frontends.delegating import Open, Run, delegate, load
from passblame.semantics.values.frontends.nesting import leaves, with_leaves
from passblame.semantics.values.frontends.tensors import TypedData, declared, typed
from passblame.semantics.values.machine import Executor

_NAMESPACES = ("aten", "prim", "prims", "quantized_decomposed")
# By the numbers that TorchScript gives them. Quantised types and half complex are left out.
_DTYPES = {
    **dict(enumerate(("uint8", "int8", "int16", "int32", "int64", "float16", "float32"))),
    **{7: "float64", 9: "complex64", 10: "complex128", 11: "bool", 15: "bfloat16"},
    **{23: "float8_e5m2", 24: "float8_e4m3fn", 25: "float8_e5m2fnuz", 26: "float8_e4m3fnuz"},
}
_OUTSIDE_WORLD = ("from_file", "save", "Print", "_print")


@cache
def _torch() -> Any:
    torch = load(TORCH, "torch")
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    return torch


def _operator(op: Op) -> Any:
    _, *path = op.title.split(".")
    if len(path) not in (2, 3) or path[0] not in _NAMESPACES or path[1] in _OUTSIDE_WORLD:
        raise UnsupportedError(f"passblame cannot execute {op.title[:80]}")
    try:
        packet = reduce(getattr, path[:2], _torch().ops)
        overloads = packet.overloads()
        # The dialect leaves out the overload's name where there is only one.
        only = overloads[0] if len(overloads) == 1 else "default"
        return getattr(packet, path[2] if path[2:] else only)
    except (AttributeError, RuntimeError):
        raise UnsupportedError(f"PyTorch has no operator for {op.title[:80]}") from None


def execute(machine: Executor, op: Op, args: list[Value]) -> Value:
    operator, values = _operator(op), list(map(typed, args, op.operand_types))
    parameters, kind = operator._schema.arguments, op.title.split(".")[2]
    if operator._schema.is_mutable and any(
        "!torch.vtensor" not in t.text for t in op.operand_types[:1]
    ):
        raise UnsupportedError(f"passblame cannot execute {op.title}, which works in place")
    if len(values) > len(parameters):
        raise UnsupportedError(f"PyTorch's {op.title} takes fewer operands")
    operands, outline = leaves(values, TypedData), []

    def named(arrays: Sequence[Array]) -> dict[str, Value]:
        given = with_leaves(values, TypedData, arrays)
        return {parameter.name: value for parameter, value in zip(parameters, given, strict=False)}

    def run(arrays: Sequence[Array]) -> list[Array]:
        returned = _call(operator, named(arrays))
        results = list(returned) if len(op.results) > 1 else [returned][: len(op.results)]
        outline.append(results)
        return [_array(tensor) for tensor in leaves(results, _torch().Tensor)]

    def opening(arrays: Sequence[Array], results: Sequence[Array], again: Run) -> Iterator[Open]:
        torch = _torch()
        if torch.Tag.nondeterministic_seeded in operator.tags and _draws(again, arrays):
            yield Open("gives random numbers")
        yield from aten_open.opening(kind, named(arrays), arrays, results)

    tensors = delegate(machine, op, TORCH, operands, run, opening)
    reads = not tensors and kind not in aten_open.OF_THE_TYPE_ALONE
    if reads and any(one.data.marks is not None for one in operands):
        raise UnsupportedError(f"{op.title} takes a number out of undefined elements")
    results = with_leaves(outline[0], _torch().Tensor, tensors)
    return tuple(map(_as_declared, results, op.result_types))


def _draws(run: Run, arrays: Sequence[Array]) -> bool:
    """Dropout and attention draw random numbers only with some of their settings."""
    before = _torch().get_rng_state()
    run(arrays)
    return not _torch().equal(before, _torch().get_rng_state())


def _as_declared(value: Value, type_: Type) -> Value:
    torch = _torch()
    if isinstance(value, torch.dtype):
        return {name: code for code, name in _DTYPES.items()}[str(value).removeprefix("torch.")]
    if isinstance(value, torch.device):
        return "cpu"
    if isinstance(value, TypedData) and "tensor" not in type_.text:
        value = value.array.item()
    kind = {"!torch.int": int, "!torch.float": float, "!torch.bool": bool}.get(type_.text)
    return kind(value) if kind else declared(value, type_)


def _call(operator: Any, given: Mapping[str, Value]) -> Value:
    positional, by_name = [], {}
    for parameter in operator._schema.arguments[: len(given)]:
        value = _argument(given[parameter.name], str(parameter.real_type))
        if parameter.kwarg_only:
            by_name[parameter.name] = value
        else:
            positional.append(value)
    return operator(*positional, **by_name)


def _argument(value: Value, type_: str) -> Value:
    torch = _torch()
    if isinstance(value, list):
        return [_argument(item, "") for item in value]
    if isinstance(value, np.ndarray):
        if value.dtype.name.startswith(("bfloat", "float8")):
            bits = torch.from_numpy(np.array(value).view(f"i{value.dtype.itemsize}"))
            return bits.view(getattr(torch, value.dtype.name))
        return torch.from_numpy(np.array(value))
    if value is not None and "ScalarType" in type_:
        return getattr(torch, _DTYPES[value])
    return torch.device("cpu") if value is not None and "Device" in type_ else value


def _array(tensor: Any) -> Array:
    name = str(tensor.dtype).removeprefix("torch.")
    if not name.startswith(("bfloat", "float8")):
        return tensor.numpy(force=True)
    import ml_dtypes

    bits = tensor.view(getattr(_torch(), f"int{8 * tensor.element_size()}"))
    return bits.numpy(force=True).view(getattr(ml_dtypes, name))
