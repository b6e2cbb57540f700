"""What PyTorch's manual leaves open."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from passblame.semantics.machine import Value
from passblame.semantics.values.data import Array
from passblame.semantics.values.frontends import openings
from passblame.semantics.values.frontends.delegating import Open, differ

OF_THE_TYPE_ALONE = ("size", "sym_size", "dim", "numel", "dtype", "device", "is_floating_point")
"""The operators that give a number, and do not read the elements."""

_CASTS = ("to", "_to_copy", "type_as", "convert_element_type")
_ORDERS = ("sort", "argsort", "topk", "kthvalue", "median", "mode")
_PUTS = ("index_put", "_index_put_impl", "_unsafe_index_put")


def opening(
    kind: str, given: Mapping[str, Value], operands: Sequence[Array], results: Sequence[Array]
) -> Iterator[Open]:
    if not results:
        return
    first, second, *_ = (*given.values(), None, None)
    if "empty" in kind:
        yield Open("gives elements that nothing writes")
    elif kind in _CASTS or kind == "copy":
        yield from openings.of_a_cast(second if kind == "copy" else first, results[0])
    elif kind.endswith(("_shift", "shift__")):
        yield openings.of_a_shift(results[0], np.asarray(second))
    elif kind == "pow":
        yield from openings.of_a_power(np.asarray(first), np.asarray(second), results[0])
    elif kind in _ORDERS:
        yield from _of_an_order(kind, given, operands, results)
    elif kind == "scatter" and "reduce" not in given and "src" in given:
        size = np.atleast_1d(first).shape[given["dim"]]
        if openings.repeats_along(given["index"], given["dim"], size):
            yield openings.REPEATED
    elif kind == "index_copy" and openings.repeats([given["index"]]):
        yield openings.REPEATED
    elif kind in _PUTS and not given.get("accumulate") and given["values"].size > 1:
        pairs = zip(given["indices"], first.shape, strict=False)
        whole = [at % size for at, size in pairs if at is not None and openings.is_whole(at)]
        if openings.repeats(whole):
            yield openings.REPEATED


def _of_an_order(
    kind: str, given: Mapping[str, Value], operands: Sequence[Array], results: Sequence[Array]
) -> Iterator[Open]:
    """Of equal elements it may give the index of any."""
    if given.get("sorted") is False:
        yield Open("may give its results in any order")
    has_indices = kind == "argsort" or len(results) > 1
    if has_indices and operands[0].ndim and not given.get("stable"):
        axis, indices = given.get("dim", -1), results[-1]
        keeps_axis = indices.ndim == operands[0].ndim
        picks = indices if keeps_axis else np.expand_dims(indices, axis)
        tied = np.take_along_axis(_has_an_equal(operands[0], axis), picks, axis)
        where = tied.any(axis, keepdims=keeps_axis)
        yield Open("may order equal keys either way", where, len(results) - 1)


def _has_an_equal(keys: Array, axis: int) -> Array:
    keys = np.moveaxis(keys if openings.is_whole(keys) else keys.astype(np.float64), axis, -1)
    order = np.argsort(keys)
    ordered, tied = np.take_along_axis(keys, order, -1), np.zeros(keys.shape, bool)
    same = ~differ(ordered[..., 1:], ordered[..., :-1])
    tied[..., 1:] |= same
    tied[..., :-1] |= same
    return np.moveaxis(np.take_along_axis(tied, np.argsort(order), -1), -1, axis)
