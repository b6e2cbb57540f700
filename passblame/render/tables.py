"""The parts of a verdict that read best as columns."""

import math
from collections.abc import Sequence

from passblame.model.findings import BindingRow, DispatchRow
from passblame.render.style import table
from passblame.render.wording import bad_from
from passblame.verdict import Releases, Verdict

_MOST_DISPATCHES = 10
_MOST_BINDINGS = 8
_LONGEST_NAME = 56


def dispatch_lines(verdict: Verdict) -> list[str]:
    """The dispatches that a finding names, or whose numbers fall short, are never cut."""
    if not verdict.dispatches:
        return []
    named = " ".join(finding.where for finding in verdict.findings)
    ranked = sorted(
        enumerate(verdict.dispatches),
        key=lambda entry: (entry[1].name not in named, not _falls_short(entry[1])),
    )
    shown = [row for _, row in sorted(ranked[:_MOST_DISPATCHES], key=lambda entry: entry[0])]
    lines = []
    rows = [("access", "shape", "bytes needed", "bytes bound")]
    for dispatch in shown:
        rows += [_binding_cells(binding) for binding in _bindings(dispatch)]
    aligned = iter(table(rows, right=(2, 3)))
    lines.append("    " + next(aligned))
    for dispatch in shown:
        lines.append(_dispatch_title(dispatch))
        lines += ["    " + next(aligned) for _ in _bindings(dispatch)]
        if (more := len(dispatch.bindings) - _MOST_BINDINGS) > 0:
            lines.append(f"    ... and {more} more binding{'s' * (more > 1)}")
    if more := len(verdict.dispatches) - len(shown):
        lines.append(f"... and {more} more dispatch{'es' * (more > 1)}; --json lists all")
    return lines


def release_lines(releases: Releases | None) -> list[str]:
    if releases is None:
        return []
    side = f", in the {releases.fixed_side}" if releases.fixed_side else ""
    facts = [
        releases.last_good and f"good on {releases.last_good}",
        releases.first_bad and f"bad from {bad_from(releases)}",
        releases.fixed_in and f"fixed in {releases.fixed_in}{side}",
    ]
    lines = [", ".join(filter(None, facts)), releases.note or ""]
    rows = [(tried.release, tried.result, _short(tried.detail, 90)) for tried in releases.tried]
    return [*filter(None, lines), *table(rows)] or ["No other release could be compared."]


def target_lines(verdict: Verdict) -> list[str]:
    if not verdict.targets:
        return []
    rows = [("target", "outcome", "pass", "summary")]
    for result in verdict.targets:
        name = result.culprit.name if result.culprit else "-"
        rows.append((result.target, result.outcome, name, _short(result.summary, 160)))
    compared = [f"{one.target}: {one.results.detail}" for one in verdict.targets if one.results]
    return [*table(rows), *compared]


def _dispatch_title(dispatch: DispatchRow) -> str:
    facts = []
    if dispatch.calls != 1:
        facts.append(f"{dispatch.calls} calls")
    if dispatch.tile_sizes:
        facts.append(f"tile size {_product(dispatch.tile_sizes)}")
    observed = _product(dispatch.count_observed) if dispatch.count_observed else "?"
    count = f"workgroups expected {_number(dispatch.count_expected)}, observed {observed}"
    facts.append(f"{count} ({dispatch.count_note})" if dispatch.count_note else count)
    place = f" ({dispatch.location})" if dispatch.location else ""
    return f"{_short(dispatch.name, _LONGEST_NAME)}{place}: {'; '.join(facts)}"


def _bindings(dispatch: DispatchRow) -> list[BindingRow]:
    kept = sorted(range(len(dispatch.bindings)), key=lambda k: not _short_of(dispatch.bindings[k]))
    return [dispatch.bindings[k] for k in sorted(kept[:_MOST_BINDINGS])]


def _binding_cells(binding: BindingRow) -> tuple[str, str, str, str]:
    shape = _short(binding.shape, _LONGEST_NAME)
    return binding.access, shape, _number(binding.needed), _number(binding.bound)


def _falls_short(dispatch: DispatchRow) -> bool:
    observed, expected = dispatch.count_observed, dispatch.count_expected
    odd = observed and expected is not None and math.prod(observed) != expected
    return bool(odd and not dispatch.count_note) or any(map(_short_of, dispatch.bindings))


def _short_of(binding: BindingRow) -> bool:
    return None not in (binding.needed, binding.bound) and (binding.bound or 0) < (
        binding.needed or 0
    )


def _product(numbers: Sequence[int]) -> str:
    return "x".join(map(str, numbers))


def _number(value: int | None) -> str:
    return "?" if value is None else str(value)


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
