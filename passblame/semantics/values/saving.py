"""Writes values to files: for later real runs to be held against, and for people."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from passblame.model.data import IGNORED
from passblame.model.elements import Family, runtime_element
from passblame.model.values import SaveArrays
from passblame.semantics.machine import StopError
from passblame.semantics.session import Session
from passblame.semantics.values.data import Array, as_bytes, unsigned
from passblame.semantics.values.program import Shaped, shaped
from passblame.semantics.values.trials import trial
from passblame.semantics.values.yardstick import Pair, Yardstick

_MOST_BYTES = 64 << 20


def as_expected_outputs(
    yardstick: Yardstick, pairs: Sequence[Pair], folder: Path
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The right values in the observed ones' types, and a file of tolerances for each."""
    values, slack = [IGNORED] * len(yardstick.slack), [""] * len(yardstick.slack)
    for pair in pairs:
        element, number = runtime_element(pair.element.name), pair.number
        if element is None:
            continue
        data, limits = folder / f"reference-{number}.bin", folder / f"slack-{number}.npy"
        as_bytes(pair.wanted, element, element.bits).tofile(data)
        marks, shape = pair.shaped.data.marks, pair.shaped.shape
        whole = np.where(marks is not None and marks != 0, np.inf, yardstick.slack[number])
        np.save(limits, np.broadcast_to(whole, shape).ravel())
        values[number] = f"{'x'.join([*map(str, shape), element.name])}=@{_local(data)}"
        slack[number] = _local(limits)
    return tuple(values), tuple(slack)


def save_arrays(session: Session, question: SaveArrays) -> dict[str, bool]:
    right: Sequence[Shaped | None] = ()
    with suppress(StopError):
        right = trial(session, question.reference).yardstick.right.results
    groups = {
        "real": shaped(question.real, right),
        "reference": right,
        "input": shaped(question.reference.call.inputs),
    }
    saved, room = {}, _MOST_BYTES
    for prefix, values in groups.items():
        for number, value in enumerate(values):
            if value:
                name, size = f"{prefix}-{number}.npy", value.data.array.nbytes
                saved[name] = size <= room
                if saved[name]:
                    room -= size
                    np.save(question.to / name, _for_numpy(value))
    return saved


def _for_numpy(value: Shaped) -> Array:
    """A type that NumPy lacks becomes the next wider one that it has."""
    array, element = np.asarray(value.data.array), value.element
    if element.family is Family.BOOLEAN:
        return array != 0
    if element.family is Family.UNSIGNED:
        return unsigned(array, element)
    return array.astype(np.float16) if element.name == "f16" else array


def _local(path: Path) -> str:
    return str(path.relative_to(Path.cwd()))
