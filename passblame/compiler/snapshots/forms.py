"""The two forms of each kernel that the ordinary compile prints, and its final exports."""

import json
from collections import defaultdict
from pathlib import Path

from passblame.compiler.phases import EXECUTABLE_PHASES, Phase
from passblame.compiler.snapshots.compilation import Compilation, Dump
from passblame.compiler.snapshots.irtext import EXECUTABLE, MODULE, VARIANT, ModuleText, OpText
from passblame.model.questions import Forms

TILING = (
    "iree-codegen-tile-and-distribute-to-workgroups-using-forall-op",
    "iree-codegen-tile-and-distribute-to-workgroups",
)
"""After either of these, a kernel has its workgroup tiles."""
DISTRIBUTION = "iree-codegen-reconcile-translation-info"
"""After this, workgroup ids pick the tiles, so the count matters."""


def write_forms(compilation: Compilation, snapshots: dict[Phase, Path]) -> Path | None:
    """Writes a line of `Forms` for each executable. A failed compile has some of them."""
    path = next((snapshots[phase] for phase in EXECUTABLE_PHASES[::-1] if phase in snapshots), None)
    if path is None:
        return None
    dumps = defaultdict(list)
    for dump in compilation.watched:
        dumps[dump.executable].append(dump)
    module = ModuleText(path.read_text(errors="replace"))
    output = compilation.folder / "kernels.jsonl"
    with output.open("w") as file:
        for op in module.top.children:
            if op.name == EXECUTABLE:
                print(json.dumps(_forms(module, op, dumps[op.symbol])), file=file)
    return output


def _forms(module: ModuleText, executable: OpText, dumps: list[Dump]) -> Forms:
    # The translated bodies are the bulk of the snapshot, and cannot be read.
    for variant in executable.children:
        if variant.name == VARIANT:
            variant.children[:] = [op for op in variant.children if op.name != MODULE]
    forms = Forms(exports=module.expand(executable.text), tiled={}, distributed={})
    for dump in dumps:
        if dump.pass_name in TILING:
            forms["tiled"].setdefault(dump.variant or "", []).append(dump.text)
        elif dump.pass_name == DISTRIBUTION:
            top = OpText(dump.text)
            inner = next((op for op in (top, *top.children) if op.name == MODULE), None)
            if inner:
                forms["distributed"][dump.variant or ""] = inner.text
    return forms
