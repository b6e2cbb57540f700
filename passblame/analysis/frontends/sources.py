"""Tells which front end a module is written in, and makes its ops a reference."""

import re
from pathlib import Path

from passblame.analysis.frontends.lowering import FrontEnd
from passblame.analysis.timelines import Passes
from passblame.analysis.values.programs import Programs
from passblame.compiler.phases import CONVERSION
from passblame.model.frontends import ONNX, STABLEHLO, TORCH
from passblame.model.scenario import Snapshot
from passblame.model.values import Program

_SERIALISED = b'"vhlo.'
_FRONT_ENDS = (
    (rb'"torch\.operator"\([^\n]*?name = "onnx\.', FrontEnd(ONNX.dialect, ONNX)),
    (rb'"torch\.[\w.]+"\(', FrontEnd(TORCH.dialect, TORCH)),
    (rb'"(?:stablehlo|chlo|vhlo)\.\w+"\(', FrontEnd(STABLEHLO.dialect, STABLEHLO)),
    (rb'"tosa\.\w+"\(', FrontEnd("TOSA", unchecked="passblame has no reference for it")),
)


def front_end_of(snapshot: Path) -> FrontEnd | None:
    text = snapshot.read_bytes()
    return next((found for pattern, found in _FRONT_ENDS if re.search(pattern, text)), None)


def source_of(programs: Programs) -> Program:
    """The reporter's program, converted back first if it is in StableHLO's portable form."""
    source = Snapshot(programs.dumps.source(), phase=CONVERSION)
    if _SERIALISED in source.path.read_bytes():
        passes = Passes(programs.dumps.phase(CONVERSION))
        inside = map(passes.snapshot, range(len(passes.steps)))
        source = next((s for s in inside if _SERIALISED not in s.path.read_bytes()), source)
    return programs.of(source)
