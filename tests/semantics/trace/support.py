"""Evaluates snippets of IR in this process, with the pinned release's bindings."""

import re
from pathlib import Path

import numpy as np
from hypothesis import settings

from passblame.model.data import parse_values
from passblame.semantics.ir import Module
from passblame.semantics.trace.program import EntryCall, evaluate

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def function(body, arguments="", before=""):
    """A module around @main. `%c8` is the index 8, `%c8_i32` an i32, and `!r` a resource."""
    numbers = dict.fromkeys(re.findall(r"%c(-?\d+)(?:_(i\d+))?\b", body))
    constants = "".join(
        f"%c{n}{'_' * bool(type_)}{type_} = arith.constant {n} : {type_ or 'index'}\n"
        for n, type_ in numbers
    )
    returned = re.search(r"util\.return .* : (.*)\s*\Z", body)
    results, end = (returned[1], "") if returned else ("", "util.return")
    return f"""!r = !stream.resource<*>
    {before}
    util.func public @main({arguments}) -> ({results}) {{
      {constants}{body}
      {end}
    }}"""


def trace_of(text, *inputs, **options):
    invocation = EntryCall("main", parse_values(inputs, Path()))
    (trace,) = evaluate(Module(text), [invocation], **options)
    return trace


def run(text, *inputs, **options):
    """The trace of a program that can be followed to its end."""
    trace = trace_of(text, *inputs, **options)
    assert (trace.stopped, trace.blind, trace.gaps) == (None, None, []), trace.stopped
    return trace


def returned(text, *inputs, **options):
    """What @main returns, scalars included: a trace keeps only the tensors."""
    seen = []
    run(text, *inputs, observer=lambda op, operands: seen.append(operands), **options)
    return seen[-1]


def array(trace, dtype=np.int32, result=0):
    output = trace.outputs[f"result {result}"]
    data = output.contents.value().to_bytes(output.contents.length // 8, "little")
    return np.frombuffer(data, dtype).reshape(output.shape)


def literal(values):
    """An array as an i32 input."""
    shape = "x".join([*map(str, values.shape), "i32"])
    return f"{shape}={' '.join(map(str, values.flat))}"


def held(contents):
    """Each run as its range of bytes, its source, and where in the source it starts."""
    return [(r.start // 8, r.end // 8, str(r.source), r.offset // 8) for r in contents.runs]


def kernel(name, size=4, op="arith.muli", source_offset=0):
    """@name::@name, which stores `op` of each i32 of binding 0 with itself to binding 1."""
    tensor = f"tensor<{size}xi32>"
    source, target = (
        f"!iree_tensor_ext.dispatch.tensor<{access}:{tensor}>"
        for access in ("readonly", "writeonly")
    )
    whole = f"offsets = [0], sizes = [{size}], strides = [1]"
    return f"""
    stream.executable private @{name} {{
      stream.executable.export public @{name}
      builtin.module {{
        func.func @{name}(%in: !stream.binding, %out: !stream.binding) {{
          %zero = arith.constant 0 : index
          %offset = arith.constant {source_offset} : index
          %source = stream.binding.subspan %in[%offset] : !stream.binding -> {source}
          %target = stream.binding.subspan %out[%zero] : !stream.binding -> {target}
          %x = iree_tensor_ext.dispatch.tensor.load %source, {whole} : {source} -> {tensor}
          {elementwise("%y", "%x", tensor, f"{op} %e, %e : i32")}
          iree_tensor_ext.dispatch.tensor.store %y, %target, {whole} : {tensor} -> {target}
          return
        }}
      }}
    }}"""


def elementwise(result, source, tensor, expression):
    """A one-dimensional generic, where `expression` computes an i32 from the element `%e`."""
    return f"""{result} = linalg.generic {{
        indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]
      }} ins({source} : {tensor}) outs({source} : {tensor}) {{
      ^bb0(%e: i32, %unused: i32):
        %value = {expression}
        linalg.yield %value : i32
      }} -> {tensor}"""


def commands(body, kernels="", after=""):
    """A stream program of `body`, on the 4xi32 input `%in` and the new buffers `%tmp` and `%out`.

    `%out` is its result, and `%done` is when the commands have run.
    """

    captures = ", ".join(f"%{name}0 as %{name}: {_sized(name)}" for name in ("in", "tmp", "out"))
    return function(
        f"""
        %in0 = stream.tensor.import %view : !hal.buffer_view -> tensor<4xi32> in !r{{%c16}}
        %tmp0 = stream.resource.alloc uninitialized : !r{{%c32}}
        %out0 = stream.resource.alloc uninitialized : !r{{%c32}}
        %done = stream.cmd.execute with({captures}) {{
          {body}
        }} => !stream.timepoint
        {after}
        %ready = stream.timepoint.await %done => %out0 : !r{{%c32}}
        %result = stream.tensor.export %ready : tensor<8xi32> in !r{{%c32}}
          -> !hal.buffer_view
        util.return %result : !hal.buffer_view""",
        "%view: !hal.buffer_view",
        kernels,
    )


def _sized(name):
    return f"!r{{%c{16 if name == 'in' else 32}}}"


def fill(target, offset, length, value=7, type_="i32"):
    return f"""
      stream.cmd.fill %c{value}_{type_}, %{target}[%c{offset} for %c{length}]
        : {type_} -> {_sized(target)}"""


def copy(source, start, target, offset, length=16):
    return f"""
      stream.cmd.copy %{source}[%c{start}], %{target}[%c{offset}], %c{length}
        : {_sized(source)} -> {_sized(target)}"""


def dispatch(name, source, start, target, offset, lengths=(16, 16)):
    return f"""
      stream.cmd.dispatch @{name}::@{name} {{
        ro %{source}[%c{start} for %c{lengths[0]}] : {_sized(source)},
        wo %{target}[%c{offset} for %c{lengths[1]}] : {_sized(target)}
      }}"""
