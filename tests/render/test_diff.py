import re

from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.render import matching
from passblame.render.diff import excerpt, unified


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
    return [line for line in text.splitlines() if line[0] in "+-"]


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
