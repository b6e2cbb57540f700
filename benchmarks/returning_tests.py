"""Turns IREE's end-to-end tests into programs that return what they would check.

    python benchmarks/returning_tests.py tests/e2e FOLDER

A test hands its results to the `check` dialect, and returns nothing, so there would be no values
to compare. `corpus.py` takes the folder.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from iree.compiler import ir


def inside(op: ir.Operation) -> Iterator[ir.Operation]:
    for region in op.regions:
        for block in region.blocks:
            for child in list(block.operations):
                yield child.operation
                yield from inside(child.operation)


def return_what_is_checked(function: ir.Operation) -> None:
    checks = [op for op in inside(function) if op.name.startswith("check.")]
    if not checks:
        return
    last = list(function.regions[0].blocks)[-1]
    *_, ending = last.operations
    checked = [op.operands[0] for op in checks if op.block == last]
    values = [*ending.operands, *(v for v in checked if isinstance(v.type, ir.RankedTensorType))]
    ir.Operation.create(ending.operation.name, operands=values, ip=ir.InsertionPoint(ending))
    for op in (ending, *checks):
        op.erase()
    inputs = ir.FunctionType(ir.TypeAttr(function.attributes["function_type"]).value).inputs
    signature = ir.FunctionType.get(inputs, [value.type for value in values])
    function.attributes["function_type"] = ir.TypeAttr.get(signature)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tests", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    for path in sorted(arguments.tests.rglob("*.mlir")):
        target = arguments.folder / path.relative_to(arguments.tests)
        try:
            with ir.Context(), ir.Location.unknown():
                module = ir.Module.parse(path.read_text())
                for op in [op for op in inside(module.operation) if op.name.endswith(".func")]:
                    return_what_is_checked(op)
                module.operation.verify()
                text = str(module)
        except ir.MLIRError as error:
            print(f"{path} is left out: {str(error).splitlines()[1]}", file=sys.stderr)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
