"""The table of dispatches: which rows deserve the reader's eye, and the table as text."""

import math
import re
from collections.abc import Sequence

from passblame.model.findings import BindingRow, DispatchRow, Kind
from passblame.render.style import table
from passblame.render.wording import count
from passblame.verdict import Verdict

_MOST_DISPATCHES = 200
_MOST_BINDINGS = 8
_LONGEST_NAME = 56
_IN_THE_TABLE = (Kind.BINDING_SIZE, Kind.WORKGROUP_COUNT)


def ranked(verdict: Verdict) -> list[tuple[DispatchRow, bool]]:
    """Each dispatch, with whether a finding names it. Those, and odd numbers, come first."""
    said = " ".join(f"{f.where} {f.dispatch} {f.expected} {f.observed}" for f in verdict.findings)
    names = set(re.findall(r"[\w$]+", said))
    rows = [(dispatch, dispatch.name in names) for dispatch in verdict.dispatches]
    rows.sort(key=lambda row: (not row[1], not _falls_short(row[0])))
    return rows[:_MOST_DISPATCHES]


def is_short(binding: BindingRow) -> bool:
    if binding.needed is None or binding.bound is None:
        return False
    return binding.bound < binding.needed


def dispatch_lines(verdict: Verdict, every: bool) -> list[str]:
    """Unless `every`, only a dispatch whose sizes or count a finding is about."""
    of_numbers = verdict.deciding is not None and verdict.deciding.kind in _IN_THE_TABLE
    shown = [row for row, named in ranked(verdict) if every or (named and of_numbers)]
    if not shown:
        return []
    rows = [("access", "shape", "bytes needed", "bytes bound")]
    for dispatch in shown:
        rows += [_binding_cells(binding) for binding in _bindings(dispatch)]
    aligned = iter(table(rows, right=(2, 3)))
    lines = ["    " + next(aligned)]
    for dispatch in shown:
        lines.append(_dispatch_title(dispatch))
        lines += ["    " + next(aligned) for _ in _bindings(dispatch)]
        if (more := len(dispatch.bindings) - _MOST_BINDINGS) > 0:
            lines.append(f"    ... and {count(more, 'more binding')}")
    if every and (more := len(verdict.dispatches) - len(shown)):
        lines.append(f"... and {count(more, 'more dispatch', 'more dispatches')}; --json lists all")
    return lines


def _dispatch_title(dispatch: DispatchRow) -> str:
    facts = []
    if dispatch.calls != 1:
        facts.append(f"{dispatch.calls} calls")
    if dispatch.tile_sizes:
        facts.append(f"tile size {_product(dispatch.tile_sizes)}")
    observed = _product(dispatch.count_observed) if dispatch.count_observed else "?"
    groups = f"workgroups expected {_number(dispatch.count_expected)}, observed {observed}"
    facts.append(f"{groups} ({dispatch.count_note})" if dispatch.count_note else groups)
    place = f" ({dispatch.location})" if dispatch.location else ""
    return f"{_short(dispatch.name, _LONGEST_NAME)}{place}: {'; '.join(facts)}"


def _bindings(dispatch: DispatchRow) -> list[BindingRow]:
    kept = sorted(range(len(dispatch.bindings)), key=lambda k: not is_short(dispatch.bindings[k]))
    return [dispatch.bindings[k] for k in sorted(kept[:_MOST_BINDINGS])]


def _binding_cells(binding: BindingRow) -> tuple[str, str, str, str]:
    shape = _short(binding.shape, _LONGEST_NAME)
    return binding.access, shape, _number(binding.needed), _number(binding.bound)


def _falls_short(dispatch: DispatchRow) -> bool:
    observed, expected = dispatch.count_observed, dispatch.count_expected
    odd = observed and expected is not None and math.prod(observed) != expected
    return bool(odd and not dispatch.count_note) or any(map(is_short, dispatch.bindings))


def _product(numbers: Sequence[int]) -> str:
    return "x".join(map(str, numbers))


def _number(value: int | None) -> str:
    return "?" if value is None else str(value)


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
