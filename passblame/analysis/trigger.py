"""Finds the pass that introduced a call, by bisecting for where it first appears."""

import re
from dataclasses import replace
from pathlib import Path

from passblame.analysis import evidence
from passblame.analysis.accusing import pass_statuses
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.oracles import ConstructOracle
from passblame.analysis.timelines import Passes
from passblame.search.blame import Blamed, blame
from passblame.verdict import Trigger

_FUNCTION = re.compile(rb'^ *"(?:func|util|vm)\.func"\(', re.MULTILINE)
_WIDTH = 220
_MAX_LINES = 6


def with_trigger(facts: Facts, conclusion: Conclusion, callee: str) -> Conclusion:
    """Adds the pass that made the function `callee` and calls it, if one pass did."""
    call = re.compile(rb'callee = @"?%b["\s,}]' % re.escape(callee.encode()))
    found = blame(replace(facts.timeline, rough=True), ConstructOracle(call))
    # A call that the first snapshot has is the reporter's own.
    if not isinstance(found, Blamed) or not isinstance(found.timeline, Passes):
        return conclusion
    passes, index = found.timeline.dumped, found.index
    before, after = (_FUNCTION.findall(passes.snapshot(i).read_bytes()) for i in (index - 1, index))
    if len(after) <= len(before):
        return conclusion  # The pass gave an old call a new name.
    replayed, run = found.timeline.replayed(index)
    shown, files, _ = evidence.of_change(facts.reader, passes, index, replayed, ())
    added = _lines_naming(callee, files["after.mlir"])
    name, phase = passes.steps[index].pass_name, passes.steps[index].phase
    return replace(
        conclusion,
        trigger=Trigger(name=name, phase=phase, run=run, introduced=f"the call to @{callee}"),
        evidence=shown.model_copy(update={"excerpt": added or shown.excerpt}),
        files={**conclusion.files, **files},
        passes=pass_statuses(passes, {}, {index: "trigger"}),
    )


def _lines_naming(callee: str, after: Path | str) -> str:
    """The new function's head and its calls, as a diff. Its body only moved."""
    text = after.read_text(errors="replace") if isinstance(after, Path) else after
    found = [
        f"@@ +{number} @@\n+{line.strip()[:_WIDTH]}"
        for number, line in enumerate(text.splitlines(), 1)
        if f"@{callee}(" in line
    ]
    return "\n".join(found[:_MAX_LINES])
