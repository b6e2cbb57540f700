"""Each scalar op against NumPy, and against IREE's real run."""

import math
import operator

import ml_dtypes
import numpy as np
import pytest

from passblame.semantics.values.computing import Way
from passblame.semantics.values.dialects import HANDLERS
from passblame.semantics.values.rounding import Shaken
from tests.semantics.values.support import (
    computation,
    element_of,
    executed,
    function,
    really_run,
    undefined,
)

A = np.array([7, -7, 7, -7, 0, 2**31 - 1, -(2**31), 100], np.int32)
B = np.array([2, 2, -2, -2, 5, 3, 3, 7], np.int32)
SHIFTS = np.array([0, 1, 31, 4, 5, 1, 1, 30], np.int32)
X = np.array([0.5, -2.5, 3.75, np.nan, -0.0, 1.5, 100, -1e-3], np.float32)
Y = np.array([2, 0.75, np.nan, 1, 4, 1.5, -3, 8], np.float32)
WIDE = np.linspace(-9, 9, 257, dtype=np.float32)
INSIDE = np.linspace(-0.99, 0.99, 257, dtype=np.float32)
POSITIVE = np.geomspace(1e-3, 1e3, 257, dtype=np.float32)
Z = (WIDE[::32] / 4 + 0.1 + 1j * INSIDE[::-32] + 0.3j).astype(np.complex64)
W = Z[::-1] * np.complex64(1 + 2j)


def bits(function):
    """Of the operands as Python's unsigned integers."""
    return lambda *arrays: np.array(
        [function(*(int(n) % 2**32 for n in row)) for row in zip(*arrays, strict=True)]
    ).astype(np.int32)


def exact(function):
    return np.vectorize(lambda x: function(float(x)), otypes=[np.float32])


def toward_zero(a, b):
    return np.trunc(a / b).astype(np.int32)


INTEGERS = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.divsi": toward_zero,
    "arith.remsi": lambda a, b: a - toward_zero(a, b) * b,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": lambda a, b: np.ceil(a / b).astype(np.int32),
    "arith.divui": bits(operator.floordiv),
    "arith.remui": bits(operator.mod),
    "arith.ceildivui": bits(lambda a, b: -(-a // b)),
    "arith.minsi": np.minimum,
    "arith.maxsi": np.maximum,
    "arith.minui": bits(min),
    "arith.maxui": bits(max),
}
FLOATS = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": np.fmod,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "math.copysign": np.copysign,
}
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
UNORDERED = np.isnan(X) | np.isnan(Y)
APPROXIMATED = {
    **{f"math.{name}": (getattr(np, name), WIDE) for name in ("exp", "exp2", "expm1", "cbrt")},
    **{f"math.{name}": (getattr(np, name), WIDE) for name in ("sin", "cos", "sinh", "cosh")},
    **{f"math.{name}": (getattr(np, name), POSITIVE) for name in ("log", "log2", "log10", "log1p")},
    "math.tan": (np.tan, INSIDE),
    "math.tanh": (np.tanh, WIDE),
    "math.sqrt": (np.sqrt, POSITIVE),
    "math.rsqrt": (lambda x: x**-0.5, POSITIVE),
    "math.asin": (np.arcsin, INSIDE),
    "math.acos": (np.arccos, INSIDE),
    "math.atan": (np.arctan, WIDE),
    "math.asinh": (np.arcsinh, WIDE),
    "math.acosh": (np.arccosh, POSITIVE + 1),
    "math.atanh": (np.arctanh, INSIDE),
    "math.erf": (exact(math.erf), WIDE / 2),
    "math.erfc": (exact(math.erfc), WIDE / 2),
    "math.atan2": (np.arctan2, WIDE, INSIDE[::-1] + 0.001),
    "math.powf": (np.power, POSITIVE, WIDE / 2),
}


def same(name, function, *inputs):
    """An op whose operands and result have one type."""
    operands = ", ".join(("%x", "%y", "%z")[: len(inputs)])
    return f"{name} {operands} : {element_of(inputs[0])}", inputs, function(*inputs)


def cast(name, source, result):
    return f"{name} %x : {element_of(source)} to {element_of(result)}", (source,), result


def compared(name, predicate, result, *inputs):
    return f"{name} {predicate}, %x, %y : {element_of(inputs[0])}", inputs, result


def through(narrow, dtype):
    line = f"arith.truncf %x : f32 to {narrow}\n %w = arith.extf %v : {narrow} to f32"
    return line, (WIDE * np.float32(0.6),), (WIDE * np.float32(0.6)).astype(dtype).astype("f")


CASES = [
    *(same(name, function, A, B) for name, function in INTEGERS.items()),
    same("arith.shli", bits(lambda a, n: (a << n) % 2**32), A, SHIFTS),
    same("arith.shrui", bits(operator.rshift), A, SHIFTS),
    same("arith.shrsi", operator.rshift, A, SHIFTS),
    same("math.absi", np.abs, B),
    same("math.ctpop", bits(int.bit_count), A),
    same("math.ctlz", bits(lambda a: 32 - a.bit_length()), A),
    same("math.cttz", bits(lambda a: (a & -a).bit_length() - 1 if a else 32), A),
    same("math.ipowi", np.power, B, np.abs(B)),
    *(same(name, function, X, Y) for name, function in FLOATS.items()),
    same("arith.addf", operator.add, X.astype(np.float16) / 3, Y.astype(np.float16)),
    same("arith.mulf", operator.mul, X.astype(np.float64) / 3, Y.astype(np.float64)),
    same("arith.negf", operator.neg, X),
    same("math.absf", np.abs, X),
    same("math.ceil", np.ceil, X),
    same("math.floor", np.floor, X),
    same("math.trunc", np.trunc, X),
    same("math.round", lambda x: np.sign(x) * np.floor(np.abs(x) + np.float32(0.5)), X),
    same("math.roundeven", np.rint, X),
    same("math.fma", lambda x, y, z: x * y + z, X, Y, Y[::-1]),
    *(same(name, *row) for name, row in APPROXIMATED.items()),
    ("math.fpowi %x, %y : f32, i32", (Y, B), (Y**B).astype("f")),
    *((f"math.{n} %x : f32", (X,), getattr(np, n)(X)) for n in ("isnan", "isinf", "isfinite")),
    *(
        compared("arith.cmpi", sign * (name not in ("eq", "ne")) + name, relation(*both), A, B)
        for name, relation in RELATIONS.items()
        for sign, both in (("s", (A, B)), ("u", (A.view(np.uint32), B.view(np.uint32))))
    ),
    *(compared("arith.cmpf", f"o{n}", r(X, Y) & ~UNORDERED, X, Y) for n, r in RELATIONS.items()),
    *(compared("arith.cmpf", f"u{n}", r(X, Y) | UNORDERED, X, Y) for n, r in RELATIONS.items()),
    compared("arith.cmpf", "uno", UNORDERED, X, Y),
    compared("arith.cmpf", "ord", ~UNORDERED, X, Y),
    ("arith.select %x, %y, %z : i32", (A > 0, A, B), np.where(A > 0, A, B)),
    cast("arith.extsi", A.astype(np.int8), A.astype(np.int8).astype(np.int32)),
    cast("arith.extui", A.astype(np.int8), A.astype(np.uint8).astype(np.int32)),
    cast("arith.extui", A > 0, (A > 0).astype(np.int32)),
    cast("arith.trunci", A, A.astype(np.int16)),
    cast("arith.sitofp", A, A.astype(np.float32)),
    cast("arith.uitofp", A, A.view(np.uint32).astype(np.float32)),
    cast("arith.fptosi", WIDE, WIDE.astype(np.int32)),
    cast("arith.fptoui", POSITIVE, POSITIVE.astype(np.int32)),
    cast("arith.bitcast", WIDE, WIDE.view(np.int32)),
    through("f16", np.float16),
    through("bf16", ml_dtypes.bfloat16),
    through("f8E4M3FN", ml_dtypes.float8_e4m3fn),
    through("f8E5M2", ml_dtypes.float8_e5m2),
    ("arith.trunci %x : i32 to i4\n %w = arith.extsi %v : i4 to i32", (A,), A << 28 >> 28),
    (
        "arith.constant 0 : i32\n %low, %w = arith.mulsi_extended %x, %x : i32",
        (A,),
        (A.astype(np.int64) ** 2 >> 32).astype(np.int32),
    ),
    (
        "arith.constant 0 : i32\n %low, %w = arith.mului_extended %x, %y : i32",
        (A, B),
        bits(lambda a, b: a * b >> 32)(A, B),
    ),
    *(same(f"complex.{name}", getattr(operator, name), Z, W) for name in ("add", "sub", "mul")),
    same("complex.div", operator.truediv, Z, W),
    same("complex.neg", operator.neg, Z),
    *(
        same(f"complex.{n}", getattr(np, n), Z)
        for n in ("conj", "exp", "log", "sqrt", "sin", "cos")
    ),
    same("complex.abs", np.abs, Z),
    same("complex.re", np.real, Z),
    same("complex.im", np.imag, Z),
    ("complex.create %x, %y : complex<f32>", (Z.real, Z.imag), Z),
]


def mapped(line, inputs, result):
    """The line, for each element. Its result is %v, unless a second line makes %w."""
    names = ", ".join(f"%{n}: {element_of(a)}" for n, a in zip("xyz", inputs, strict=False))
    own = "abc"[: len(inputs)]
    maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(inputs) + 1))
    body = f"""%r = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
      ins({", ".join("%" + n for n in own)} : {", ".join("!" + n for n in own)}) outs(%e : !r) {{
    ^bb0({names}, %out: {element_of(result)}):
      %v = {line}
      linalg.yield {"%w" if "%w" in line else "%v"} : {element_of(result)}
    }} -> !r"""
    return body, [np.ascontiguousarray(array) for array in inputs], result


def named(case):
    return case[0].split(" %")[0]


# IREE may drop a round trip through a narrower float, and cannot compile the others.
LEFT_OUT = ("arith.truncf", "math.ipowi", "math.erfc", "math.isinf", "math.trunc", "math.log10")
# Its power of a negative base is NaN, which is a fault, and no rounding.
REALLY_RUN = [case for case in CASES if named(case) not in (*LEFT_OUT, "math.fpowi")]


@pytest.mark.parametrize("case", CASES, ids=named)
def test_an_op_gives_what_numpy_gives(case):
    rounds = named(case) in APPROXIMATED or named(case).startswith(("complex.", "math.f"))
    got = executed(*mapped(*case))
    np.testing.assert_allclose(got, case[2], rtol=1e-6 * rounds, atol=1e-9 * rounds)


def test_every_op_that_approximates_is_in_the_table():
    elsewhere = {"math.clampf", "math.isnormal", "math.sincos"}
    assert {n for n in HANDLERS if n.startswith("math.")} - elsewhere <= set(map(named, CASES))


@pytest.mark.slow
def test_the_real_run_lies_within_what_rounding_may_do():
    """Which also holds the stated error of each `math` op against IREE's approximation."""
    programs, strays = [mapped(*case) for case in REALLY_RUN], []
    for case, program, real in zip(REALLY_RUN, programs, really_run(programs), strict=True):
        ways = (Way(Shaken(seed, {})) for seed in range(8))
        shaken = [computation(function(*program), program[1], way).results[0] for way in ways]
        right = executed(*program)
        if right.dtype.kind in "fc":
            apart = np.nan_to_num([np.abs(one.data.array - right) for one in shaken]).max(0)
            agrees = np.isclose(real, right, np.finfo(right.dtype).eps, 4 * apart, equal_nan=True)
        else:
            agrees = real == right
        strays += [(case[0], real[~agrees][0], right[~agrees][0])] if not agrees.all() else []
    assert not strays


ONE_AND_ZERO = np.array([1, 0], np.int32)


@pytest.mark.parametrize(
    ("line", "inputs", "why"),
    [
        ("arith.divsi %x, %x : i32", [ONE_AND_ZERO], "divides by zero"),
        ("arith.shli %x, %x : i32", [ONE_AND_ZERO * -31 + 32], "shifts by its width or more"),
        ("arith.addi %x, %x overflow<nsw> : i32", [A[4:6]], "overflows, though it promises not to"),
        ("arith.fptosi %x : f32 to i32", [X[2:4]], "converts a float that i32 cannot hold"),
    ],
)
def test_only_the_element_with_an_undefined_result_is_marked(line, inputs, why):
    marked = undefined(*mapped(line, inputs, ONE_AND_ZERO))
    assert marked == ([False, True], f"{line.split()[0]} {why}")
