"""The checks that hold inside input conversion too: signatures, imports and exports."""

from collections.abc import Sequence
from dataclasses import replace

from passblame.model.checked import Weighed
from passblame.model.data import Datum
from passblame.model.elements import whole_bytes
from passblame.model.findings import Finding, Kind
from passblame.semantics.ir import Module, Op
from passblame.semantics.ir.types import Type
from passblame.semantics.trace.checks.binding_size import has_room, size_derivation, too_small
from passblame.semantics.trace.checks.context import Results
from passblame.semantics.trace.events import Fit
from passblame.semantics.trace.program import element_of, misfit, spelled
from passblame.semantics.trace.words import counted

KIND = Kind.BINDING_SIZE


def check_casts(module: Module, results: Results) -> None:
    """An import or export may give a tensor another type, but not elements of another size."""
    functions = (op for op in module.body if op.name in ("func.func", "util.func"))
    for op in (op for function in functions for op in function.children):
        if op.name == "hal.tensor.import":
            outer, inner = op.type_attribute("target_encoding"), op.type
        elif op.name == "hal.tensor.export":
            outer, inner = op.type_attribute("source_encoding"), op.operand_types[0]
        else:
            continue
        if outer.dims != inner.dims or not (outer.bits and inner.bits):
            continue
        if outer.bits == inner.bits or not outer.static_count:
            results.passed(KIND)
        else:
            results.found(
                Weighed(replace(_recast(op, outer, inner), op=op.name, location=op.location))
            )
    # An export that is too small is what the runtime notices, so it goes first.
    results.findings.sort(key=lambda weighed: weighed.finding.op != "hal.tensor.export")


def _recast(op: Op, outer: Type, inner: Type) -> Finding:
    shape = outer.shape([1] * outer.dynamic_count)
    role = "result" if op.name == "hal.tensor.export" else "input"
    what = f"the {outer.text} {role}"
    each = ", counting each dynamic dimension as 1" if outer.dynamic_count else ""
    needed, stored = outer.storage(shape), inner.storage(shape)
    derivation = size_derivation(shape, outer.bits) + each
    message = (
        f"{what} is held as {inner.element} inside the program, "
        f"in {counted(stored, 'byte')} instead of {needed}"
    )
    fit = Fit(op, what, shape, outer.bits, stored)
    if op.name == "hal.tensor.export" and not has_room(fit):
        return replace(too_small(fit), derivation=derivation, message=message)
    return Finding(
        KIND, what, needed, stored, derivation, message, unit="bytes", rule="element-size-changed"
    )


def check_signature(
    function: Op, role: str, values: Sequence[Datum], types: Sequence[Type], results: Results
) -> None:
    """The reporter's inputs or expected outputs fit the function's types."""
    module = function.module
    for index, (value, type_) in enumerate(zip(values, types, strict=False)):
        if value.shape is None or type_.kind != "tensor":
            continue
        if not misfit(module, value, type_):
            results.passed(KIND)
            continue
        where, bits = f"{role} {index} of @{function.symbol}", element_of(module, value).bits
        given = f"the expected {where}" if role == "result" else where
        message = f"{given} is {spelled(value)}, but the function declares {type_.text}"
        why = f"the signature of @{function.symbol} declares that type"
        finding = Finding(
            KIND, where, type_.text, spelled(value), why, message, rule="signature-misfit"
        )
        if not misfit(module, value, replace(type_, bits=0)) and bits != type_.bits:
            needed, stored = (whole_bytes(value.count * n) for n in (bits, type_.bits))
            derivation = size_derivation(value.shape, bits)
            finding = Finding(
                KIND,
                where,
                needed,
                stored,
                derivation,
                message,
                unit="bytes",
                rule="signature-misfit",
            )
        results.found(Weighed(replace(finding, op=function.name, location=function.location)))
