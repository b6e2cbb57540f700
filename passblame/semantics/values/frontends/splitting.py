"""Writes each op of a program as a function of its own, with the inputs that it really gets."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from passblame.model.elements import Family
from passblame.model.frontends import LoneOp, SplitOps
from passblame.model.scenario import Call
from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Handler, UnsupportedError, Value
from passblame.semantics.session import Session
from passblame.semantics.values import frontends
from passblame.semantics.values.computing import Way, compute, executor
from passblame.semantics.values.data import Data, as_bytes
from passblame.semantics.values.frontends.printing import (
    Printer,
    callees,
    captured,
    dense,
    own_attributes,
)
from passblame.semantics.values.frontends.stablehlo import spelled_constant
from passblame.semantics.values.frontends.tensors import TypedData, element_in
from passblame.semantics.values.machine import Executor

_MOST_PIECES, _MOST_VISITS, _MOST_BYTES = 2000, 4, 1 << 28
# Lowerings choose their way by small constants, such as shapes, axes and first values.
_MOST_IN_A_LITERAL, _MOST_SIZES = 4096, 16
_CONTROL = ("stablehlo.while", "stablehlo.if", "stablehlo.case", "stablehlo.composite")
_LONGEST_ATTRIBUTE = 120


def split_ops(session: Session, question: SplitOps) -> tuple[LoneOp, ...]:
    reference = question.reference
    machine = executor(session, reference.program, reference.setting, Way())
    splitter = _Splitter(machine, question.to)
    watching = dict.fromkeys(frontends.HANDLERS, Handler(splitter.execute, False))
    machine.handlers = {**machine.handlers, **watching}
    compute(machine, reference, Way())
    return tuple(splitter.pieces)


@dataclass
class _Splitter:
    machine: Executor
    folder: Path
    pieces: list[LoneOp] = field(default_factory=list)
    definers: dict[ValueId, Op] = field(default_factory=dict)
    visits: dict[Op, int] = field(default_factory=dict)
    functions: dict[str, str] = field(default_factory=dict)
    """By their text, which has no name in it."""
    written: int = 0
    inside: bool = False

    def execute(self, machine: Executor, op: Op, args: list[Value]) -> Value:
        self.definers.update(dict.fromkeys(op.results, op))
        if self.inside or not _computes(op):
            return frontends.execute(machine, op, args)
        self.visits[op] = self.visits.get(op, 0) + 1
        room = len(self.pieces) < _MOST_PIECES and self.written < _MOST_BYTES
        if room and self.visits[op] <= _MOST_VISITS:
            try:
                self.pieces.append(self._piece(op))
            except UnsupportedError:
                self.visits[op] = _MOST_VISITS  # The caller says that not every op was tried.
        self.inside = True
        try:
            return frontends.execute(machine, op, args)
        finally:
            self.inside = False

    def _piece(self, op: Op) -> LoneOp:
        if callees(op):
            raise UnsupportedError("its body calls a function")
        writer = _Writer(self, op)
        for name, type_ in (
            dict(zip(op.operands, op.operand_types, strict=True)) | captured(op)
        ).items():
            writer.supply(name, type_)
        text = writer.printer.function(
            "NAME", writer.arguments, writer.lines, op, (), _onnx_meta(op)
        )
        function = self.functions.setdefault(text, f"op{len(self.functions)}")
        (self.folder / f"{function}.mlir").write_text(
            text.replace("@NAME", f"@{function}", 1) + "\n"
        )
        call = Call(function, tuple(map(self._saved, writer.inputs)))
        return LoneOp(op.title, _attributes(op, writer.settings), op.location, call)

    def _saved(self, tensor: TypedData) -> str:
        element, path = tensor.element, self.folder / f"input-{self.written}.bin"
        data = as_bytes(np.asarray(tensor.data.array), element, element.bits)
        data.tofile(path)
        self.written += data.size + 1
        type_ = "x".join([*map(str, tensor.data.shape), element.runtime_name])
        return f"{type_}=@{path.relative_to(Path.cwd())}"


class _Writer:
    """Gives an op its operands: as constants where they were, and else as arguments."""

    def __init__(self, splitter: _Splitter, op: Op) -> None:
        self._splitter, self._op, self._supplied = splitter, op, set[ValueId]()
        self.printer = Printer(partial(spelled_constant, splitter.machine))
        self.arguments: list[str] = []
        self.lines: list[str] = []
        self.inputs: list[TypedData] = []
        self.settings: dict[ValueId, Value] = {}

    def supply(self, name: ValueId, type_: Type) -> None:
        if name in self._supplied:
            return
        self._supplied.add(name)
        value, definer = self._splitter.machine.values[name], self._splitter.definers.get(name)
        if isinstance(value, Data):
            self._tensor(name, type_, TypedData(value, element_in(type_)), definer)
            return
        self.settings[name] = value
        if definer and definer.name == "torch.prim.ListConstruct":
            for pair in zip(definer.operands, definer.operand_types, strict=True):
                self.supply(*pair)
            self.lines.append(self.printer.line(definer))
        else:
            self.lines.append(f"{self.printer.define(name)} = {_torch_constant(value, type_)}")

    def _tensor(self, name: ValueId, type_: Type, tensor: TypedData, definer: Op | None) -> None:
        if tensor.data.marks is not None or type_.kind != "tensor":
            raise UnsupportedError("an operand has no one right value, or no shape")
        size, is_torch = tensor.data.array.size, type_.text.startswith("!torch")
        constant = definer is not None and not definer.operands and size <= _MOST_IN_A_LITERAL
        sizes = tensor.element.family is Family.INTEGER and tensor.data.rank <= 1
        later = definer is not None and name not in self._op.operands[:1] and size <= _MOST_SIZES
        if (constant or (sizes and later)) and not type_.dynamic_count:
            literal = dense(tensor.array, type_.element)
            spelled = (
                f"torch.vtensor.literal({literal}) : {type_.text}"
                if is_torch
                else f"stablehlo.constant {literal}"
            )
            self.lines.append(f"{self.printer.define(name)} = {spelled}")
        else:
            self.arguments.append(f"{self.printer.define(name)}: {type_.text}")
            self.inputs.append(tensor)


def _computes(op: Op) -> bool:
    if op.name in _CONTROL or (op.regions and op.name.startswith("torch.")):
        return False
    tensors = all(type_.kind == "tensor" for type_ in op.result_types)
    own = op.name.startswith(
        ("stablehlo.", "chlo.", "torch.aten.", "torch.prims.", "torch.operator")
    )
    return own and tensors and bool(op.results) and not op.title.lower().endswith(".constant")


def _torch_constant(value: Value, type_: Type) -> str:
    kind = type_.text.removeprefix("!torch.").lower()
    if kind == "none":
        return "torch.constant.none"
    if kind == "float":
        return f"torch.constant.float 0x{struct.pack('>d', value).hex()}"
    if kind in ("int", "bool"):
        return f"torch.constant.{kind} {str(value).lower()}"
    if kind in ("str", "device"):
        return f'torch.constant.{kind} "{value}"'
    raise UnsupportedError(f"a {type_.text} cannot be written as a constant")


def _onnx_meta(op: Op) -> str:
    holder = op.raw.parent
    while holder is not None and holder.name != "func.func":
        holder = holder.parent
    attributes = Op(holder, op.module).attributes.items() if holder is not None else ()
    said = ", ".join(f"{name} = {text}" for name, text in attributes if name.startswith("torch."))
    return f"attributes {{{said}}}" if said else ""


def _attributes(op: Op, settings: Mapping[ValueId, Value]) -> str:
    """An op of PyTorch has its settings among its operands."""
    if not op.name.startswith(("torch.aten.", "torch.prims.")):
        return ", ".join(_named(own_attributes(op)))
    return ", ".join(_operands([settings.get(name, TypedData) for name in op.operands]))


def _named(attributes: Mapping[str, str]) -> Iterator[str]:
    for name, text in attributes.items():
        if name not in ("name", "operandSegmentSizes"):
            text = text.replace(" : si64", "").replace(" : i64", "")
            short = text if len(text) <= _LONGEST_ATTRIBUTE else f"{text[:_LONGEST_ATTRIBUTE]}..."
            yield f"{name.removeprefix('torch.onnx.')} = {short}"


def _operands(values: Sequence[Value]) -> Iterator[str]:
    for value in values:
        if value is TypedData or isinstance(value, TypedData):
            yield "tensor"
        else:
            yield f"[{', '.join(_operands(value))}]" if isinstance(value, list) else repr(value)
