"""Ops that compute on tensors: their results are named by what they do and what they read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Computed
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import Tensor, UnknownValue, bit_count, data_behind
from passblame.semantics.trace.words import Layout

_IGNORED_ATTRIBUTES = ("lowering_config", "compilation_info", "linalg.memoized_indexing_maps")
# Ops of other dialects may do more than compute, so they stay unknown.
_COMPUTING = (
    *("linalg.", "iree_linalg_ext.", "tensor.", "arith.", "math.", "complex.", "scf."),
    *("iree_codegen.", "iree_gpu.", "iree_tensor_ext.", "vector."),
)


@dataclass(frozen=True)
class Formula:
    """What an op computes, apart from the values that it is given."""

    digest: int
    outside: tuple[ValueId | Op, ...]
    """Each use that its regions make of a value from outside, or of a constant."""
    used: frozenset[ValueId]


def formula_of(op: Op) -> Formula:
    if not isinstance(op.memo, Formula):
        op.memo = _formula(op)
    return op.memo


def _formula(op: Op) -> Formula:
    numbers: dict[ValueId, int] = {}
    constants: dict[ValueId, Op] = {}
    outside: list[ValueId | Op] = []
    used: set[ValueId] = set()
    parts: list[object] = []

    def visit(node: Op) -> None:
        kept = (item for item in node.attributes.items() if item[0] not in _IGNORED_ATTRIBUTES)
        parts.append((node.name, *kept))
        for block in (block for region in node.regions for block in region):
            numbers.update({value: len(numbers) + i for i, value in enumerate(block.arguments)})
            for inner in block.ops:
                # Passes move constants in and out of regions, which changes nothing.
                if inner.name == "arith.constant":
                    constants[inner.results[0]] = inner
                    continue
                used.update(inner.operands)
                parts.append(tuple(numbers.get(value) for value in inner.operands))
                outside.extend(constants.get(v, v) for v in inner.operands if v not in numbers)
                parts.extend(type_.element for type_ in inner.result_types)
                visit(inner)
                numbers.update({value: len(numbers) + i for i, value in enumerate(inner.results)})

    visit(op)
    return Formula(hash(tuple(parts)), tuple(outside), frozenset(used))


def only_computes(op: Op) -> bool:
    return all(inner.name.startswith(_COMPUTING) for inner in op.walk())


def captured(machine: Tracer, op: Op) -> list[Value]:
    return [
        machine.handlers[use.name].function(machine, use, [])
        if isinstance(use, Op)
        else machine.values.get(use, UnknownValue(op.name))
        for use in formula_of(op).outside
    ]


def _result_shapes(op: Op, args: Sequence[Value]) -> list[Shape] | None:
    """Static shapes stand; a dynamic one is that of the operand that the result replaces."""
    tensors = [i for i, type_ in enumerate(op.operand_types) if type_.kind == "tensor"]
    destinations = tensors[len(tensors) - len(op.results) :]
    shapes = []
    for index, type_ in enumerate(op.result_types):
        if type_.kind != "tensor" or not type_.bits:
            return None
        if not type_.dynamic_count:
            shapes.append(type_.shape())
            continue
        if len(destinations) < len(op.results):
            return None
        destination = args[destinations[index]]
        if not isinstance(destination, Tensor) or destination.type.dims != type_.dims:
            return None
        shapes.append(destination.shape)
    return shapes


def compute(
    machine: Tracer,
    op: Op,
    args: Sequence[Value],
    *,
    shapes: Sequence[Shape] | None = None,
    read: Sequence[Value] | None = None,
    evaluate: Callable[[int], bytes | None] | None = None,
) -> tuple[Tensor, ...] | None:
    """The op's results, or None unless it is a plain function of tensors and scalars.

    `read` narrows the operands to those whose contents matter. `evaluate` gives the data of a
    result, should the host ask for it.
    """
    if not op.results or not op.name.startswith(_COMPUTING):
        return None
    shapes = shapes or _result_shapes(op, args)
    if shapes is None:
        return None
    given = [*(args if read is None else read), *captured(machine, op)]
    if not all(isinstance(value, (Tensor, UnknownValue, int)) for value in given):
        return None
    if any(
        isinstance(v, UnknownValue) and t.kind == "tensor"
        for v, t in zip(args, op.operand_types, strict=True)
    ):
        return None
    tensors = [value for value in given if isinstance(value, Tensor)]
    scalars = tuple([v if isinstance(v, int) else None for v in given if not isinstance(v, Tensor)])
    inputs = data_behind(given)
    types = [(tensor.shape, tensor.type.element) for tensor in tensors]
    signature = (formula_of(op).digest, *shapes, *types, *(part.length for part in inputs))
    origin = machine.kernel.origin if machine.kernel else None
    results = []
    for index, (type_, shape) in enumerate(zip(op.result_types, shapes, strict=True)):
        data = partial(evaluate, index) if evaluate else None
        source = Computed(op, hash((index, *signature)), scalars, inputs, origin, type_, data)
        source.layout, source.operands = Layout(shape, type_.element, type_.bits), types
        machine.trace.computed.append(source)
        results.append(Tensor.of(type_, shape, source))
    return tuple(results)


def retyped(tensor: Tensor, op: Op, shape: Shape) -> Tensor:
    """The same bits, as the op's result."""
    return Tensor(op.type, shape, tensor.contents.slice(0, bit_count(op.type, shape)))
