"""The first steps, which go by what the verdict knows: where in the source the fault is."""

from collections.abc import Iterator, Sequence
from functools import partial

from passblame.reduction.case import Case, ValuesOf
from passblame.reduction.ir import editing
from passblame.reduction.ir.shapes import shape_of
from passblame.reduction.ir.tree import TextOp
from passblame.search.shrinking import Shrinking
from passblame.verdict import Verdict

# How many ops to keep before the guilty one, and how many after it.
_REACHES = ((0, 0), (1, 0), (2, 1), (4, 2), (8, 4))
_MOST_PLACES = 2
_WEIGHTY = 2000
"""An op whose attributes have more characters than this is taken to hold weights."""


def places_in(verdict: Verdict) -> list[str]:
    deciding = [finding for finding in verdict.findings if not finding.latent]
    guilty = {finding.dispatch for finding in deciding}
    places = (
        *(row.location for row in verdict.dispatches if row.name in guilty),
        *(finding.location for finding in deciding),
        verdict.failure.location if verdict.failure else None,
    )
    return list(dict.fromkeys(filter(None, places)))


def around(places: Sequence[str], values_of: ValuesOf, case: Case) -> Iterator[Shrinking[Case]]:
    """Keeps the ops at one place, and ever more of their neighbours."""
    found = ([op for op in case.body if _is_at(op, place)] for place in places)
    seeds = [ops[-1] for ops in found if ops and ops[-1].results][:_MOST_PLACES]
    for before, after in _REACHES:
        for seed in seeds:
            kept = _neighbours(case.body, seed, before, after)
            make = partial(_cut, case, kept, values_of)
            yield Shrinking(("cut", kept), f"keeping only what is around {seed.location}", make)


def is_free(op: TextOp) -> bool:
    """Whether the op only prepares an operand, so that the compiler copies it into a dispatch."""
    text = op.head + op.tail
    if len(text) > _WEIGHTY or "dense_resource<" in text or op.name == "util.global.load":
        return False
    shapes = [shape_of(value.type) for value in op.results]
    is_tensor = any(shape and shape[0] is not None for shape in shapes)
    return not (op.operands and is_tensor) or op.name in ("tensor.empty", "linalg.fill")


def _is_at(op: TextOp, place: str) -> bool:
    return any(inner.location == place for inner in op.walk())


def _neighbours(body: Sequence[TextOp], seed: TextOp, before: int, after: int) -> frozenset[int]:
    makers = {value.name: op for op in body for value in op.results}
    core = [seed]
    for _ in range(after):
        made = {value.name for op in core for value in op.results}
        core += [op for op in body if op not in core and op.results and op.uses & made]
    reach: dict[int, int] = {}
    waiting = [(op, before) for op in core]
    while waiting:
        op, left = waiting.pop()
        if left > reach.get(op.number, -1):
            reach[op.number] = left
            earlier = (makers[name] for name in op.uses if name in makers)
            waiting += [(maker, left - (not is_free(maker))) for maker in earlier]
    return frozenset(reach)


def _cut(case: Case, kept: frozenset[int], values_of: ValuesOf) -> Case | None:
    assert case.entry
    ops = [op for op in case.body if op.number in kept]
    read = {name for op in ops for name in op.uses}
    gives = [value for op in ops for value in op.results if value.name not in read]
    others = {op.number for op in editing.entry_points(case.tree)} - {case.entry.number}
    effects = {op.number for op in case.body if not op.results}
    ended = case.returning(gives)
    ended = ended.with_tree(editing.without(ended.tree, others | effects), thoroughly=True)
    return ended.with_arguments_for([op for op in ended.body if op.number not in kept], values_of)
