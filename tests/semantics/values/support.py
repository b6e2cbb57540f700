"""Executes snippets of IR in this process, and really runs them, with the pinned release."""

import re
import tempfile
from pathlib import Path

import numpy as np
from iree import compiler, runtime

from passblame.model.scenario import Call, Snapshot
from passblame.model.values import Program, Reference, Setting
from passblame.semantics.session import Session
from passblame.semantics.values.computing import Way, compute, executor

_SESSION = Session()
_ELEMENTS = {"f": "f{}", "i": "i{}", "u": "i{}", "b": "i1", "c": "complex<f32>"}
_CPU = ["--iree-llvmcpu-target-cpu=generic", "--iree-input-demote-f64-to-f32=false"]


def element_of(array):
    return _ELEMENTS[array.dtype.kind].format(8 * array.dtype.itemsize)


def type_of(array):
    return f"tensor<{'x'.join([*map(str, array.shape), element_of(array)])}>"


def numbers(*shape, dtype=np.float32):
    """Small, whole and unlike their neighbours, so that sums are exact."""
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(dtype)


def function(body, inputs, result, name="main"):
    """The inputs are %a, %b and so on, of the types !a, !b. The result is %r, of the type !r.

    `%c8` is the index 8, and `%e` an empty tensor like the result.
    """
    types = dict(zip("abcd", map(type_of, inputs), strict=False))
    arguments = ", ".join(f"%{letter}: {type_}" for letter, type_ in types.items())
    constants = (
        f"%c{n} = arith.constant {n} : index\n" for n in set(re.findall(r"%c(\d+)\b", body))
    )
    empty = "%e = tensor.empty() : !r\n" * bool(re.search(r"%e\b", body))
    text = f"""func.func @{name}({arguments}) -> !r {{
      {"".join(constants)}{empty}{body}
      return %r : !r
    }}"""
    return re.sub(r"!([a-dr])\b", lambda m: (types | {"r": type_of(result)})[m[1]], text)


def computation(text, inputs, way=None):
    way = way or Way()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "input.mlir").write_text(text)
        for number, array in enumerate(inputs):
            np.save(folder / f"{number}.npy", array)
        call = Call("main", tuple(f"@{folder}/{number}.npy" for number in range(len(inputs))))
        reference = Reference(Program(Snapshot(folder / "input.mlir")), call, Setting())
        return compute(executor(_SESSION, reference.program, Setting(), way), reference, way)


def executed(body, inputs, like):
    (result,) = computation(function(body, inputs, like), inputs).results
    assert result.data.tidied().marks is None, "some elements are undefined"
    return np.asarray(result.data.array).astype(like.dtype)


def undefined(body, inputs, like):
    """Which elements are, and why the first of them is."""
    done = computation(function(body, inputs, like), inputs)
    marks = done.results[0].data.marks
    cause = done.machine.causes.of(marks.max())
    return (marks != 0).tolist(), f"{cause.op.name} {cause.why}"


def really_run(cases):
    """One compile for all. Each case is a body, its inputs, and an array like its result."""
    text = "\n".join(function(*case, name=f"f{n}") for n, case in enumerate(cases))
    binary = compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=_CPU)
    module = runtime.load_vm_flatbuffer(binary, driver="local-sync")
    return [np.array(module[f"f{n}"](*case[1]).to_host()) for n, case in enumerate(cases)]
