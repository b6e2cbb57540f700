"""The pure parts: the comparison, the picture and the typesetting."""

import random
from dataclasses import replace

import pytest

from passblame.model.findings import Picture, Span
from service.web import picture, wording
from service.web.alignment import align, packed, unpacked
from service.web.comparison import PAGE, Clues, Comparison, Fold, Shown
from tests.service.web.support import SHORT_BUFFER, TOO_FEW_WORKGROUPS


def random_ir(rng):
    lines = ["}", "util.func public @f() {", "util.func public @g() {", ""]
    lines += [f"%{k} = test.op{k % 3} %{k // 2}" for k in range(9)]
    return rng.choices(lines, k=rng.randrange(30))


def test_alignment_shows_every_line_once_and_in_order():
    rng = random.Random(7)
    for _ in range(200):
        old, new = random_ir(rng), random_ir(rng)
        rows = align(old, new)
        assert [row.old for row in rows if row.old is not None] == list(range(len(old)))
        assert [row.new for row in rows if row.new is not None] == list(range(len(new)))
        assert unpacked(packed(rows)) == rows


def test_a_lowered_op_stands_opposite_its_call():
    old = ["%0 = hal.buffer.length<%b : !hal.buffer> : index"]
    new = ["%c1 = vm.const.i32 1", "%0 = vm.call @hal.buffer.length(%b)"]
    assert [row[:2] for row in align(old, new)] == [(None, 0), (0, 1)]


def rewritten(size, clues):
    old, new = ("".join(f"{op} %c{k}\n" for k in range(size)) for op in ("test.old", "test.new"))
    return Comparison.of(old, new, clues)


def test_among_many_changes_the_one_with_the_findings_number_is_shown():
    excerpt = "@@ -101,400 +101,400 @@\n+test.new %c100\n+test.new %c480"
    parts = rewritten(600, Clues(excerpt, frozenset({"480"}))).overview()
    assert [part.new.number for part in parts if isinstance(part, Shown)] == [*range(479, 484)]
    assert [part.changed for part in parts if isinstance(part, Fold)] == [478, 117]


def test_the_findings_op_and_the_lines_that_the_excerpt_renamed_are_shown():
    old, new = (
        "".join(f"%{k} = {op if k % 2 else 'test.kept'}{k}\n" for k in range(600))
        for op in ("test.old", "test.new")
    )
    clues = Clues("@@ -102,1 +102,1 @@ in @f\n-%101_old = test.old101", line=301)
    shown = [one for one in Comparison.of(old, new, clues).overview() if isinstance(one, Shown)]
    assert [row.new.number for row in shown] == [*range(100, 105), *range(299, 304)]
    assert [row.new.number for row in shown if row.is_the_op] == [301]


def test_unfolding_reaches_every_line_a_page_at_a_time():
    comparison = rewritten(2 * PAGE + 50, Clues())
    seen, parts = [], comparison.overview()
    while parts:
        part = parts.pop(0)
        if isinstance(part, Fold):
            opened = comparison.unfold(part.rows.start, part.rows.stop)
            assert len(opened) <= PAGE + 2
            parts[:0] = opened
        else:
            seen.append(part.old.number)
    assert seen == list(range(1, 2 * PAGE + 51))


def test_the_overhang_of_a_range_is_hatched():
    drawing = picture.draw(SHORT_BUFFER, SHORT_BUFFER.picture)
    buffer, needed = drawing.bars
    assert (drawing.edge, buffer.box, needed.outside) == (50, picture.Box(0, 50), 2400)
    assert needed.faults == (picture.Box(50, 50),)


@pytest.mark.parametrize("said", [{"wrong": (2, 4), "name": "result 0"}, {}], ids=["new", "stored"])
def test_wrong_contents_are_hatched_whatever_their_kind(said):
    drawn = Picture("buffer", 8, "elements", (Span("needed", "holds 7 : i32", 2, 4),), **said)
    whole, wrong = picture.draw(replace(SHORT_BUFFER, picture=drawn), drawn).bars
    assert (whole.label, whole.faults) == (said.get("name", "buffer"), ())
    assert wrong.faults == (picture.Box(25, 25),)


def test_the_tiles_and_the_gap_that_they_leave_are_drawn():
    drawing = picture.draw(TOO_FEW_WORKGROUPS, TOO_FEW_WORKGROUPS.picture)
    space, tiles = drawing.bars
    assert (drawing.uncovered, space.faults) == (64, (picture.Box(75, 25),))
    assert tiles.ticks == (25, 50)


@pytest.mark.parametrize(
    ("extent", "start", "end"), [(2**40, 2**40, 2**40 + 4), (16, -8, 8), (0, 0, 4), (8, 0, 2**70)]
)
def test_a_fault_of_any_size_is_visible_and_inside_the_picture(extent, start, end):
    drawn = Picture("buffer", extent, "bytes", (Span("needed", "read", start, end),))
    (fault,) = picture.draw(replace(SHORT_BUFFER, picture=drawn), drawn).bars[-1].faults
    assert fault.width >= 0.5
    assert 0 <= fault.left <= 100 - fault.width + 0.001


def test_prose_keeps_an_attribute_in_one_piece():
    html = wording.prose("with s = array<i64: 1, 5>, it holds -1 : i32 at [0, 1].")
    attribute = "<code>s = array&lt;i64: 1, 5&gt;</code>"
    assert html == f"with {attribute}, it holds <code>-1 : i32</code> at [0, 1]."


def test_prose_sets_code_as_code_and_keeps_numbers_searchable():
    html = wording.prose("cse made tensor<4xf32> 4800000000 bytes <b>", "cse")
    assert html.startswith('<code class="named">cse</code> made <code>tensor&lt;4xf32&gt;</code>')
    assert html.striptags() == "cse made tensor<4xf32> 4800000000 bytes <b>"
