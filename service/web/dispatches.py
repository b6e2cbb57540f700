"""Which rows of the dispatch table deserve the reader's eye."""

import re

from passblame.model.findings import BindingRow, DispatchRow
from passblame.verdict import Verdict

MOST_SHOWN = 200


def is_short(binding: BindingRow) -> bool:
    if binding.needed is None or binding.bound is None:
        return False
    return binding.bound < binding.needed


def ranked(verdict: Verdict) -> list[tuple[DispatchRow, bool]]:
    """Each dispatch, with whether a finding names it. Those, and short bindings, come first."""
    said = " ".join(f"{f.where} {f.dispatch} {f.expected} {f.observed}" for f in verdict.findings)
    names = set(re.findall(r"[\w$]+", said))
    rows = [(dispatch, dispatch.name in names) for dispatch in verdict.dispatches]
    rows.sort(key=lambda row: (not row[1], not any(map(is_short, row[0].bindings))))
    return rows[:MOST_SHOWN]
