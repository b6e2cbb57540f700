import pytest

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from tests.semantics.trace.checks.support import INPUT, assert_clean, checked, only
from tests.semantics.trace.support import commands, copy, dispatch, fill, function, kernel


def results_of(body):
    return checked(commands(body, kernel("k")), INPUT)


@pytest.mark.parametrize(
    ("body", "where", "limit", "observed"),
    [
        (fill("out", 20, 16), "the target of stream.cmd.fill", 32, "[20, 36)"),
        (fill("out", -4, 8), "the target of stream.cmd.fill", 32, "[-4, 4)"),
        (fill("out", 8, -4), "the target of stream.cmd.fill", 32, "[8, 4)"),
        (copy("in", 4, "out", 0), "the source of stream.cmd.copy", 16, "[4, 20)"),
        (dispatch("k", "in", 0, "out", 17), "binding 1 of dispatch k", 32, "[17, 33)"),
    ],
    ids=["past the end", "before the start", "negative length", "copy", "binding"],
)
def test_an_access_outside_its_buffer(body, where, limit, observed):
    finding, weight = only(results_of(body))
    assert (finding.kind, finding.where, weight) == (Kind.BINDING_RANGE, where, Weight.FIRM)
    assert (finding.expected, finding.observed) == (
        f"within bytes [0, {limit})",
        f"bytes {observed}",
    )


@pytest.mark.parametrize(("offset", "length"), [(0, 6), (2, 8)])
def test_a_fill_that_cuts_its_values(offset, length):
    finding, weight = only(results_of(fill("out", offset, length)))
    assert (finding.rule, weight) == ("fill-misaligned", Weight.SUSPECT)
    assert finding.observed == f"bytes [{offset}, {offset + length})"
    assert_clean(results_of(fill("out", offset, length, type_="i8")))
    assert_clean(results_of(fill("out", offset, length, value=0)))


@pytest.mark.parametrize(("start", "offset", "shared"), [(0, 12, 4), (12, 0, 4), (8, 8, 16)])
def test_a_copy_that_overlaps_itself(start, offset, shared):
    finding, _ = only(results_of(copy("out", start, "out", offset)))
    assert (finding.kind, finding.expected, finding.observed) == (Kind.BINDING_RANGE, 0, shared)


@pytest.mark.parametrize(
    "body",
    [
        fill("out", 16, 16),
        fill("out", 32, 0),
        copy("out", 0, "out", 16),
        copy("out", 4, "out", 4, 0),
        copy("tmp", 0, "out", 4),
    ],
    ids=["to the end", "empty", "adjacent copy", "empty copy", "two buffers"],
)
def test_look_alikes(body):
    assert_clean(results_of(body))


def sliced(offset, size, stride):
    body = f"""%r = tensor.extract_slice %x[0, %c{offset}] [1, %c{size}] [1, %c{stride}]
        : tensor<3x4xi32> to tensor<?xi32>"""
    return checked(function(body, "%x: tensor<3x4xi32>"), "3x4xi32=1")


@pytest.mark.parametrize(
    ("box", "observed"), [((2, 3, 1), "2 to 4"), ((0, 3, 2), "0 to 4"), ((1, 3, -1), "-1 to 1")]
)
def test_a_slice_may_not_spill_into_the_next_row(box, observed):
    finding, _ = only(sliced(*box))
    assert (finding.expected, finding.observed) == ("within indices 0 to 3", f"indices {observed}")
    assert finding.derivation == "dimension 1 of a 3x4xi32 tensor has 4 elements"


@pytest.mark.parametrize("box", [(1, 3, 1), (0, 2, 3), (3, 4, -1)])
def test_a_slice_may_end_on_the_last_element(box):
    assert_clean(sliced(*box))
