"""Judges snippets of kernels in this process."""

import re

from iree.compiler import ir

from passblame.model.questions import Lowering
from passblame.semantics.ir import Module
from passblame.semantics.trace.checks.context import Results
from passblame.semantics.trace.exports import kernels_in
from passblame.semantics.trace.tiles.body import Body
from passblame.semantics.trace.tiles.checking import check_kernel
from passblame.semantics.trace.tiles.launches import Work

LAYOUT = (
    "layout(#hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>, "
    "#hal.pipeline.binding<storage_buffer>]>)"
)
CPU = '<"llvm-cpu", "embedded-elf-x86_64">'
PLACEHOLDER = """
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    hal.return %x, %y, %z : index, index, index"""


def _with_constants(ops):
    numbers = dict.fromkeys(re.findall(r"%c(\d+)\b", ops))
    return "".join(f"%c{n} = arith.constant {n} : index\n" for n in numbers) + ops


def kernel(body, count=None, target=CPU, size=1, region=PLACEHOLDER):
    """@k, whose count is a placeholder unless it is given. `%c8` is the index 8."""
    if count:
        region = f"hal.return {', '.join(f'%c{n}' for n in count)} : index, index, index"
    (found,) = kernels_in(
        Module(f"""
        hal.executable private @e {{
          hal.executable.variant public @v target({target}) {{
            hal.executable.export public @k ordinal(0) {LAYOUT}
                count(%device: !hal.device) -> (index, index, index) {{
              {_with_constants(region)}
            }}
            builtin.module {{
              func.func @k() {{
                {_with_constants(body)}
                return
              }}
            }}
          }}
        }}""")
    )
    # The custom form of an export does not take this attribute.
    sizes = ir.Attribute.parse(f"[{size} : index, 1 : index, 1 : index]", found.export.raw.context)
    found.export.raw.attributes["workgroup_size"] = sizes
    return found


def tiled(extent, step, *, stop=None, size=None, read_at="%i"):
    """Copies `extent` elements in tiles. By default the last one is cut to fit."""
    tensor = f"tensor<{extent}xi32>"
    source, target = (
        f"!iree_tensor_ext.dispatch.tensor<{access}:{tensor}>"
        for access in ("readonly", "writeonly")
    )
    whole = f"offsets = [0], sizes = [{extent}], strides = [1]"
    length = f"affine.min affine_map<(i) -> ({size or f'{extent} - i, {step}'})>(%i)"
    return f"""
      %in = hal.interface.binding.subspan {LAYOUT} binding(0) offset(%c0) : {source}
      %out = hal.interface.binding.subspan {LAYOUT} binding(1) offset(%c0) : {target}
      %x = iree_tensor_ext.dispatch.tensor.load %in, {whole} : {source} -> {tensor}
      %empty = tensor.empty() : {tensor}
      %y = scf.forall (%i) = (0) to ({stop or extent}) step ({step})
          shared_outs(%shared = %empty) -> ({tensor}) {{
        %n = {length}
        %later = arith.addi %i, %c4 : index
        %tile = tensor.extract_slice %x[{read_at}] [%n] [1] : {tensor} to tensor<?xi32>
        scf.forall.in_parallel {{
          tensor.parallel_insert_slice %tile into %shared[%i] [%n] [1]
            : tensor<?xi32> into {tensor}
        }}
      }} {{mapping = [#iree_codegen.workgroup_mapping<x>]}}
      iree_tensor_ext.dispatch.tensor.store %y, %out, {whole} : {tensor} -> {target}"""


def distributed(extent, step, *, stride=None, guarded=False, hint=None):
    """Each workgroup writes to its tile, or to every `stride`-th one from there."""
    tiles, memref = -(-extent // step), f"memref<{extent}xi32>"
    work = f"""
        %at = arith.muli {"%tile" if stride else "%id"}, %c{step} : index
        memref.store %value, %out[%at] : {memref}"""
    if stride:
        work = f"scf.for %tile = %id to %c{tiles} step {stride} {{ {work} }}"
    if guarded:
        work = f"%inside = arith.cmpi ult, %id, %c{tiles} : index\nscf.if %inside {{ {work} }}"
    return f"""
      %out = hal.interface.binding.subspan {LAYOUT} binding(1) offset(%c0) : {memref}
      %value = arith.constant 1 : i32
      %id = hal.interface.workgroup.id[0] : index
      %count = hal.interface.workgroup.count[0] : index
      {f"iree_codegen.workgroup_count_hint({hint})" if hint else ""}
      {work}"""


def judged(subject, form=Lowering.TILED, earlier=None, bound=1 << 40):
    """The results, and what was worked out. `earlier` is the body while it had its loop."""
    results, work = Results(), Work(bound=(bound, bound), whole=frozenset({1}))
    body, loops = (
        one and Body(one.function.regions[0]) for one in (subject, earlier and kernel(earlier))
    )
    return results, check_kernel(subject, body, form, loops, work, results)
