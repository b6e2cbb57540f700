import pytest

from passblame.model.questions import Lowering
from tests.semantics.trace.checks.support import assert_clean, only
from tests.semantics.trace.tiles.support import CPU, PLACEHOLDER, distributed, judged, kernel, tiled

VULKAN = '<"vulkan-spirv", "vulkan-spirv-fb", {limits = "max_workgroup_counts = [65535, 9, 9]"}>'
ROCM = '<"rocm", "rocm-hsaco-fb">'


def launched(count, extent=200, step=25, target=CPU, size=1, **shape):
    subject = kernel(distributed(extent, step, **shape), count, target, size)
    return judged(subject, Lowering.DISTRIBUTED, tiled(extent, step))


@pytest.mark.parametrize(
    ("count", "shape", "note"),
    [
        ((8, 1, 1), {}, None),
        ((3, 1, 1), {"stride": "%count"}, "a grid-stride loop covers the rest"),
        ((3, 1, 1), {"stride": "%c3"}, "a grid-stride loop covers the rest"),
        ((12, 1, 1), {"guarded": True}, "the others have nothing to do"),
    ],
)
def test_counts_that_are_right(count, shape, note):
    results, seen = launched(count, **shape)
    assert_clean(results)
    assert (seen.count, seen.tiles.count, seen.note) == (count, 8, note)


@pytest.mark.parametrize(
    ("count", "shape", "numbers", "words"),
    [
        ((7, 1, 1), {}, (8, 7), "computes 7 of its 8 tiles"),
        ((0, 1, 1), {}, (8, 0), "computes none of its 8 tiles"),
        ((9, 1, 1), {}, (8, 9), "the last workgroup touches index 200"),
        ((2, 1, 1), {"stride": "%c3"}, (3, 2), "tile 2 is never computed"),
    ],
)
def test_counts_that_are_wrong(count, shape, numbers, words):
    finding, _ = only(launched(count, **shape)[0])
    assert (finding.expected, finding.observed) == numbers
    assert words in finding.message + finding.derivation


def test_a_placeholder_is_not_decided_and_then_stands_for_the_hint():
    results, seen = launched(None)
    assert (results.findings, results.reasons, seen.count) == ([], {}, None)
    assert launched(None, hint=8)[1].count == (8, 1, 1)
    assert only(launched(None, hint=7)[0])[0].observed == 7


def test_a_region_that_bends_an_undecided_count_is_wrong_already():
    bent = PLACEHOLDER.replace(
        "hal.return %x", "%less = arith.subi %x, %c4 : index\nhal.return %less"
    )
    finding, _ = only(judged(kernel(tiled(200, 25), region=bent))[0])
    assert (finding.expected, finding.observed) == ("(7, 11, 13)", "(3, 11, 13)")
    assert_clean(judged(kernel(tiled(200, 25)))[0])


def test_a_count_that_was_written_by_hand_outranks_the_hint():
    assert only(launched((1, 1, 1), hint=8)[0])[0].observed == 1


@pytest.mark.parametrize(
    ("target", "size", "most"), [(VULKAN, 1, 65535), (ROCM, 64, 2**26 - 1), (CPU, 1, 2**32 - 1)]
)
def test_a_count_fits_the_target(target, size, most):
    assert_clean(launched((most, 1, 1), most, 1, target, size)[0])
    finding, _ = only(launched((most + 1, 1, 1), most + 1, 1, target, size)[0])
    assert (finding.expected, finding.observed) == (f"at most {most}", most + 1)


@pytest.mark.parametrize("target", [CPU, '<"vmvx", "vmvx-bytecode-fb">'])
@pytest.mark.parametrize(
    ("count", "most", "observed"),
    [((1, 1, 2**16), 2**16 - 1, 2**16), ((2**16, 2**16, 1), 2**32 - 1, 2**32)],
)
def test_the_cpu_runtime_has_limits_of_its_own(target, count, most, observed):
    results, _ = launched(count, count[0], 1, target)
    (finding,) = (w.finding for w in results.findings if w.finding.rule == "count-over-limit")
    assert (finding.expected, finding.observed) == (f"at most {most}", observed)
