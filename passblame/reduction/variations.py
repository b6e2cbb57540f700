"""The neighbours of a case: other sizes, another element type, another target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from passblame.compiler.flags import backends, retarget
from passblame.model.data import Datum
from passblame.model.elements import runtime_element
from passblame.reduction import data
from passblame.reduction.case import Case
from passblame.reduction.ir import shapes
from passblame.verdict import Verdict

_MOST_SIZES = 3
_EACH_SIZE = 6
# Where no kernel has tiles, these are still common edges for vectors and alignment.
_USUAL_TILES = (8, 64)
_NEAR_TYPES = {
    "f32": ("f16", "bf16"),
    "f16": ("f32", "bf16"),
    "bf16": ("f32", "f16"),
    "f64": ("f32",),
    "i64": ("i32",),
    "i32": ("i8", "i64"),
    "i16": ("i8", "i32"),
    "i8": ("i16", "i32"),
    "i4": ("i8",),
}
_OTHER_TARGETS = {"llvm-cpu": ("vmvx",), "vmvx": ("llvm-cpu",)}


@dataclass(frozen=True)
class Variation:
    subject: str
    """What is varied, such as `size 70`."""
    value: int | str
    case: Case | None
    """None where the change cannot be made."""

    @property
    def change(self) -> str:
        return f"{self.subject} to {self.value}"


def variations(case: Case, verdict: Verdict) -> list[Variation]:
    """One of each kind in turn, so that a short budget still sees every kind."""
    kinds: list[Iterator[Variation]] = []
    if not case.expected:
        tiles = {n for row in verdict.dispatches for n in row.tile_sizes or () if n > 1}
        sizes = sorted((size for size in case.sizes if size > 1), reverse=True)[:_MOST_SIZES]
        kinds += [_sizes(case, size, sorted(tiles) or _USUAL_TILES) for size in sizes]
        kinds.append(_types(case))
    kinds.append(_targets(case, verdict.iree))
    return [one for one in chain.from_iterable(zip_longest(*kinds)) if one]


def _sizes(case: Case, size: int, tiles: Sequence[int]) -> Iterator[Variation]:
    # A tile as large as its axis says nothing of where the next one would start.
    edges = [tile for tile in tiles if tile != size] or _USUAL_TILES
    tile = min(edges, key=lambda edge: abs(edge - size))
    around = (tile, tile + 1, 2 * tile, size + 1, tile - 1, 2 * tile + 2, edges[-1], edges[-1] + 1)
    others = [n for n in dict.fromkeys(around) if n != size and n > 0]
    for other in others[:_EACH_SIZE]:
        yield Variation(f"size {size}", other, case.resized({size: other}))


def _types(case: Case) -> Iterator[Variation]:
    for old in [name for name in shapes.elements_in(case.tree) if name in _NEAR_TYPES][:2]:
        for new in _NEAR_TYPES[old]:
            inputs = case.inputs and tuple(_converted(datum, old, new) for datum in case.inputs)
            changed = replace(case, tree=shapes.retyped(case.tree, old, new), inputs=inputs)
            yield Variation(f"element type {old}", new, changed)


def _converted(datum: Datum, old: str, new: str) -> Datum:
    element = runtime_element(new)
    if datum.element != old or element is None:
        return datum
    small = data.reshaped(datum, (1,) * len(datum.shape or ())) if datum.splat else datum
    converted = data.datum_of(data.array_of(small), element)
    return replace(data.reshaped(converted, datum.shape or ()), storage=datum.storage)


def _targets(case: Case, release: str) -> Iterator[Variation]:
    if own := ",".join(backends(case.flags)):
        for target in _OTHER_TARGETS.get(own, ("llvm-cpu",)):
            flags = retarget(case.flags, target, release)
            yield Variation(f"target {own}", target, replace(case, flags=flags))
