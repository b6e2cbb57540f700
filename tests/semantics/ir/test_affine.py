import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.semantics.ir import Module
from passblame.semantics.ir.affine import parse_map, parse_maps


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("d0 + s0 * 2", 3),
        ("(d0 + s0) * 2", -4),
        ("d0 - s0 - 1", -13),
        ("d0 floordiv 2", -4),
        ("d0 ceildiv 2", -3),
        ("d0 mod 4", 1),
        ("-d0 floordiv 2", 3),
        ("-(d0 floordiv 2)", 4),
        ("s0 * -3 + 64", 49),
        ("s0 floordiv 2 * 2", 4),
    ],
)
def test_precedence_and_rounding(expression, expected):
    assert parse_map(f"affine_map<(d0)[s0] -> ({expression})>")([-7, 5]) == [expected]


def _grown(inner):
    """Pairs of an expression in MLIR and the same one in Python."""
    forms = {"*": "({} * {})", "mod": "({} % {})", "floordiv": "({} // {})"}
    forms["ceildiv"] = "(-(-{} // {}))"
    return st.builds(
        lambda a, sign, b: (f"({a[0]} {sign} {b[0]})", f"({a[1]} {sign} {b[1]})"),
        *(inner, st.sampled_from("+-"), inner),
    ) | st.builds(
        lambda a, name, n: (f"({a[0]} {name} {n})", forms[name].format(a[1], n)),
        *(inner, st.sampled_from(list(forms)), st.integers(1, 9)),
    )


leaves = st.sampled_from(["d0", "d1", "s0", "3", "-5"]).map(lambda leaf: (leaf, leaf))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.recursive(leaves, _grown, max_leaves=6))
def test_whatever_mlir_prints_keeps_its_value(expression):
    mlir, python = expression
    module = Module(f"module attributes {{t.map = affine_map<(d0, d1)[s0] -> ({mlir})>}} {{}}")
    values = {"d0": -37, "d1": 11, "s0": 64}
    printed = parse_map(module.top.text("t.map"))
    assert printed(list(values.values())) == [eval(python, values)]


def test_a_list_of_maps():
    same, swapped, scalar = parse_maps(
        "[affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>]"
    )
    assert [m.is_identity for m in (same, swapped, scalar)] == [True, False, False]
    assert (swapped([1, 2]), scalar([1, 2])) == ([2, 1], [])


def test_other_text_is_refused():
    with pytest.raises(ValueError, match="not an affine map"):
        parse_map("strided<[1]>")
