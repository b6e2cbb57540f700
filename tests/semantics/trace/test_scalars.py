import itertools
import math
import operator

import pytest

from passblame.semantics.ir.numbers import to_float
from passblame.semantics.ir.types import parse_type
from passblame.semantics.trace.values import UnknownValue
from tests.semantics.trace.support import function, returned, run

INT_MIN = -(2**31)


def value_of(expression, type_):
    (value,) = returned(function(f"%r = {expression}\nutil.return %r : {type_}"))
    return value


@pytest.mark.parametrize(
    ("op", "a", "b", "expected"),
    [
        ("addi", 2**31 - 1, 1, INT_MIN),
        ("subi", INT_MIN, 1, 2**31 - 1),
        ("muli", 1_200_000_000, 4, 505_032_704),
        ("andi", -4, 7, 4),
        ("ori", -4, 1, -3),
        ("xori", -1, 5, -6),
        ("divsi", -7, 2, -3),
        ("divui", -2, 2, 2**31 - 1),
        ("remsi", -7, 2, -1),
        ("remui", -1, 10, 5),
        ("floordivsi", -7, 2, -4),
        ("ceildivsi", -7, 2, -3),
        ("ceildivsi", -7, -2, 4),
        ("ceildivui", -1, 2, INT_MIN),
        ("minsi", -1, 1, -1),
        ("maxsi", -1, 1, 1),
        ("minui", -1, 1, 1),
        ("maxui", -1, 1, -1),
        ("shli", 3, 31, INT_MIN),
        ("shrsi", -8, 1, -4),
        ("shrui", -8, 28, 15),
    ],
)
def test_integer_arithmetic(op, a, b, expected):
    assert value_of(f"arith.{op} %c{a}_i32, %c{b}_i32 : i32", "i32") == expected


@pytest.mark.parametrize(
    ("op", "b"), [("divsi", 0), ("remui", 0), ("ceildivui", 0), ("shli", 32), ("shrui", -1)]
)
def test_an_undefined_result_is_unknown_and_names_the_op(op, b):
    value = value_of(f"arith.{op} %c1_i32, %c{b}_i32 : i32", "i32")
    assert isinstance(value, UnknownValue)
    assert value.reason.startswith(f"arith.{op}")


@pytest.mark.parametrize(
    ("op", "value", "source", "target", "expected"),
    [
        ("extsi", -1, "i8", "i32", -1),
        ("extui", -1, "i8", "i32", 255),
        ("extsi", 1, "i1", "i32", -1),
        ("extui", 1, "i1", "i32", 1),
        ("trunci", 2**32 + 5, "i64", "i32", 5),
        ("trunci", 2, "i32", "i1", 0),
        ("index_cast", -1, "i32", "index", -1),
        ("index_castui", -1, "i32", "index", 2**32 - 1),
        ("sitofp", -1, "i8", "f16", 0xBC00 - 2**16),
        ("uitofp", -1, "i8", "f16", 0x5BF8),
        ("bitcast", 5, "i32", "f32", 5),
    ],
)
def test_casts(op, value, source, target, expected):
    assert value_of(f"arith.{op} %c{value}_{source} : {source} to {target}", target) == expected


def compared(op, predicates, a, b, type_):
    lines = [f"%{name} = arith.constant {v} : {type_}" for name, v in (("a", a), ("b", b))]
    lines += [f"%{p} = arith.{op} {p}, %a, %b : {type_}" for p in predicates]
    names, types = ", ".join(f"%{p}" for p in predicates), ", ".join(["i1"] * len(predicates))
    values = returned(function("\n".join([*lines, f"util.return {names} : {types}"])))
    return dict(zip(predicates, values, strict=True))


@pytest.mark.parametrize(("a", "b"), [(-1, 1), (1, -1), (3, 3)])
def test_integer_predicates(a, b):
    expected = {"eq": a == b, "ne": a != b}
    for name in ("lt", "le", "gt", "ge"):
        expected[f"s{name}"] = getattr(operator, name)(a, b)
        expected[f"u{name}"] = getattr(operator, name)(a % 256, b % 256)
    assert compared("cmpi", list(expected), a, b, "i8") == expected


@pytest.mark.parametrize("a", [-1.0, 2.0, 3.0, math.nan])
def test_float_predicates(a):
    nan = math.isnan(a)
    expected = {"false": False, "true": True, "ord": not nan, "uno": nan}
    for order, name in itertools.product("ou", ("eq", "ne", "lt", "le", "gt", "ge")):
        expected[order + name] = order == "u" if nan else getattr(operator, name)(a, 2.0)
    assert compared("cmpf", list(expected), "0x7FC00000" if nan else a, 2.0, "f32") == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("arith.addf %a, %b", -0.5),
        ("arith.subf %a, %b", -4.5),
        ("arith.mulf %a, %b", -5),
        ("arith.divf %a, %b", -1.25),
        ("arith.remf %a, %b", -0.5),
        ("arith.maximumf %a, %b", 2),
        ("arith.minnumf %a, %b", -2.5),
        ("arith.negf %a", 2.5),
        ("math.absf %a", 2.5),
        ("math.ceil %a", -2),
        ("math.floor %a", -3),
        ("math.roundeven %a", -2),
    ],
)
def test_float_arithmetic(expression, expected):
    (bits,) = returned(
        function(f"""
        %a = arith.constant -2.5 : f32
        %b = arith.constant 2.0 : f32
        %r = {expression} : f32
        util.return %r : f32""")
    )
    assert to_float(bits, parse_type("f32")) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("affine.apply affine_map<(d)[s] -> (d ceildiv 4 + s)>(%c13)[%c1]", 5),
        ("affine.min affine_map<(d) -> (13 - d, 8)>(%c8)", 5),
        ("affine.max affine_map<(d) -> (13 - d, 8)>(%c8)", 8),
        ("affine.linearize_index [%c1, %c2, %c3] by (9, %c4, 5) : index", 33),
        ("affine.linearize_index [%c1, %c2, %c3] by (%c4, 5) : index", 33),
        ("arith.muli %c1200000000, %c4 : index", 4_800_000_000),
        ("arith.select %c0_i1, %c3, %c4 : index", 4),
        ("util.align %c65, %c64 : index", 128),
        ("util.align %c64, %c64 : index", 64),
        ("util.sizeof i16", 2),
        ("util.range.min %c5, %c3, %c4 : index", 3),
        ("util.range.max %c5, %c3, %c4 : index", 5),
        ("util.switch index from [%c7, %c8] at %c1 else %c9 : index", 8),
        ("util.switch index from [%c7, %c8] at %c-1 else %c9 : index", 9),
        ("util.optimization_barrier %c3 : index", 3),
        ("stream.tensor.sizeof tensor<?x3xi4>{%c3} : index", 5),
    ],
)
def test_index_arithmetic(expression, expected):
    assert value_of(expression, "index") == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("affine.delinearize_index %c33 into (9, %c5) : index, index", [6, 3]),
        ("affine.delinearize_index %c33 into (5) : index, index", [6, 3]),
        ("util.range.extents [%c8 for %c4], [%c2 for %c3] : index", [2, 11]),
    ],
)
def test_ops_with_two_results(expression, expected):
    assert (
        returned(function(f"%a, %b = {expression}\nutil.return %a, %b : index, index")) == expected
    )


@pytest.mark.parametrize(
    ("value", "promise", "broken"),
    [
        (8, "<umin = 8, umax = 8, udiv = 4>", False),
        (9, "<umax = 8>", True),
        (-1, "<umax = 8>", True),
        (6, "<udiv = 4>", True),
        (6, "[<umin = 2, umax = 2>, <umin = 6, umax = 6>]", False),
    ],
)
def test_a_broken_promise_is_a_refusal(value, promise, broken):
    assert len(run(function(f"%r = util.assume.int %c{value}{promise} : index")).refusals) == broken


@pytest.mark.parametrize(
    ("type_", "size"),
    [("i1", 1), ("i4", 1), ("f4E2M1FN", 1), ("i8", 1), ("bf16", 2), ("i24", 4), ("f64", 8)],
)
def test_the_size_of_a_type_is_in_whole_bytes(type_, size):
    assert value_of(f"util.sizeof {type_}", "index") == size


@pytest.mark.parametrize(("op", "expected"), [("min", 1), ("max", -1)])
def test_the_bounds_of_a_range_are_unsigned(op, expected):
    assert value_of(f"util.range.{op} %c-1_i32, %c1_i32, %c7_i32 : i32", "i32") == expected
