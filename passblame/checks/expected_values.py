"""Where the real run returned wrong values, works out small results in each snapshot.

This reaches the passes that rewrite computations, which identities cannot be followed through.
"""

import math

from passblame.checks.context import Context
from passblame.evaluator.contents import Computed, Contents
from passblame.evaluator.program import data_of, element_of
from passblame.evaluator.trace import Output, Trace
from passblame.execution.values import Value
from passblame.findings import Finding, Kind
from passblame.ir.numbers import to_float, wrap
from passblame.reader.questions import Weight

_MAX_ELEMENTS = 4096
# Far wider than rounding, so that no reordering of a sum counts.
_TOLERANCE = 0.02


def check_expected(context: Context) -> None:
    if not context.source or context.source.assumed or context.trace.assumed:
        return
    for index, expected in enumerate(context.expected_outputs):
        name = f"result {index}"
        if _first_difference(context.source, name, expected) != ():
            continue
        if difference := _first_difference(context.trace, name, expected):
            position, wanted, got = difference
            finding = Finding(
                Kind.BINDING_CONTENTS,
                f"{name}, element {position}",
                str(wanted),
                str(got),
                "the input program, worked out on these inputs, gives the expected output",
                f"element {position} of {name} should be {wanted}, and works out as {got}",
            )
            context.report(context.trace.outputs[name].op, finding, Weight.SUSPECT)
        elif difference is None:
            _check_defined(context, name)


def _check_defined(context: Context, name: str) -> None:
    """The input program could be worked out, so it reads nothing that is undefined."""
    output = context.trace.outputs.get(name)
    pending = [output.contents] if isinstance(output, Output) else []
    seen: set[Computed] = set()
    while pending:
        sources = (run.source for run in pending.pop().runs)
        for source in (s for s in sources if isinstance(s, Computed) and s not in seen):
            # Only of a generic are the inputs narrowed to those that its body uses.
            blank = any(part.length and not part.runs for part in source.inputs)
            if blank and source.op.name == "linalg.generic":
                finding = Finding(
                    Kind.BINDING_CONTENTS,
                    source.op.name,
                    "a tensor that was written",
                    "bytes that nothing wrote",
                    "the input program, worked out on these inputs, gives the expected output",
                    f"{source.op.name} reads a tensor that nothing wrote (this reaches {name})",
                )
                context.report(source.op, finding, Weight.SUSPECT)
                return
            seen.add(source)
            pending += source.inputs
    context.results.unsure(Kind.BINDING_CONTENTS, f"the values of {name}")


def _first_difference(
    trace: Trace, name: str, expected: Value
) -> tuple[int, float, float] | tuple[()] | None:
    """Empty where the result is as expected, and None where it cannot be worked out."""
    output = trace.outputs.get(name)
    if not isinstance(output, Output) or output.shape != expected.shape:
        return None
    element = element_of(output.op.module, expected)
    source = data_of(expected, element)
    if not source or element.bits != output.bits or expected.count > _MAX_ELEMENTS:
        return None
    wanted = Contents.of(source, output.contents.length).elements(element.bits)
    got = output.contents.elements(element.bits)
    if wanted is None or got is None or "complex" in element.element:
        return None
    for position, (a, b) in enumerate(zip(wanted, got, strict=True)):
        if a != b and not element.is_float:
            return position, wrap(a, element.width), wrap(b, element.width)
        if a != b:
            x, y = to_float(a, element), to_float(b, element)
            if not math.isclose(x, y, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
                return position, x, y
    return ()
