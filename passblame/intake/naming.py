"""Gives the reporter's file its own name back, where the tools were handed a plainer one."""

import re
from typing import Any

from passblame.verdict import LONGEST_SUMMARY, Verdict

_QUOTING_IR = ("evidence", "reduced")
"""These hold IR that has to stay as the tools wrote it."""


def with_own_name(verdict: Verdict, plain: str, own: str) -> Verdict:
    """Rewrites each location such as `m_d_le_1.mlir:3:7` to `mödèle 1.mlir:3:7`."""
    if own == plain or not own.isprintable():
        return verdict
    location = re.compile(rf"(?<![\w.+/-]){re.escape(plain)}(?=:\d)")

    def renamed(value: Any) -> Any:
        match value:
            case str():
                return location.sub(lambda _: own, value)
            case dict():
                return {key: renamed(item) for key, item in value.items()}
            case list() | tuple():
                return [renamed(item) for item in value]
        return value

    given = verdict.model_dump(mode="json")
    fields = renamed(given) | {name: given[name] for name in _QUOTING_IR}
    if len(fields["summary"]) > max(LONGEST_SUMMARY, len(verdict.summary)):
        fields["summary"] = verdict.summary
    return Verdict.model_validate(fields)
