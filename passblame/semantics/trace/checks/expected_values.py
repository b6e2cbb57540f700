"""Where the real run returned wrong values, works out small results in each snapshot.

This reaches the passes that rewrite computations, which identities cannot be followed through.
"""

from passblame.model.checked import Weight
from passblame.model.comparison import Miss, first_difference
from passblame.model.data import Datum
from passblame.model.findings import Finding, Kind
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.contents import Computed
from passblame.semantics.trace.events import Output, Trace
from passblame.semantics.trace.program import element_of

_MAX_ELEMENTS = 4096


def check_expected(context: Context) -> None:
    if not context.source or context.source.assumed or context.trace.assumed:
        return
    for index, expected in enumerate(context.expected_outputs):
        name = f"result {index}"
        if _first_difference(context.source, name, expected) != ():
            continue
        if difference := _first_difference(context.trace, name, expected):
            position, wanted, got, _ = difference
            finding = Finding(
                Kind.BINDING_CONTENTS,
                f"{name}, element {position}",
                str(wanted),
                str(got),
                "the input program, worked out on these inputs, gives the expected output",
                f"element {position} of {name} should be {wanted!s}, and works out as {got!s}",
                rule="expected-missed",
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
                    rule="reads-unwritten",
                )
                context.report(source.op, finding, Weight.SUSPECT)
                return
            seen.add(source)
            pending += source.inputs
    context.results.unsure(Kind.BINDING_CONTENTS, f"the values of {name}")


def _first_difference(trace: Trace, name: str, expected: Datum) -> Miss | tuple[()] | None:
    """Empty where the result is as expected, and None where it cannot be worked out."""
    output = trace.outputs.get(name)
    if not isinstance(output, Output) or output.shape != expected.shape:
        return None
    element = element_of(output.op.module, expected)
    if element.bits != output.bits or expected.count > _MAX_ELEMENTS:
        return None
    got = output.contents.value()
    if got is None:
        return None
    data = got.to_bytes(expected.size, "little")
    return first_difference(expected, expected.element_type, [data]) or ()
