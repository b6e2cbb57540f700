"""What a pass did, in words."""

import re
from collections import Counter

import pytest

from passblame.analysis.changes import describe_edits
from passblame.render.diff import Diff

START = "%c0 = arith.constant 0 : index\n%0 = t.make : tensor<4xf64>\n%1 = t.size\n"
CHANGES = {
    "dropped a copy (1 stream.async.clone), so t.update uses the original": (
        "%2 = stream.async.clone %0\nt.update %2",
        "t.update %0",
    ),
    "removed 1 stream.async.clone, and added 1 stream.cmd.copy": (
        "%2 = stream.async.clone %0",
        "stream.cmd.copy %0",
    ),
    "made t.copy use the constant 0 instead of %1": ("t.copy %0[%1]", "t.copy %0[%c0]"),
    "removed 1 t.select, and made t.slice use %1 instead of the result of t.select": (
        "%2 = t.select %1\nt.slice %2",
        "t.slice %1",
    ),
    "changed f64 to f32 in t.a and 1 other op": ("t.a : f64\nt.b : f64", "t.a : f32\nt.b : f32"),
    "added in_bounds to t.read": ("t.read %0", "t.read %0 in_bounds"),
    "moved t.write": ("t.write %0\nt.a\nt.b", "t.a\nt.b\nt.write %0"),
    "moved t.write with other operands": ("t.write %0\nt.a\nt.b", "t.a\nt.b\nt.write %0, %1"),
    "replaced #size = 48 with #size = 24": ("#size = 48", "#size = 24"),
    "removed 2 t.a, 1 t.b and 2 other ops": ("t.a\nt.a\nt.b\nt.c\nt.d", ""),
    "changed only data that the printed IR leaves out": ("t.a", "t.a"),
}


@pytest.mark.parametrize("words", CHANGES)
def test_a_change_is_told_by_what_it_did(words):
    sides = [START + text for text in CHANGES[words]]
    old, new = (Counter(re.findall(r"\b(?:t|stream)\.[\w.]+", text)) for text in sides)
    assert describe_edits(old, new, Diff.of(*sides), None) == words


def test_an_edit_of_the_findings_own_op_is_told_beside_new_ops():
    diff = Diff.of("%0 = t.alloca : memref<8xf32>", "%0 = t.alloca : memref<99xf32>\nt.view %0")
    said = describe_edits(Counter(["t.alloca"]), Counter(["t.alloca", "t.view"]), diff, 0)
    assert said == "added 1 t.view, and changed 8xf32 to 99xf32 in t.alloca"
