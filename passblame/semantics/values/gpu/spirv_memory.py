"""SPIR-V's variables, pointers and structured control flow."""

import re
from dataclasses import dataclass

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type, split_list
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, combine, wrapped
from passblame.semantics.values.dialects import control
from passblame.semantics.values.gpu.subgroups import geometry
from passblame.semantics.values.gpu.threads import lane_id, stage
from passblame.semantics.values.indexing import gather
from passblame.semantics.values.launch import running
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Pointer, allocate

dialect = Dialect[Executor]()
dialect |= {
    "spirv.Branch": control.dialect["cf.br"],
    "spirv.BranchConditional": control.dialect["cf.cond_br"],
    **dict.fromkeys(("spirv.Return", "spirv.mlir.merge"), control.dialect["func.return"]),
}

_ARRAY = re.compile(r"!spirv\.(?:rt)?array<(?:(\d+) x )?(.*?)(?:, stride=(\d+))?>")
_STRUCT = re.compile(r"!spirv\.struct<\((.*?)(?: \[0\])?\)(?:, \w+)?>")
_VECTORS = {"LocalInvocationId": "thread", "WorkgroupId": "workgroup"}
_VECTORS |= {"NumWorkgroups": "count", "WorkgroupSize": "size"}


@dataclass(frozen=True)
class BuiltIn:
    """A pointer to one of the ids, which lie in no memory."""

    value: Data


def pointee(pointer: Type) -> str:
    return split_list(pointer.text.removeprefix("!spirv.ptr<")[:-1])[0]


def size_of(op: Op, text: str) -> int:
    """In bits. An array of no stated length counts as one element."""
    if found := _ARRAY.fullmatch(text):
        return int(found[1] or 1) * _member(op, text)[1]
    if found := _STRUCT.fullmatch(text):
        return size_of(op, found[1])
    type_ = op.module.parse_type(text)
    if not type_.bits:
        raise UnsupportedError(f"passblame does not know the size of {text[:60]}")
    return type_.static_count * max(type_.bits, 8)


def _member(op: Op, text: str) -> tuple[str, int]:
    """The type of a composite's members, and the bits from one to the next."""
    if found := _ARRAY.fullmatch(text):
        return found[2], 8 * int(found[3]) if found[3] else size_of(op, found[2])
    if (found := _STRUCT.fullmatch(text)) and len(split_list(found[1])) == 1:
        return found[1], 0
    element = op.module.parse_type(text).element
    if not element:
        raise UnsupportedError(f"passblame does not know the members of {text[:60]}")
    return element, size_of(op, element)


@dialect.op("spirv.mlir.addressof")
def address_of(machine: Executor, op: Op, args: list[Value]) -> Value:
    kernel, name = running(machine), op.references("variable")[0]
    variable = kernel.symbol(name)
    if built_in := variable.string("built_in"):
        return BuiltIn(_built_in(machine, op, built_in))
    if variable.text("binding") and op.type.text.endswith("StorageBuffer>"):
        region = kernel.binding(variable.integer("binding"))
        if not (region.buffer.constant or variable.text("non_writable")):
            kernel.written.add(region.buffer)
        return Pointer(region.in_whole_words(), by_words=True)
    if op.type.text.endswith("PushConstant>"):
        return Pointer(kernel.push_constants(op))
    if not op.type.text.endswith("Workgroup>"):
        raise UnsupportedError(f"passblame cannot read the variable @{name}")
    if name not in kernel.globals:
        size = size_of(op, pointee(op.type)) // 8
        region = allocate(machine, op, size, f"the shared memory @{name}", "workgroup")
        kernel.globals[name] = Pointer(region, by_words=True)
    return kernel.globals[name]


def _built_in(machine: Executor, op: Op, name: str) -> Data:
    element = op.module.parse_type(pointee(op.type)).scalar

    def one(number: Array) -> Data:
        return Data(wrapped(np.asarray(number, np.int64), element))

    if name in _VECTORS:
        parts = [one(geometry(machine, _VECTORS[name], axis)) for axis in range(3)]
        return combine(parts, lambda *arrays: np.stack(arrays, -1), 1)
    if name == "SubgroupLocalInvocationId":
        return one(lane_id(machine))
    if name in ("SubgroupId", "SubgroupSize"):
        size = stage(machine).subgroup
        return one(size if name == "SubgroupSize" else machine.lanes.thread // size)
    raise UnsupportedError(f"passblame does not know the built-in {name}")


@dialect.op("spirv.Variable")
def variable(machine: Executor, op: Op, args: list[Value]) -> Value:
    size = size_of(op, pointee(op.type)) // 8
    region = allocate(machine, op, size, f"the memory from {op.name}", "thread")
    if args:
        _store(machine, op, Pointer(region), args[0], op.operand_types[0])
    return Pointer(region)


@dialect.op("spirv.AccessChain", "spirv.InBoundsAccessChain")
def access_chain(machine: Executor, op: Op, args: list[Value]) -> Value:
    at, text = args[0], pointee(op.operand_types[0])
    if isinstance(at, BuiltIn):
        return BuiltIn(gather(machine, op, at.value, args[1:]))
    if not isinstance(op.for_values, list):
        strides = []
        for _ in args[1:]:
            text, bits = _member(op, text)
            strides.append(bits)
        op.for_values = strides
    for step, bits in zip(args[1:], op.for_values, strict=True):
        at = at.plus(step, bits) if bits else at
    return at


def _elements(op: Op, at: Pointer, type_: Type) -> Pointer:
    if not type_.bits:
        raise UnsupportedError(f"passblame cannot execute {op.name} for {type_.text[:60]}")
    steps = np.arange(type_.static_count).reshape(type_.shape())
    return at.plus(Data(steps, len(type_.dims)), max(type_.bits, 8)) if type_.dims else at


@dialect.op("spirv.Load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    if isinstance(args[0], BuiltIn):
        return args[0].value
    at = _elements(op, args[0], op.type)
    return memory.load(machine, op, at, op.type.scalar, max(op.type.bits, 8))


def _store(machine: Executor, op: Op, at: Pointer, value: Data, type_: Type) -> None:
    memory.store(machine, op, _elements(op, at, type_), value, type_.scalar, max(type_.bits, 8))


@dialect.op("spirv.Store")
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    _store(machine, op, args[0], args[1], op.operand_types[1])


@dialect.op("spirv.mlir.selection", "spirv.mlir.loop")
def construct(machine: Executor, op: Op, args: list[Value]) -> Value:
    ending = machine.run(op.regions[0])
    if any(block.ops[-1].name == "spirv.Return" for block in op.regions[0]):
        raise UnsupportedError(f"passblame cannot execute a return from inside {op.name}")
    return tuple(ending.values)
