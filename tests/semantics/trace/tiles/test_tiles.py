import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.model.findings import Kind
from tests.semantics.trace.checks.support import assert_clean, only
from tests.semantics.trace.support import seeded
from tests.semantics.trace.tiles.support import judged, kernel, tiled


@pytest.mark.parametrize(("extent", "step"), [(200, 25), (203, 25), (3, 8), (4_386_000_000, 64)])
def test_tiles_that_cover_the_result_are_right_for_any_count(extent, step):
    results, _ = judged(kernel(tiled(extent, step), count=(1, 1, 1)))
    assert_clean(results)
    assert results.checked[Kind.WORKGROUP_COUNT] == 1


def test_a_ragged_last_tile_that_is_not_cut():
    results, _ = judged(kernel(tiled(203, 25, size=25)))
    observed = {(w.finding.where, w.finding.observed) for w in results.findings}
    assert observed == {(f"binding {n} of dispatch k", "indices 200 to 224") for n in (0, 1)}


def test_a_shifted_read_names_its_trigger():
    finding, _ = only(judged(kernel(tiled(200, 25, read_at="%later")))[0])
    assert (
        finding.condition == "extent 200, tile 25, the last tile reads up to index 203; on llvm-cpu"
    )


@pytest.mark.parametrize(
    ("body", "observed"),
    [
        (tiled(200, 25, stop=175), "no tile on indices 175 to 199"),
        (tiled(200, 25, size=24), "no tile on index 24"),
    ],
)
def test_elements_that_no_tile_writes(body, observed):
    finding, _ = only(judged(kernel(body))[0], Kind.WORKGROUP_COUNT)
    assert finding.observed == observed


def test_a_binding_that_is_too_small_for_the_kernels_tensor():
    results, _ = judged(kernel(tiled(200, 25)), bound=796)
    assert {(w.finding.expected, w.finding.observed) for w in results.findings} == {(800, 796)}


@settings(seeded, max_examples=40)
@given(st.integers(1, 90), st.integers(1, 12), st.integers(1, 100), st.integers(1, 13))
def test_a_few_tiles_tell_what_all_of_them_would(extent, step, stop, size):
    written = [i for start in range(0, stop, step) for i in range(start, start + size)]
    results, _ = judged(kernel(tiled(extent, step, stop=stop, size=size)))
    assert bool(results.findings) == (sorted(written) != list(range(extent)))
