import re

from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.render import matching
from passblame.render.diff import Diff, unified
from passblame.render.excerpt import Focus, lead_up
from passblame.render.excerpt import excerpt as excerpt_of
from passblame.render.listing import Listing


def excerpt(before, after, hints=(), room=24, focus=None):
    return excerpt_of(Diff.of(before, after), hints, focus, room)


def patched(before, diff):
    old, new, position = before.splitlines(), [], 0
    for line in diff.splitlines()[2:]:
        if header := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(header[1]) - (header[2] != "0")
            new, position = new + old[position:start], start
            continue
        if line[0] in " -":
            assert old[position] == line[1:]
            position += 1
        if line[0] in " +":
            new.append(line[1:])
    return new + old[position:]


def chain(count, first=0, name="op"):
    return [f"  %{first + i + 1} = test.{name}{i} %{first + i} : index" for i in range(count)]


def changed(text):
    return [line[0] + line[1:].lstrip() for line in text.splitlines() if line[0] in "+-"]


LINES = st.lists(st.sampled_from("abcdefghijklmnop"), max_size=60)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(LINES, LINES, st.sampled_from([0, 40_000]), st.integers(3, 24))
def test_the_diff_applies_and_the_excerpt_fits(old, new, cells, room):
    before, after = ("".join(line + "\n" for line in side) for side in (old, new))
    usual, matching._EXACT_CELLS = matching._EXACT_CELLS, cells
    try:
        assert patched(before, unified(before, after)) == new
        shown = excerpt(before, after, ["c"], room)
    finally:
        matching._EXACT_CELLS = usual
    assert len(shown.splitlines()) <= room
    assert bool(shown) == (old != new)


def test_renumbering_is_no_change():
    before = ["  %0 = test.start", "  %c4_1 = arith.constant 4", *chain(50)]
    after = ["  %0 = test.new", "  %1 = test.start", "  %c4_2 = arith.constant 4", *chain(50, 1)]
    assert changed(excerpt("\n".join(before), "\n".join(after), [])) == ["+%0 = test.new"]


def test_swapped_operands_are_a_change():
    head = "%0 = test.a\n%1 = test.b\n"
    shown = excerpt(head + "test.use %0, %1", head + "test.use %1, %0", [])
    assert changed(shown) == ["-test.use %0, %1", "+test.use %1, %0"]


def test_hints_choose_among_many_changes():
    before = [f"test.{'kept' if i % 2 else 'old'} @dispatch_{i}_end" for i in range(20_000)]
    after = [line.replace("old", "new") for line in before]
    shown = excerpt("\n".join(before), "\n".join(after), ["dispatch_15000_end"])
    assert "+test.new @dispatch_15000_end" in changed(shown)
    assert re.search(r"@@ \d+ more changes @@$", shown)


def test_hints_choose_inside_one_large_change():
    shown = excerpt("\n".join(chain(500)), "\n".join(chain(500, name="vm")), ["op300", "vm400"])
    assert "-%301 = test.op300 %300 : index" in changed(shown)
    assert "+%401 = test.vm400 %400 : index" in changed(shown)


def test_a_long_line_is_cut_around_its_change():
    line = "%0 = test.op " + "padding, " * 100 + "size = {} " + "padding, " * 100
    removed, added = changed(excerpt(line.format(48), line.format(24), []))
    assert "size = 48" in removed
    assert "size = 24" in added
    assert max(len(removed), len(added)) < 240


def function(name, *lines):
    return "\n".join([f"util.func public @{name}(%arg0: !r) {{", *(f"  {x}" for x in lines), "}\n"])


def test_an_op_that_loses_its_copy_is_a_change():
    before = function("f", "%0 = t.make", "%1 = t.clone %0", "%2 = t.update %1", "t.use %0, %2")
    after = function("f", "%0 = t.make", "%1 = t.update %0", "t.use %0, %1")
    assert excerpt(before, after).splitlines() == [
        "@@ -3,2 +3,1 @@ in @f",
        " %0 = t.make",
        "-%1_old = t.clone %0",
        "-%1 = t.update %1_old",
        "+%1 = t.update %0",
    ]


def test_an_operand_that_keeps_its_name_but_not_its_meaning_is_a_change():
    before = function("f", "%0 = t.a", "%1 = t.b", "t.use %1")
    after = function("f", "%0 = t.new", "%1 = t.a", "%2 = t.b", "t.use %1")
    assert changed(excerpt(before, after)) == ["+%0 = t.new", "-t.use %2", "+t.use %1"]


def test_a_length_after_for_is_a_use_and_not_a_definition():
    lines = "%0 = t.a", "%1 = t.b", "t.fill %arg0[%0 for %{}]"
    before, after = (function("f", *lines).replace("{}", n) for n in "01")
    assert changed(excerpt(before, after))[-1] == "+t.fill %arg0[%0 for %1]"


def test_the_users_of_a_replaced_op_have_not_changed():
    before = function("f", "%0 = t.old %arg0", "t.use %0")
    after = function("f", "%0 = t.first %arg0", "%1 = t.second %0", "t.use %1")
    assert changed(excerpt(before, after))[0] == "-%1 = t.old %arg0"
    assert "t.use" not in excerpt(before, after)


def test_an_alias_counts_by_what_it_stands_for():
    straight, turned = "affine_map<(a, b) -> (a, b)>", "affine_map<(a, b) -> (b, a)>"
    before = f"#map = {straight}\n#map1 = {turned}\nt.one #map\nt.two #map1"
    after = f"#map = {turned}\n#map1 = {straight}\nt.one #map1\nt.two #map1"
    assert changed(excerpt(before, after))[-2:] == ["-t.two #map", "+t.two #map1"]
    assert "t.one" not in "".join(changed(excerpt(before, after)))


def test_a_moved_op_has_one_name_and_so_has_the_op_that_it_passed():
    before = function("f", "%0 = t.write %arg0", "%1 = t.a", "%2 = t.b %1", "t.use %0, %2")
    after = function("f", "%0 = t.a", "%1 = t.b %0", "%2 = t.write %arg0, %1", "t.use %2, %1")
    assert changed(excerpt(before, after)) == ["-%2 = t.write %arg0", "+%2 = t.write %arg0, %1"]


def test_the_op_of_the_finding_is_shown_though_it_did_not_change():
    lines = [f"t.{'kept' if i % 2 else 'old'} {i}" for i in range(200)]
    before = function("innocent", *lines) + function("guilty", "t.old", *["t.pad"] * 9, "t.write")
    after = before.replace("t.old", "t.new")
    shown = excerpt(before, after, focus=Focus(after.splitlines().index("  t.write"), "Here:"))
    assert "@@ in @guilty\n // Here:\n t.write\n" in shown
    assert "+  t.new" in shown.partition("in @guilty")[2]
    assert len(shown.splitlines()) <= 24


def test_with_no_diff_the_op_is_shown_with_what_leads_to_it():
    body = "%0 = t.import %arg0", "%1 = t.other", "%2 = t.cast %0", "%3 = t.fill %2", "t.end"
    lines = (function("innocent", *body) + function("guilty", *body)).splitlines()
    assert lead_up(Listing(lines), Focus(11, "Here:")).splitlines() == [
        "util.func public @guilty(%arg0: !r) {",
        "  %0 = t.import %arg0",
        "  // ...",
        "  %2 = t.cast %0",
        "  // Here:",
        "  %3 = t.fill %2",
    ]
