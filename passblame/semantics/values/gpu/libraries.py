"""The functions of NVIDIA's and AMD's device libraries, which have no body in the IR."""

import re

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import UnsupportedError, Value
from passblame.semantics.values.data import Data, wrapped
from passblame.semantics.values.gpu.subgroups import geometry
from passblame.semantics.values.machine import Executor

PREFIXES = ("__nv_", "__ocml_", "__ockl_")

_GEOMETRY = {"num_groups": "count", "local_size": "size", "group_id": "workgroup"}
_GEOMETRY |= {"local_id": "thread"}
_TWINS = {"fabs": "math.absf", "abs": "math.absi", "pow": "math.powf", "powi": "math.fpowi"}
_TWINS |= {"pown": "math.fpowi", "rint": "math.roundeven", "fmod": "arith.remf"}
_TWINS |= {"fmax": "arith.maxnumf", "fmin": "arith.minnumf", "fdivide": "arith.divf"}


def call_library(machine: Executor, op: Op, name: str, args: list[Value]) -> Value:
    if what := _GEOMETRY.get(name.removeprefix("__ockl_get_")):
        number = geometry(machine, what, machine.number(args[0]))
        return Data(wrapped(np.asarray(number), op.type.scalar))
    # AMD ends a name with its type, and NVIDIA ends that of a function on f32 with an f.
    stem = re.sub(r"^__[a-z]+_(fast_)?|_f\d+$", "", name)
    is_single = name.startswith("__nv_") and op.operand_types[0].element == "f32"
    stem = stem.removesuffix("f") if is_single else stem
    twin = _TWINS.get(stem, f"math.{stem}")
    if twin not in machine.handlers or stem.startswith("is"):
        raise UnsupportedError(f"passblame cannot execute the external function @{name}")
    machine.executed.add(twin)
    return machine.handlers[twin].function(machine, op, args)
